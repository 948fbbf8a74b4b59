package release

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

// VersionConstraint is a choice among an engine's releases, and the place that makes it.
type VersionConstraint struct {
	// Text is a value for Request.Version.
	Text  string
	Place diag.Place
}

// VersionFor gives the Request.Version of a workspace's plan: the registry's, else that of the nearest version file,
// else the root's required_version. It refuses a choice that could never be applied.
func VersionFor(code fs.FS, workspace *registry.Workspace) (string, error) {
	constraint := VersionConstraint{workspace.EngineVersion, workspace.Source}
	if constraint.Text == "" {
		// The backend check reports code that cannot be read.
		root, _ := tfcode.LoadModule(code, workspace.Dir, workspace.Engine)
		var err error
		if constraint, err = fromVersionFile(code, workspace, RequiredVersion(root)); err != nil {
			return "", err
		}
	}
	name := ProgramName(workspace.Engine)
	switch {
	case constraint.TooOld():
		return "", diag.Errorf(constraint.Place, "%.100q allows no release of %s from %s on, and rpp runs none before that", constraint.Text, name, oldestEngine).
			WithFix("Choose a later version. Upgrade the root and its state by hand first, if they need it.")
	case constraint.NeedsLockTable() && workspace.State.DynamoDBTable == "":
		return "", CannotLock(constraint.Place, workspace, constraint.Text)
	}
	return constraint.Text, nil
}

// RequiredVersion joins a root's required_version constraints. Its text is empty if there is none. It leaves a malformed one
// for the engine to report.
func RequiredVersion(root *tfcode.Module) VersionConstraint {
	var stated []string
	for _, attribute := range root.RequiredVersions {
		if value, ok := tfcode.Literal(attribute.Expr); ok && !value.IsNull() && value.Type() == cty.String {
			stated = append(stated, strings.TrimSpace(value.AsString()))
		}
	}
	text := strings.Join(stated, ", ")
	if _, err := version.NewConstraint(text); err != nil {
		return VersionConstraint{}
	}
	return VersionConstraint{text, tfcode.Place(root.RequiredVersions[0].Range)}
}

// TooOld reports whether every version that the constraint allows is older than rpp supports.
func (w VersionConstraint) TooOld() bool { return !w.allowsFrom(oldestEngine) }

// NeedsLockTable reports whether no version that the constraint allows can lock a state in S3.
func (w VersionConstraint) NeedsLockTable() bool { return !w.allowsFrom(firstWithS3Locks) }

// maxVersionPart is a minor or patch number well past any release.
const maxVersionPart = 40

// allowsFrom tries each version in turn, since constraints and patterns cannot be intersected.
func (w VersionConstraint) allowsFrom(first *version.Version) bool {
	fits, err := parseConstraint(w.Text)
	if err != nil {
		return true
	}
	if slices.ContainsFunc(namedIn(w.Text), func(v *version.Version) bool { return fits(v) && !v.Core().LessThan(first) }) {
		return true
	}
	for minor := first.Segments()[1]; minor <= maxVersionPart; minor++ {
		for patch := range maxVersionPart {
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

// CannotLock is the error for a version that has no way to lock the workspace's state.
func CannotLock(at diag.Place, workspace *registry.Workspace, wanted string) error {
	return diag.Errorf(at, "%s %.100s cannot lock the state of %s in S3", ProgramName(workspace.Engine), wanted, workspace.Name).
		WithFix("Choose version %s or later, or set state.dynamodb_table in the registry.", firstWithS3Locks)
}
