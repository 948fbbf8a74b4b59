package run

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/check/guard"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/engine/terragrunt"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// layOutUnit is a plan's extra step for a unit. After it, the run goes on as for any root.
func (i *Inspected) layOutUnit(ctx context.Context, access *keptAccess, program release.Terragrunt, version string) error {
	work, request, estimate := &i.work, i.work.request, i.subject.Unit.Root
	u := &unitRun{request: request, commit: request.Source.Files, options: work.options, program: program, access: access}
	if err := u.layOut(ctx); err != nil {
		return err
	}
	if err := u.root.CheckAgainst(request.Source.Files, request.Workspace); err != nil {
		return u.atFault(err)
	}
	i.unit, work.root = u, u.root
	// The files are on disk, and the checks read them there.
	onDisk := *u.root
	onDisk.Changes = tgcode.Changes{}
	i.subject.UseUnit(check.Unit{Unit: u.unit, Root: &onDisk, Repository: u.session.Code()}, request.Workspace)
	i.subject.LayOut = u.forDryRun
	// The checks that judge code have seen it all, unless some was unknown or a program may have changed it.
	wasWhole := !estimate.Partial && !estimate.Sketched && len(u.unit.Commands)+len(u.unit.Hooks()) == 0 && estimate.SameCode(u.root)
	i.subject.ProtectOnly = request.ProtectOnly || wasWhole
	found, err := check.Run(ctx, i.subject, check.OnCode)
	i.subject.ProtectOnly = request.ProtectOnly
	if found = slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return slices.Contains(i.inspection, d) }); found.HasErrors() {
		return FailedChecks{found}
	}
	if i.result.Findings = append(i.result.Findings, found...); err != nil {
		return err
	}
	// A downloaded or generated file may choose another engine.
	if now, err := release.VersionFor(i.subject.Code, i.subject.Workspace); err != nil {
		return err
	} else if now != version {
		if err := work.findEngine(ctx, now); err != nil {
			return err
		}
	}
	binary := work.options.Binary
	return u.atFault(meets(u.unit.Setting("terraform_version_constraint"), release.ProgramName(binary.Engine), binary.Version, "engine_version"))
}

func (u *unitRun) forDryRun(ctx context.Context, commit fs.FS, root string) (*registry.Workspace, diag.List, error) {
	dry := &unitRun{request: u.request, commit: commit, options: u.options, program: u.program, access: u.access, withoutSecrets: true}
	dry.options.Root, dry.request.Mode.Destroy = root, false
	if err := dry.layOut(ctx); err != nil {
		if failed, is := errors.AsType[FailedChecks](err); is {
			return nil, failed.Findings, nil
		}
		return nil, nil, err
	}
	workspace := u.request.Workspace
	found := guard.Check(dry.session.Code(), u.request.Registry, dry.root.ForChecks(workspace))
	dry.root.Locate(found, workspace.Dir)
	return dry.root.Workspace(workspace), found, nil
}

// storedRoot is what goes with a plan's artifacts, and so into its digest. It is nil for a plain root.
func (w *workdir) storedRoot() ([]byte, error) {
	if w.root == nil {
		return nil, nil
	}
	return json.Marshal(w.root)
}

// restoreRoot puts a unit's stored root into the export. No file of Terragrunt's is evaluated.
func (w *workdir) restoreRoot(stored []byte, subject *check.Subject) error {
	workspace, root := w.request.Workspace, &tgcode.Root{}
	if json.Unmarshal(stored, root) != nil || !fs.ValidPath(root.Dir) || root.Role != "" && registry.ValueProblem("workspaces.*.roles.plan", string(root.Role)) != "" {
		return Altered("its unit's files cannot be read")
	}
	if err := root.CheckAgainst(w.request.Source.Files, workspace); err != nil {
		return Altered(diag.From(err).Message)
	}
	if err := terragrunt.Put(w.request.Root, root.Changes); err != nil {
		return Altered("its unit's files cannot be restored: " + err.Error())
	}
	w.request.Secrets.Add(root.Masked...)
	root.Changes, w.root = tgcode.Changes{}, root
	subject.UseUnit(check.Unit{Root: root, Repository: layout.Paths{Root: w.request.Root}.Code()}, workspace)
	return nil
}
