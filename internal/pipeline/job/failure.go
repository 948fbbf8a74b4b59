package job

import (
	"errors"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/run"
)

// maxFailureText bounds the error text that a record keeps. The log has all of it.
const maxFailureText = 32 << 10

// FailureText logs an error of the engine or the job, and gives its text with secrets removed.
func (e *Env) FailureText(err error) string {
	text := run.ErrorText(e.Secrets, err)
	e.Log.Printf("%s", text)
	return plaintext.Ends(text, maxFailureText)
}

// AsRefusals reads an error from before an apply as a refusal: what cannot be checked is not allowed.
func (e *Env) AsRefusals(err error) gate.Refusals {
	if refusals, ok := errors.AsType[gate.Refusals](err); ok {
		return refusals
	}
	cause := diag.From(err)
	refusals := gate.CannotVerify(errors.New(e.Secrets.Redact(cause.Message)))
	if cause.Fix != "" {
		refusals[0].Next = cause.Fix
	}
	return refusals
}
