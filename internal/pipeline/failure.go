package pipeline

import (
	"errors"

	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/render"
)

// maxFailureText bounds the error text that a record keeps. The log has all of it.
const maxFailureText = 32 << 10

// failureText logs an error of the engine or the job, and gives its text with secrets removed.
func (j *Job) failureText(err error) string {
	text := asDiagnostic(err).Error()
	if failure := (*engine.Failure)(nil); errors.As(err, &failure) && failure.Output != "" {
		text = failure.Output
	}
	text = j.maskErrors(text)
	j.log.Printf("%s", text)
	return render.Ends(text, maxFailureText)
}

// maskErrors drops a terminal's escapes first, since one may stand in the middle of a secret.
func (j *Job) maskErrors(text string) string {
	return j.secrets.RedactErrors(render.WithoutEscapes(text))
}
