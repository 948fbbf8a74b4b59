package check

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check/dryrun"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/registry"
)

// Subject is what the checks look at. A run fills it in as it goes.
type Subject struct {
	Registry  *registry.Registry
	Rules     registry.Rules
	Workspace *registry.Workspace
	// Code is rooted at the repository, and implements fs.ReadLinkFS. From OnExport on it is the export, with its downloads.
	Code    fs.FS
	Secrets *change.Redactor
	// Now decides which waivers have ended.
	Now time.Time
	// PullRequest is nil outside one.
	PullRequest PullRequest
	Selection
	// Unit is set for a Terragrunt unit. Workspace and Code are then its root's.
	Unit *Unit
	// LayOut makes a unit's root in a dry run's folder, which holds an export of the commit.
	LayOut dryrun.LayOut

	Session *engine.Session
	// Tokens are for the downloads of a dry run.
	Tokens engine.RegistryTokens
	// Installed is what init left. It is set only for a workspace with a dry run.
	Installed planfile.Artifacts
	Plan      Plan
	// RunsPrograms is set by the guard when it finds a program that change detection cannot see, as in a downloaded module.
	RunsPrograms bool
}

// Selection narrows the checks that run.
type Selection struct {
	// ProtectOnly is for code that has been reviewed.
	ProtectOnly bool
	// Only, if set, are the checks to run.
	Only []Name
	// Asked are checks that give advice even if the registry has them off.
	Asked []Name
	// KeepGoing runs every check, whatever the earlier ones found.
	KeepGoing bool
	// Starting, if set, hears of each check that may take a while.
	Starting func(Name)
}

// Plan is a plan as the checks read it.
type Plan struct {
	JSON []byte
	// Text has its secrets masked.
	Text    string
	Summary change.Summary
}

// PullRequest is the change that a plan is for.
type PullRequest interface {
	// ChangedInputs lists the workspace's files that it changes, and Diff gives their patch.
	ChangedInputs(context.Context) ([]string, error)
	Diff(context.Context) (string, error)
	// Relevant leaves out the warnings about code that it does not touch.
	Relevant(context.Context, diag.List) diag.List
	// DryRun gives its commits, the folder for a dry run and the way to private modules.
	DryRun(context.Context) (dryrun.Options, error)
	// ModelCredentials are those of the pipeline, which the code never holds.
	ModelCredentials() aws.Config
}

func (s *Subject) takes(check Check) bool {
	return (len(s.Only) == 0 || slices.Contains(s.Only, check.Name)) && (check.Protects || !s.ProtectOnly) &&
		(s.Session != nil || !check.NeedsEngine) && (s.PullRequest != nil || !check.NeedsPullRequest)
}
