package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Failure is a command of the engine that failed.
type Failure struct {
	// Command is the subcommand, such as "plan".
	Command string
	// Output is the engine's own error text, uncoloured. It may hold secrets and users' text.
	Output string
	cause  error
}

func (f *Failure) Error() string { return f.Command + " failed: " + f.Output }

// Unwrap gives ErrStale, the context's error, or the process's.
func (f *Failure) Unwrap() error { return f.cause }

func failure(ctx context.Context, command, stderr string, cause error) *Failure {
	output := strings.TrimSpace(stderr)
	if output == "" {
		output = strings.TrimSpace(cause.Error())
	}
	return &Failure{Command: command, Output: output, cause: errors.Join(cause, ctx.Err())}
}

// run runs one command, and gives a *Failure if it fails.
func (s *Session) run(ctx context.Context, command string, do func(*tfexec.Terraform) error) error {
	tf, err := s.terraform()
	if err != nil {
		return err
	}
	var stderr strings.Builder
	tf.SetStderr(&stderr)
	if err := do(tf); err != nil {
		return failure(ctx, command, stderr.String(), err)
	}
	return nil
}
