package guard

import (
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
)

// Provisioners picks, from the findings of Check and Downloaded, the provisioners and actions. A plan runs none of them,
// so they are only warnings there. Whoever applies unreviewed code must count them as programs.
func Provisioners(found diag.List) diag.List {
	return slices.DeleteFunc(slices.Clone(found), func(d diag.Diagnostic) bool { return d.Rule != string(ruleProvisioner) })
}
