package engine

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/confined"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/sandbox"
)

// Shown is a saved plan, for people and for rpp. Both forms may hold secrets.
type Shown struct {
	Text string
	JSON []byte
}

func (s *Session) planPath() string { return s.paths.InRoot(layout.PlanFile) }

// Plan saves a plan outside the code folder. It takes no lock, since a plan may write nothing.
func (s *Session) Plan(ctx context.Context) error { return s.PlanAs(ctx, change.Mode{}) }

// PlanAs is Plan, for a replacement or a destroy too.
func (s *Session) PlanAs(ctx context.Context, mode change.Mode) error {
	options := []tfexec.PlanOption{tfexec.Lock(false), tfexec.Out(s.planPath()), tfexec.Destroy(mode.Destroy)}
	for _, address := range mode.Replace {
		options = append(options, tfexec.Replace(string(address)))
	}
	varFiles, err := s.varFiles()
	if err != nil {
		return err
	}
	for _, name := range varFiles {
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
	// The watch walks the folder before run would check it.
	if err := s.checkRealFolder(); err != nil {
		return err
	}
	if err := s.unfetched.Watch(func() error { return s.runPlan(ctx, options) }); err != nil {
		return err
	}
	if err := s.checkAppliable(); err != nil {
		return err
	}
	// The lock file is what holds show to the providers that init installed.
	if now, err := s.providerLocks(); err != nil || !bytes.Equal(now, locks) {
		return diag.Errorf(diag.Place{File: s.paths.InRepo(layout.LockFile)}, "the plan changed the provider lock file").
			WithFix("Remove the code that writes to it, and commit any change that you need.")
	}
	return nil
}

func (s *Session) runPlan(ctx context.Context, options []tfexec.PlanOption) error {
	return s.savingWarnings(ctx, "plan", func(stdout io.Writer) error {
		return s.run(ctx, "plan", func(spec sandbox.Spec, stderr io.Writer) error {
			return confined.Run(spec, s.paths.OnDisk("."), func(tf *tfexec.Terraform) (err error) {
				tf.SetStdout(stdout)
				tf.SetStderr(stderr)
				s.hasChanges, err = tf.Plan(ctx, options...)
				return err
			})
		})
	})
}

// checkAppliable refuses a plan whose apply would write outside the sandbox, or open what the export lacks.
func (s *Session) checkAppliable() error {
	plan, err := planfile.Open(s.paths)
	if err != nil {
		return err
	}
	changes := plan.Changes()
	for _, planned := range changes {
		if err := s.checkWrites(planned); err != nil {
			return err
		}
	}
	return s.unfetched.CheckApply(plan, changes)
}

func (s *Session) providerLocks() ([]byte, error) {
	locks, err := fs.ReadFile(s.Code(), s.paths.InRepo(layout.LockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return locks, err
}

// SavedPlan gives the plan file. It holds secrets in the clear.
func (s *Session) SavedPlan() ([]byte, error) { return s.paths.ReadRegular(layout.PlanFile) }

// Show derives the text and the JSON from the plan file, side by side: each loads every provider's schema.
func (s *Session) Show(ctx context.Context) (Shown, error) {
	var text strings.Builder
	var document []byte
	var both errgroup.Group
	both.Go(func() error { return s.runArgs(ctx, nil, &text, "show", "-no-color", s.planPath()) })
	both.Go(func() (err error) {
		document, err = s.showJSON(ctx)
		return err
	})
	if err := both.Wait(); err != nil {
		return Shown{}, err
	}
	return Shown{Text: text.String(), JSON: document}, nil
}

// largePlan is the size of JSON from which memory matters more than time.
const largePlan = 16 << 20

// showJSON collects the output in a file with no name, since a growing buffer takes twice a large plan's size.
func (s *Session) showJSON(ctx context.Context) ([]byte, error) {
	out, err := os.CreateTemp(s.paths.Root, "shown-")
	if err != nil {
		return nil, err
	}
	defer out.Close()
	if err := os.Remove(out.Name()); err != nil {
		return nil, err
	}
	// Given the file itself, the supervisor would write to it, and a full disk would cut the output in silence.
	if err := s.runArgs(ctx, nil, struct{ io.Writer }{out}, "show", "-json", "-no-color", s.planPath()); err != nil {
		return nil, err
	}
	info, err := out.Stat()
	if err != nil {
		return nil, err
	}
	// Go lets the heap double between collections. A large plan is a few flat blocks, so collecting often costs little.
	// What was left of the run so far goes first, or the peak would depend on when it last happened to be collected.
	if info.Size() > largePlan {
		debug.SetGCPercent(10)
		debug.FreeOSMemory()
	}
	document := make([]byte, info.Size())
	_, err = out.ReadAt(document, 0)
	return document, err
}
