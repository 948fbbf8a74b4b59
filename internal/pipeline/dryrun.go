package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/check/dryrun"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/secret"
)

// maxDryRunMessage bounds the engine's text in one finding.
const maxDryRunMessage = 2000

// dryRun applies the base and then the head to an emulator, and plans once more. An error means that it could not run.
func (p *planning) dryRun(ctx context.Context, work *workdir) (diag.List, error) {
	options := dryrun.Options{
		Registry: p.registry(), Workspace: p.workspace, Binary: work.binary, Root: p.path("dry"),
		Installed: work.leftByInit, Download: p.privateModules(p.workspace),
	}
	fork, err := p.git.MergeBase(ctx, p.base, p.head)
	if err != nil {
		return nil, err
	}
	if options.Base, err = p.git.Tree(ctx, fork); err != nil {
		return nil, err
	}
	if options.Head, err = p.git.Tree(ctx, p.head); err != nil {
		return nil, err
	}
	found, err := dryrun.Run(ctx, options)
	if err != nil {
		return nil, p.fitToShow(asDiagnostic(err))
	}
	for i := range found {
		found[i] = p.fitToShow(found[i])
	}
	return found, nil
}

// fitToShow removes secrets before it cuts, since half of one would not be found.
func (j *Job) fitToShow(d diag.Diagnostic) diag.Diagnostic {
	if d.Message = j.secrets.Redact(d.Message); len(d.Message) > maxDryRunMessage {
		d.Message = strings.ToValidUTF8(d.Message[:maxDryRunMessage], "") + "..."
	}
	return d
}

// StartEmulator starts the registry's emulator, if one of the workspaces has a dry run.
func (j *Job) StartEmulator(ctx context.Context, names []string) error {
	err := j.enter(ctx, registry.Plan)
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, unknown := j.workspace(name)
		return unknown != nil
	})
	if !startsEmulator(j.registry(), own) {
		j.log.Printf("No workspace of this job needs an emulator started.")
		return nil
	}
	emulator, token := j.registry().Pipeline.Emulator, ""
	if emulator.Token != "" {
		if token, err = secret.Read(ctx, j.entry.Config(), emulator.Token); err != nil {
			return err
		}
		j.secrets.Add(token)
	}
	return dryrun.Start(ctx, emulator, token)
}

func startsEmulator(reg *registry.Registry, workspaces []string) bool {
	return reg.Pipeline != nil && reg.Pipeline.Emulator != nil && reg.Pipeline.Emulator.Image != "" &&
		slices.ContainsFunc(workspaces, func(name string) bool { return reg.Find(name).Checks.DryRun != registry.Off })
}
