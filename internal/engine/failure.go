package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/rpp-project/rpp/internal/engine/confined"
	"github.com/rpp-project/rpp/internal/sandbox"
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
		// The error that tfexec gives for a command cancelled as it starts panics when asked for its text.
		output = strings.TrimSpace(cmp.Or(ctx.Err(), cause).Error())
	}
	if strings.Contains(output, submoduleTarget) {
		output += "\n\nThat path leads into a git submodule, which rpp does not fetch. Commit its files, or use a `git::` source."
	}
	return &Failure{Command: command, Output: output, cause: errors.Join(cause, ctx.Err())}
}

// run runs one command, and gives a *Failure if it fails.
func (s *Session) run(ctx context.Context, command string, do func(*tfexec.Terraform) error) error {
	spec, err := s.confinement(command)
	if err != nil {
		return err
	}
	if command == "plan" {
		return s.checkedPlan(func() error { return s.runAs(ctx, command, spec, do) })
	}
	return s.runAs(ctx, command, spec, do)
}

func (s *Session) runAs(ctx context.Context, command string, spec sandbox.Spec, do func(*tfexec.Terraform) error) error {
	var stderr strings.Builder
	err := confined.Run(spec, s.onDisk("."), func(tf *tfexec.Terraform) error {
		tf.SetStdout(progressOf(ctx, command))
		tf.SetStderr(&stderr)
		return do(tf)
	})
	if err != nil {
		return s.Explain(failure(ctx, command, stderr.String(), err))
	}
	return nil
}
