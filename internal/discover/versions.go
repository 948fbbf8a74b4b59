package discover

import (
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// The minor versions of 1.x that matter: the first that rpp runs, the first that locks in S3, and one well past any release.
const (
	oldestMinor      = 5
	firstWithS3Locks = 10
	farthest         = 40
)

// setVersion follows the root's required_version, which the engine enforces and `rpp check` does not.
func (w *Workspace) setVersion(root *tfcode.Module) {
	var stated []string
	for _, attribute := range root.RequiredVersions {
		if value, ok := tfcode.Literal(attribute.Expr); ok && !value.IsNull() && value.Type() == cty.String {
			stated = append(stated, value.AsString())
		}
	}
	wanted := strings.Join(stated, ", ")
	constraints, err := version.NewConstraint(wanted)
	if err != nil {
		return
	}
	switch {
	case !admitsFrom(constraints, oldestMinor):
		w.problems = append(w.problems, diag.Errorf(tfcode.Place(root.RequiredVersions[0].Range),
			"required_version is %.100q, and rpp runs only 1.%d or later", wanted, oldestMinor).WithFix("Upgrade the root and its state by hand first."))
	case !admitsFrom(constraints, firstWithS3Locks) && w.State.DynamoDBTable == "":
		w.addGap(LockTable)
	}
	if registry.Flaw("workspaces.*.engine_version", wanted) == "" {
		w.EngineVersion = wanted
	}
}

// admitsFrom tries each version in turn, since constraints cannot be intersected.
func admitsFrom(constraints version.Constraints, first int) bool {
	for minor := first; minor <= farthest; minor++ {
		for patch := range farthest {
			if constraints.Check(version.Must(version.NewVersion(fmt.Sprintf("1.%d.%d", minor, patch)))) {
				return true
			}
		}
	}
	return false
}
