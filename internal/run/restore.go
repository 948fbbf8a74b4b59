package run

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/planfile"
)

// Stored is a plan as it was kept, with what was recorded of it when it was shown.
type Stored struct {
	File, Artifacts, Text []byte
	EngineVersion         string
	// Inputs is the hash of the workspace's inputs, as the caller finds them now.
	Inputs                     string
	Digest, FileHash, TextHash change.Digest
	// TextUnmasked says that TextHash is of the engine's own text.
	TextUnmasked bool
}

// Altered says how a stored plan differs from the one that was shown.
type Altered string

func (a Altered) Error() string { return string(a) }

// ErrOtherDigest is the one difference that need not be tampering: the caller may find other inputs than the plan's.
const ErrOtherDigest Altered = "its inputs, files or changes differ"

// FailedChecks are the findings that stop an apply.
type FailedChecks struct{ Findings diag.List }

func (f FailedChecks) Error() string { return f.Findings.String() }

// Restored is a stored plan that is proved to be what was shown, of code that passes today's checks.
type Restored struct{ work workdir }

// Restore puts a stored plan into a fresh export, and proves from the plan file itself that it is what was shown. It
// needs no credentials. After a success, call Close.
func Restore(ctx context.Context, request Request, stored Stored) (_ *Restored, err error) {
	request.ProtectOnly = true
	restored, subject := &Restored{work: workdir{request: request}}, request.subject()
	work := &restored.work
	defer func() {
		if err != nil {
			_ = work.close() // The next run in this folder reports what is left.
		}
	}()
	artifacts, err := work.openStored(ctx, stored, subject)
	if err != nil {
		return nil, err
	}
	if err := work.unpack(ctx, stored.File, artifacts); err != nil {
		return nil, err
	}
	// Showing the plan starts its providers, so the guard comes first.
	subject.Session, subject.Code = work.engine, work.engine.Code()
	if err := mustPass(ctx, subject, check.OnDownloads); err != nil {
		return nil, err
	}
	shown, err := work.show(ctx)
	switch {
	case err != nil:
		return nil, err
	case change.Parts{Inputs: stored.Inputs, Files: artifacts.Hash, Changes: shown.Changes}.Digest() != stored.Digest:
		return nil, ErrOtherDigest
	case !stored.hasText(shown.Text):
		return nil, Altered("its text differs")
	}
	return restored, nil
}

// Close waits until the run's folder is gone.
func (r *Restored) Close() error { return r.work.close() }

func mustPass(ctx context.Context, subject *check.Subject, when check.When) error {
	found, err := check.Run(ctx, subject, when)
	if found.HasErrors() {
		return FailedChecks{found}
	}
	return err
}

// openStored checks the code, and readies the engine in an export of it.
func (w *workdir) openStored(ctx context.Context, stored Stored, subject *check.Subject) (artifacts planfile.Artifacts, err error) {
	isUnit := w.request.Workspace.Terragrunt
	// Preparing runs none of the code, so it need not wait for the checks. A unit's code is in the artifacts.
	var checking errgroup.Group
	if !isUnit {
		checking.Go(func() error { return mustPass(ctx, subject, check.OnCode) })
	}
	err = w.prepare(ctx, stored.EngineVersion)
	if err := cmp.Or(checking.Wait(), err); err != nil {
		return artifacts, err
	}
	if change.Hash(stored.File) != stored.FileHash {
		return artifacts, Altered("its file has changed")
	}
	if artifacts, err = planfile.ReadArtifacts(stored.Artifacts); err != nil {
		return artifacts, Altered("its modules and files cannot be read")
	}
	if isUnit {
		if err := w.restoreRoot(artifacts.Unit, subject); err != nil {
			return artifacts, err
		}
		if err := mustPass(ctx, subject, check.OnCode); err != nil {
			return artifacts, err
		}
	}
	return artifacts, w.open(ctx)
}

func (w *workdir) unpack(ctx context.Context, plan []byte, artifacts planfile.Artifacts) error {
	if err := w.engine.Restore(ctx, plan, artifacts); err != nil {
		return err
	}
	err := w.engine.CheckEmbedded()
	if errors.As(err, new(planfile.Mismatch)) {
		return Altered(err.Error())
	}
	return err
}

func (s Stored) hasText(text string) bool {
	if s.TextUnmasked {
		return change.Hash([]byte(text)) == s.TextHash
	}
	// The hash is of what another release's rules masked.
	return change.IsRedactionOf(string(s.Text), text)
}
