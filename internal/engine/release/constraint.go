package release

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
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
		if constraint, err = fromVersionFile(code, workspace, root); err != nil {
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

// firstTofuApart is the release of OpenTofu from which required_version in a .tf file is known to bind only Terraform.
var firstTofuApart = version.Must(version.NewVersion("1.13.0"))

// RequiredVersion joins a root's constraints on its engine's version. Its text is empty if there is none. The .tf files
// choose for OpenTofu too, unless the root has compatible_with, or asks for a release that ignores them.
func RequiredVersion(root *tfcode.Module) VersionConstraint {
	own := tofuOnly(root)
	readsTF := func(v *version.Version) bool { return v.Core().LessThan(firstTofuApart) }
	if len(root.CompatibleWith) > 0 || own.Text != "" && !own.allowsAny(readsTF) {
		return own
	}
	return joinConstraints(root.RequiredVersions)
}

// enforcedBy gives the constraints that one release checks itself against.
func enforcedBy(release *version.Version, root *tfcode.Module) VersionConstraint {
	if root.Engine == registry.OpenTofu && !release.Core().LessThan(firstTofuApart) {
		return tofuOnly(root)
	}
	return RequiredVersion(root)
}

// tofuOnly joins the constraints that Terraform does not read.
func tofuOnly(root *tfcode.Module) VersionConstraint {
	shared := func(attribute *hcl.Attribute) bool { return !tfcode.IsTofuFile(attribute.Range.Filename) }
	return joinConstraints(slices.Concat(root.CompatibleWith, slices.DeleteFunc(slices.Clone(root.RequiredVersions), shared)))
}

// joinConstraints leaves a malformed one for the engine to report.
func joinConstraints(attributes []*hcl.Attribute) VersionConstraint {
	var stated []string
	for _, attribute := range attributes {
		if value, ok := tfcode.Literal(attribute.Expr); ok && !value.IsNull() && value.Type() == cty.String {
			stated = append(stated, strings.TrimSpace(value.AsString()))
		}
	}
	text := strings.Join(stated, ", ")
	if _, err := version.NewConstraint(text); err != nil {
		return VersionConstraint{}
	}
	return VersionConstraint{text, tfcode.Place(attributes[0].Range)}
}

// TooOld reports whether every version that the constraint allows is older than rpp supports.
func (w VersionConstraint) TooOld() bool { return !w.allowsFrom(oldestEngine) }

// NeedsLockTable reports whether no version that the constraint allows can lock a state in S3.
func (w VersionConstraint) NeedsLockTable() bool { return !w.allowsFrom(firstWithS3Locks) }

// maxVersionPart is a minor or patch number well past any release.
const maxVersionPart = 40

func (w VersionConstraint) allowsFrom(first *version.Version) bool {
	return w.allowsAny(func(v *version.Version) bool { return !v.Core().LessThan(first) })
}

// allowsAny tries each supported version in turn, since constraints and patterns cannot be intersected.
func (w VersionConstraint) allowsAny(wanted func(*version.Version) bool) bool {
	allowed, err := parseConstraint(w.Text)
	if err != nil {
		return true
	}
	fits := func(v *version.Version) bool { return wanted(v) && allowed(v) }
	if slices.ContainsFunc(namedIn(w.Text), fits) {
		return true
	}
	for minor := oldestEngine.Segments()[1]; minor <= maxVersionPart; minor++ {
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
