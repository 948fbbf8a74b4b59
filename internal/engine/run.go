package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/unfetched"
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
	if strings.Contains(output, unfetched.SubmoduleTarget) {
		output += "\n\nThat path leads into a git submodule, which rpp does not fetch. Commit its files, or use a `git::` source."
	}
	return &Failure{Command: command, Output: output, cause: errors.Join(cause, ctx.Err())}
}

// run is the one way to the engine. It gives start the command's sandbox and a place for its errors, and turns what
// start returns into an explained *Failure.
func (s *Session) run(ctx context.Context, command string, start func(spec sandbox.Spec, stderr io.Writer) error) error {
	spec, err := s.confinement(command)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	if err := start(spec, &stderr); err != nil {
		return s.explain(failure(ctx, command, stderr.String(), err))
	}
	return nil
}

// runArgs is run for a command that tfexec does not serve: it would first start the engine to ask its version, or
// decode a whole plan.
func (s *Session) runArgs(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	return s.run(ctx, args[0], func(spec sandbox.Spec, stderr io.Writer) error {
		return spec.Run(ctx, sandbox.Call{Dir: s.paths.OnDisk("."), Args: args, Stdin: stdin, Stdout: stdout, Stderr: stderr})
	})
}

// explain adds to a failure what rpp knows about a path that was denied or missing.
func (s *Session) explain(failed *Failure) error {
	// The engine wraps its lines.
	output := strings.Join(strings.Fields(failed.Output), " ")
	if reason := s.unfetched.Explain(output); reason != nil {
		failed.Output += "\n\n" + reason.Error()
	}
	if slices.ContainsFunc(layout.DeniedPaths(output), s.paths.IsOutside) {
		failed.Output += "\n\n" + diag.Errorf(diag.Place{}, "the path that was denied is outside the repository, and the sandbox keeps the code inside").
			WithFix("%s", outsideFix).Error()
	}
	return failed
}
