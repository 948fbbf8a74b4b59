package run

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/engine/terragrunt"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/sensitive"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// unitRun turns one export of a Terragrunt unit into a plain root. The checks come before each step that acts on the unit.
type unitRun struct {
	request Request
	// commit is the files that were exported, into the Root of options.
	commit  fs.FS
	options engine.Options
	program release.Terragrunt
	access  *keptAccess
	// withoutSecrets gives the unit placeholders, for a dry run.
	withoutSecrets bool

	session      *terragrunt.Session
	secretValues []string
	// unit is as far as it is known by now, and root is set at the end.
	unit *tgcode.Unit
	root *tgcode.Root
}

// layOut gives FailedChecks if the unit is at fault.
func (u *unitRun) layOut(ctx context.Context) (err error) {
	if u.session, err = terragrunt.Open(u.program, u.options); err != nil {
		return err
	}
	// A value may depend on where the repository lies, so the guard reads the unit again with the real path.
	read := tgcode.Read(u.commit, u.request.Workspace, u.session.Top())
	estimate, err := u.protect(ctx, read, u.commit)
	if err != nil {
		return err
	}
	if (estimate.Sketched || estimate.UnknownCode || !read.Source().Known) && !read.NeedsSession {
		// If this fails, it may be for want of credentials, and the next step says so if it is not.
		if preview, failed := u.session.Preview(ctx, read); failed == nil {
			if _, err := u.protect(ctx, preview, u.session.Code()); err != nil {
				return err
			}
		}
	}
	outputs, masked, err := u.connect(ctx, read)
	if err != nil {
		return err
	}
	u.request.say("Reading the unit with Terragrunt")
	if u.unit, err = u.session.Render(ctx, read, outputs); err != nil {
		return u.atFault(err)
	}
	if err := u.checkSettings(); err != nil {
		return u.atFault(err)
	}
	if err := u.build(ctx); err != nil {
		return err
	}
	// The apply gets none of the plan's secrets, and must still mask those that went into the root.
	u.root.Masked = slices.Concat(masked, slices.DeleteFunc(u.secretValues, func(value string) bool { return !u.root.Holds(value) }))
	return nil
}

// protect runs the checks that make a unit safe to go on with. The run reports their warnings once it has the root.
func (u *unitRun) protect(ctx context.Context, unit *tgcode.Unit, repository fs.FS) (*tgcode.Root, error) {
	root, subject := tgcode.Lay(repository, unit), u.request.subject()
	subject.ProtectOnly, subject.PullRequest = true, nil
	subject.UseUnit(check.Unit{Unit: unit, Root: root, Repository: repository}, u.request.Workspace)
	err := mustPass(ctx, subject, check.OnCode)
	if failed, is := errors.AsType[FailedChecks](err); is {
		err = FailedChecks{slices.DeleteFunc(failed.Findings, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })}
	}
	return root, err
}

// build downloads the module, lays the unit over it, and runs the hooks that come before a plan.
func (u *unitRun) build(ctx context.Context) (err error) {
	code, workspace := u.session.Code(), u.request.Workspace
	if source := u.unit.Source(); source.Package != "" || len(u.unit.Hooks()) > 0 {
		if _, err := u.protect(ctx, u.unit, code); err != nil {
			return err
		}
		if source.Package != "" {
			u.request.say("Downloading the unit's source")
			if err := u.session.Download(ctx, source, u.access.DownloadModules); err != nil {
				return err
			}
		}
	}
	if err := u.runHooks(ctx, tgcode.BeforeCopy, workspace.Dir, nil); err != nil {
		return err
	}
	if u.root, err = u.protect(ctx, u.unit, code); err != nil {
		return err
	}
	if err := terragrunt.Put(u.options.Root, u.root.Changes); err != nil {
		return err
	}
	u.request.Secrets.Add(sensitive.InVariables(code, u.root.Workspace(workspace))...)
	if err := u.runHooks(ctx, tgcode.BeforeInit, u.root.Dir, u.root.Env); err != nil {
		return err
	}
	u.root.KeepDeclared(code, workspace)
	if err := u.removeSecretFiles(); err != nil {
		return err
	}
	u.root.Changes, err = u.session.Changes()
	return u.atFault(err)
}

func (u *unitRun) runHooks(ctx context.Context, when tgcode.Moment, dir string, inputs map[string]string) error {
	for _, hook := range u.unit.Hooks() {
		if hook.When != when {
			continue
		}
		u.request.say("Running " + hook.What)
		printed, err := u.session.RunHook(ctx, hook, dir, inputs)
		if err != nil {
			return u.atFault(err)
		} else if printed != "" {
			u.request.say(u.shown(printed))
		}
	}
	return nil
}

// maxShown bounds what Terragrunt or a hook has printed.
const maxShown = 4000

func (u *unitRun) shown(text string) string {
	return plaintext.Ends(maskErrors(u.request.Secrets, text), maxShown)
}

// atFault makes a finding of an error that has a place.
func (u *unitRun) atFault(err error) error {
	finding, located := errors.AsType[diag.Diagnostic](err)
	if !located || finding.File == "" {
		return err
	}
	finding.Check, finding.Message, finding.Snippet = tgcode.Name, u.shown(finding.Message), u.shown(finding.Snippet)
	return FailedChecks{diag.List{finding}}
}

// checkSettings holds the run to the settings that only a real run of Terragrunt would enforce.
func (u *unitRun) checkSettings() error {
	const askAgain = "Remove that in a pull request of its own, and then ask again."
	if protected := u.unit.Setting("prevent_destroy"); protected.Text == "true" && u.request.Mode.Destroy {
		return diag.Errorf(tfcode.Place(protected.At), "the unit has prevent_destroy").WithFix(askAgain)
	}
	if u.request.Mode.Destroy && u.unit.Excludes("destroy") {
		return diag.Errorf(tfcode.Place(u.unit.Setting("exclude").At), "the unit excludes itself from destroy").WithFix(askAgain)
	}
	// A build of Terragrunt that does not tell its version is held to no constraint, by Terragrunt either.
	if u.program.Version != nil {
		return meets(u.unit.Setting("terragrunt_version_constraint"), "Terragrunt", u.program.Version.String(), "terragrunt_version")
	}
	return nil
}

func meets(constraint tgcode.Setting, program, found, field string) error {
	if constraint.Text == "" || release.Fits(constraint.Text, found) {
		return nil
	}
	return diag.Errorf(tfcode.Place(constraint.At), "the unit asks for %s %.100q, and the run has %s", program, constraint.Text, found).
		WithFix("Change the constraint, or have %s set in the registry.", field)
}
