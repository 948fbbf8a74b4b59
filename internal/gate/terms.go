package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Terms are the registry fields that a plan was made under, each by its hash. Who may approve, and how many must, are
// not among them: those are read when the apply starts.
type Terms map[string]change.Digest

// TermsOf gives a workspace's terms as they are now.
func TermsOf(w *registry.Workspace) Terms {
	return Terms{
		"repo":           hashOf(w.Repo),
		"dir":            hashOf(w.Dir),
		"state":          hashOf(w.State),
		"roles":          hashOf(w.Roles),
		"engine":         hashOf(w.Engine),
		"engine_version": hashOf(w.EngineVersion),
		"var_files":      hashOf(w.VarFiles),
		"vars":           hashOf(w.Vars),
		"secrets":        hashOf(w.Secrets),
		"profiles":       hashOf(w.Profiles),
		"allow":          hashOf(w.Allow),
		"checks":         hashOf(w.Checks),
	}
}

// changedFrom names the fields that differ from an earlier plan's.
func (t Terms) changedFrom(earlier Terms) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(field string) bool { return t[field] == earlier[field] })
}

func hashOf[T any](value T) change.Digest {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // A registry that was decoded from JSON encodes again.
	}
	return Hash(encoded)
}

// Hash is the SHA-256 by which records name a text or a file.
func Hash(data []byte) change.Digest {
	sum := sha256.Sum256(data)
	return change.Digest(hex.EncodeToString(sum[:]))
}
