package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// maxFindings is the most that one check reports for one workspace.
const maxFindings = 500

// Settings are what the registry says of one check, for one workspace.
type Settings struct {
	Name    Name
	Mode    registry.CheckMode
	Waivers []registry.Waiver
	// Now decides which waivers have ended.
	Now time.Time
}

// Run runs the check if it is on. Of its findings, only those that block stay errors.
func (c Settings) Run(check func() (diag.List, error)) diag.List {
	name, mode := c.Name, c.Mode
	if mode == registry.Off {
		return nil
	}
	found, err := check()
	for i := range found {
		if mode == registry.Advise {
			found[i].Severity = diag.Warning
		}
		found[i] = c.waive(found[i])
	}
	found = bounded(found.Sorted())
	// No waiver reaches this: nobody knows what the check would have found.
	if err != nil {
		found = append(found, didNotRun(name, mode, err))
	}
	return found
}

func (c Settings) waive(finding diag.Diagnostic) diag.Diagnostic {
	var last registry.Waiver
	for _, waiver := range c.Waivers {
		if finding.Rule != "" && strings.EqualFold(waiver.Rule, finding.Rule) && waiver.Until > last.Until {
			last = waiver
		}
	}
	switch {
	case last.Until == "":
		return finding
	case Ended(last.Until, c.Now):
		finding.Message += fmt.Sprintf(" (its waiver ended on %s)", last.Until)
		return finding
	case finding.Severity == diag.Error:
		finding.Severity, finding.WaivedUntil = diag.Warning, last.Until
	}
	finding.Message += fmt.Sprintf(" (waived until %s: %s)", last.Until, last.Reason)
	return finding
}

// Ended reports whether a waiver's last day, in UTC, is over.
func Ended(until string, now time.Time) bool { return until < now.UTC().Format(time.DateOnly) }

// bounded keeps the findings that matter most: errors, then those whose waivers end first.
func bounded(found diag.List) diag.List {
	if len(found) <= maxFindings {
		return found
	}
	slices.SortStableFunc(found, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(cmp.Or(a.WaivedUntil, "never"), cmp.Or(b.WaivedUntil, "never")))
	})
	return append(found[:maxFindings], diag.Warningf(diag.Place{}, "%d more findings are not listed", len(found)-maxFindings))
}

func didNotRun(name Name, mode registry.CheckMode, err error) diag.Diagnostic {
	cause := diag.Diagnostic{Message: err.Error(), Fix: "Try again. If it lasts, tell the platform team."}
	errors.As(err, &cause)
	if mode == registry.Block {
		cause.Severity, cause.Message = diag.Error, fmt.Sprintf("the blocking check `%s` could not run: %s", name, cause.Message)
	} else {
		cause.Severity, cause.Message = diag.Warning, fmt.Sprintf("the advisory check `%s` did not run: %s", name, cause.Message)
	}
	return cause
}
