package pipeline

import (
	"context"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/sensitive"
)

// maskingAfterCancel is the part of a cancelled job's last seconds that goes to reading the new state.
const maskingAfterCancel = 700 * time.Millisecond

// Plan is the session's. When it fails, the secrets that its error may quote are known.
func (w *workdir) Plan(ctx context.Context) error {
	err := w.Session.Plan(ctx)
	if err != nil {
		return w.finder.AfterFailedPlan(ctx, w.Session, err)
	}
	return nil
}

// logApply prints the engine's output once its secrets are known, and gives its error in a form that masking makes safe.
func (a *applying) logApply(ctx context.Context, work *workdir, output *sensitive.Transcript, failure error) error {
	reading, stop := outlast(ctx, maskingAfterCancel)
	defer stop()
	if unread := work.finder.AfterApply(reading, work.Session); unread != nil {
		a.log.Annotate(diag.Warningf(diag.Place{}, "the engine's output is withheld, since its sensitive values cannot be told: %v", unread))
		return sensitive.Withhold(failure, unread)
	}
	a.log.Group("The engine's output")
	a.log.Printf("%s", a.maskErrors(output.String()))
	a.log.EndGroup()
	return failure
}
