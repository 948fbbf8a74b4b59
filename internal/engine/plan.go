package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// Shown is a saved plan, for people and for rpp. Both forms may hold secrets.
type Shown struct {
	Text string
	JSON []byte
}

func (s *Session) planPath() string { return s.inRoot(planFile) }

// Plan saves a plan outside the code folder. It takes no lock, since a plan may write nothing.
func (s *Session) Plan(ctx context.Context) error { return s.plan(ctx) }

func (s *Session) plan(ctx context.Context, options ...tfexec.PlanOption) error {
	options = append(options, tfexec.Lock(false), tfexec.Out(s.planPath()))
	for _, name := range s.workspace.VarFiles {
		options = append(options, tfexec.VarFile(name))
	}
	if len(s.workspace.Vars) > 0 {
		vars, err := json.Marshal(s.workspace.Vars)
		if err != nil {
			return fmt.Errorf("the registry's vars: %w", err)
		}
		name := s.inRoot(varsFile)
		if err := os.WriteFile(name, vars, 0o600); err != nil {
			return err
		}
		// The last file wins, so no file of the commit can replace the registry's values.
		options = append(options, tfexec.VarFile(name))
	}
	// The engine may fill this file, and cannot replace it.
	if err := os.WriteFile(s.planPath(), nil, 0o600); err != nil {
		return err
	}
	locks, err := s.providerLocks()
	if err != nil {
		return err
	}
	err = s.notingWarnings(ctx, "plan", func(stdout io.Writer) error {
		return s.run(ctx, "plan", func(tf *tfexec.Terraform) (err error) {
			tf.SetStdout(stdout)
			s.hasChanges, err = tf.Plan(ctx, options...)
			return err
		})
	})
	if err != nil {
		return err
	}
	// The lock file is what holds show to the providers that init installed.
	if now, err := s.providerLocks(); err != nil || !bytes.Equal(now, locks) {
		return diag.Errorf(diag.Place{File: s.inRepo(lockFile)}, "the plan changed the provider lock file").
			WithFix("Remove the code that writes to it, and commit any change that you need.")
	}
	return nil
}

func (s *Session) providerLocks() ([]byte, error) {
	locks, err := fs.ReadFile(s.Code(), s.inRepo(lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return locks, err
}

// SavedPlan gives the plan file. It holds secrets in the clear.
func (s *Session) SavedPlan() ([]byte, error) { return s.readRegular(planFile) }

// Show derives the text and the JSON from the plan file, side by side: each loads every provider's schema.
func (s *Session) Show(ctx context.Context) (Shown, error) {
	var text strings.Builder
	var document []byte
	var both errgroup.Group
	both.Go(func() error { return s.runDirect(ctx, nil, &text, "show", "-no-color", s.planPath()) })
	both.Go(func() (err error) {
		document, err = s.showJSON(ctx)
		return err
	})
	if err := both.Wait(); err != nil {
		return Shown{}, err
	}
	return Shown{Text: text.String(), JSON: document}, nil
}

// showJSON collects the output in a file with no name, since a growing buffer takes twice a large plan's size.
func (s *Session) showJSON(ctx context.Context) ([]byte, error) {
	out, err := os.CreateTemp(s.root, "shown-")
	if err != nil {
		return nil, err
	}
	defer out.Close()
	if err := os.Remove(out.Name()); err != nil {
		return nil, err
	}
	// Given the file itself, the supervisor would write to it, and a full disk would cut the output in silence.
	if err := s.runDirect(ctx, nil, struct{ io.Writer }{out}, "show", "-json", "-no-color", s.planPath()); err != nil {
		return nil, err
	}
	info, err := out.Stat()
	if err != nil {
		return nil, err
	}
	document := make([]byte, info.Size())
	_, err = out.ReadAt(document, 0)
	return document, err
}

// runDirect goes round tfexec, which would first start the engine to ask its version, or decode a whole plan.
func (s *Session) runDirect(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	spec, err := s.confinement(args[0])
	if err != nil {
		return err
	}
	return s.runDirectAs(ctx, spec, sandbox.Call{Args: args, Stdin: stdin, Stdout: stdout})
}

func (s *Session) runDirectAs(ctx context.Context, spec sandbox.Spec, call sandbox.Call) error {
	var stderr strings.Builder
	call.Dir, call.Stderr = s.onDisk("."), &stderr
	if err := spec.Run(ctx, call); err != nil {
		return failure(ctx, call.Args[0], stderr.String(), err)
	}
	return nil
}
