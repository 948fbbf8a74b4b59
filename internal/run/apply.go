package run

import (
	"context"
	"errors"
	"io"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/sensitive"
)

// Outcome is how the engine's apply ended.
type Outcome struct {
	// Err is the engine's, or nil. It may wrap engine.ErrStale, ErrStateLocked or ErrCutShort. Show it only after Output.
	Err error

	work       *workdir
	transcript sensitive.Transcript
}

// Apply runs `terraform apply` on the saved plan, and writes each resource's progress as it goes. An error means that
// the engine did not start.
func (r *Restored) Apply(ctx context.Context, access Access, progress io.Writer) (*Outcome, error) {
	work := &r.work
	session, err := access.Session(ctx)
	if err != nil {
		return nil, err
	}
	if err := work.handOverSecrets(ctx, access, session); err != nil {
		return nil, err
	}
	if err := work.serve(ctx, access, session); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, errors.New("the job was cancelled before the apply began")
	}
	outcome := &Outcome{work: work, transcript: sensitive.Transcript{Progress: progress}}
	outcome.Err = work.engine.Apply(ctx, &outcome.transcript)
	return outcome, nil
}

// UnsavedState gives the state that the engine could not upload, or nil. It holds secrets in the clear. Ask before Output.
func (o *Outcome) UnsavedState() ([]byte, error) { return o.work.engine.ErroredState() }

// Output reads the new state, and gives the engine's whole output with its secrets masked. If the state cannot be
// read, Err keeps only its places. The run's folder is then removed.
func (o *Outcome) Output(ctx context.Context) (string, error) {
	defer o.work.startRemoval()
	if unread := o.work.finder.AfterApply(ctx, o.work.engine); unread != nil {
		o.Err = sensitive.Withhold(o.Err, unread)
		return "", unread
	}
	return maskErrors(o.work.request.Secrets, o.transcript.String()), nil
}

// ErrorText gives the engine's own words for a failure, or else the error's, with secrets masked.
func ErrorText(secrets *change.Redactor, err error) string {
	if failure, ok := errors.AsType[*engine.Failure](err); ok && failure.Output != "" {
		return maskErrors(secrets, failure.Output)
	}
	return maskErrors(secrets, diag.From(err).Error())
}

// maskErrors drops a terminal's escapes first, since one may stand in the middle of a secret.
func maskErrors(secrets *change.Redactor, text string) string {
	return secrets.RedactErrors(plaintext.WithoutEscapes(text))
}
