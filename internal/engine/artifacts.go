package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/engine/planfile"
)

// SnapshotFiles records, once, what the code folder holds before init. Init does it for a caller that has not.
func (s *Session) SnapshotFiles() (err error) {
	if s.snapshot == nil {
		s.snapshot, err = planfile.TakeSnapshot(s.paths, s.unfetched.NoteIfPointer)
	}
	return err
}

// PackArtifacts packs what init and plan left for the apply: modules, the provider lock file and files such as archives.
// A unit's root, if there is one, goes with them.
func (s *Session) PackArtifacts(unit []byte) (planfile.Artifacts, error) {
	if s.snapshot == nil {
		return planfile.Artifacts{}, errors.New("init has not run, so nothing was made")
	}
	return s.snapshot.Pack(unit)
}

// Restore puts a stored plan and its files into a fresh export, and installs the providers that its lock file names.
// It downloads no module, since a tag may have moved, and needs no credentials.
func (s *Session) Restore(ctx context.Context, plan []byte, artifacts planfile.Artifacts) error {
	if err := s.backend.restoreOverride(plan); err != nil {
		return err
	}
	if err := planfile.Unpack(s.paths, artifacts); err != nil {
		return fmt.Errorf("restore the plan's files: %w", err)
	}
	if err := os.WriteFile(s.planPath(), plan, 0o600); err != nil {
		return err
	}
	// The plan brings its own backend.
	s.backend.initOptions = ""
	var locking errgroup.Group
	locking.Go(s.unfetched.DenyPointers)
	return errors.Join(s.initForApply(ctx), locking.Wait())
}

// CheckEmbedded compares the code and the backend inside the saved plan with the export and the registry. An apply
// uses those, whatever lies in its folder, and `show` prints neither. Any error about the plan itself is a
// planfile.Mismatch.
func (s *Session) CheckEmbedded() error {
	saved, err := s.SavedPlan()
	if err != nil {
		return err
	}
	arguments, err := s.backend.arguments()
	if err != nil {
		return err
	}
	return planfile.CheckEmbedded(saved, planfile.Expected{
		Paths: s.paths, Engine: s.binary.Engine, Backend: arguments, CLIWorkspace: s.workspace.State.CLIWorkspace,
	})
}
