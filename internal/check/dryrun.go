package check

import (
	"context"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check/dryrun"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// maxDryRunMessage bounds the engine's text in one finding.
const maxDryRunMessage = 2000

// dryRun applies the base and then the head to an emulator, and plans once more.
var dryRun = Check{
	Name: dryrun.Name, When: OnPlan, NeedsPullRequest: true, Mode: func(c registry.Checks) registry.CheckMode { return c.DryRun },
	Run: func(ctx context.Context, s *Subject) (diag.List, error) {
		if s.Plan.Summary.Empty() {
			return nil, nil
		}
		options, err := s.PullRequest.DryRun(ctx)
		if err != nil {
			return nil, err
		}
		options.Registry, options.Workspace, options.Binary, options.Installed = s.Registry, s.Workspace, s.Session.Binary(), s.Installed
		options.Tokens, options.LayOut = s.Tokens, s.LayOut
		found, err := dryrun.Run(ctx, options)
		if err != nil {
			return nil, fitToShow(diag.From(err), s.Secrets)
		}
		for i := range found {
			found[i] = fitToShow(found[i], s.Secrets)
		}
		return found, nil
	},
}

// fitToShow removes secrets before it cuts, since half of one would not be found.
func fitToShow(d diag.Diagnostic, secrets *change.Redactor) diag.Diagnostic {
	if d.Message = secrets.Redact(d.Message); len(d.Message) > maxDryRunMessage {
		d.Message = strings.ToValidUTF8(d.Message[:maxDryRunMessage], "") + "..."
	}
	return d
}
