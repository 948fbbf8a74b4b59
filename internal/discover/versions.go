package discover

import (
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// checkVersion looks at the root's required_version. It is not copied, since the registry's would hide a version file.
func (w *Workspace) checkVersion(root *tfcode.Module) {
	required := release.RequiredVersion(root)
	switch {
	case required.TooOld():
		w.problems = append(w.problems, diag.Errorf(required.Place, "required_version is %.100q, and rpp runs only 1.5 or later", required.Text).
			WithFix("Upgrade the root and its state by hand first."))
	case required.NeedsLockTable() && w.State.DynamoDBTable == "":
		w.addGap(LockTable)
	}
}
