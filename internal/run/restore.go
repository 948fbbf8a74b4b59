package run

import (
	"cmp"
	"context"
	"errors"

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
	// Opening runs none of the code, so it need not wait for the checks.
	checked := make(chan error, 1)
	go func() { checked <- mustPass(ctx, subject, check.OnCode) }()
	err = work.open(ctx, stored.EngineVersion)
	if err := cmp.Or(<-checked, err); err != nil {
		return nil, err
	}
	artifacts, err := work.unpack(ctx, stored)
	if err != nil {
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

func (w *workdir) unpack(ctx context.Context, stored Stored) (planfile.Artifacts, error) {
	if change.Hash(stored.File) != stored.FileHash {
		return planfile.Artifacts{}, Altered("its file has changed")
	}
	artifacts, err := planfile.ReadArtifacts(stored.Artifacts)
	if err != nil {
		return artifacts, Altered("its modules and files cannot be read")
	}
	if err := w.engine.Restore(ctx, stored.File, artifacts); err != nil {
		return artifacts, err
	}
	if err = w.engine.CheckEmbedded(); errors.As(err, new(planfile.Mismatch)) {
		err = Altered(err.Error())
	}
	return artifacts, err
}

func (s Stored) hasText(text string) bool {
	if s.TextUnmasked {
		return change.Hash([]byte(text)) == s.TextHash
	}
	// The hash is of what another release's rules masked.
	return change.IsRedactionOf(string(s.Text), text)
}
