package engine

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// Wish is a choice among an engine's releases, and the place that makes it.
type Wish struct {
	// Text is a value for Want.Version.
	Text  string
	Place diag.Place
}

// WantedVersion gives the Want.Version of a workspace's plan: the registry's, else that of the nearest version file,
// else the root's required_version. It refuses a choice that could never be applied.
func WantedVersion(code fs.FS, workspace *registry.Workspace) (string, error) {
	wish := Wish{workspace.EngineVersion, workspace.Source}
	if wish.Text == "" {
		// The backend check reports code that cannot be read.
		root, _ := tfcode.LoadModule(code, workspace.Dir, workspace.Engine)
		var err error
		if wish, err = fromVersionFile(code, workspace, Required(root)); err != nil {
			return "", err
		}
	}
	name := programName(workspace.Engine)
	switch {
	case wish.TooOld():
		return "", diag.Errorf(wish.Place, "%.100q allows no release of %s from %s on, and rpp runs none before that", wish.Text, name, oldestEngine).
			WithFix("Choose a later version. Upgrade the root and its state by hand first, if they need it.")
	case wish.NeedsLockTable() && workspace.State.DynamoDBTable == "":
		return "", noLock(wish.Place, workspace, wish.Text)
	}
	return wish.Text, nil
}

// Required joins a root's required_version constraints. Its text is empty if there is none. It leaves a malformed one
// for the engine to report.
func Required(root *tfcode.Module) Wish {
	var stated []string
	for _, attribute := range root.RequiredVersions {
		if value, ok := tfcode.Literal(attribute.Expr); ok && !value.IsNull() && value.Type() == cty.String {
			stated = append(stated, strings.TrimSpace(value.AsString()))
		}
	}
	text := strings.Join(stated, ", ")
	if _, err := version.NewConstraint(text); err != nil {
		return Wish{}
	}
	return Wish{text, tfcode.Place(root.RequiredVersions[0].Range)}
}

// TooOld reports whether every version that the wish allows is older than rpp supports.
func (w Wish) TooOld() bool { return !w.allowsFrom(oldestEngine) }

// NeedsLockTable reports whether no version that the wish allows can lock a state in S3.
func (w Wish) NeedsLockTable() bool { return !w.allowsFrom(firstWithS3Locks) }

// farthest is a minor or patch number well past any release.
const farthest = 40

// allowsFrom tries each version in turn, since constraints and patterns cannot be intersected.
func (w Wish) allowsFrom(first *version.Version) bool {
	fits, err := fitting(w.Text)
	if err != nil {
		return true
	}
	if slices.ContainsFunc(namedIn(w.Text), func(v *version.Version) bool { return fits(v) && !v.Core().LessThan(first) }) {
		return true
	}
	for minor := first.Segments()[1]; minor <= farthest; minor++ {
		for patch := range farthest {
			if fits(version.Must(version.NewVersion(fmt.Sprintf("1.%d.%d", minor, patch)))) {
				return true
			}
		}
	}
	return false
}

// namedIn lists the versions that a constraint spells out.
func namedIn(constraint string) (named []*version.Version) {
	for part := range strings.SplitSeq(constraint, ",") {
		if v, err := version.NewVersion(strings.Trim(part, " \t<>=!~")); err == nil {
			named = append(named, v)
		}
	}
	return named
}
