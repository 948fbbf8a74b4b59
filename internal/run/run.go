// Package run takes one workspace from its code to a plan, or from a stored plan to its apply.
//
// The types carry the order. Only Inspect gives an Inspected, and only that can plan; only Restore gives a Restored,
// and only that can apply. So no caller can skip a check. The package knows nothing of GitHub or the records.
package run

import (
	"context"
	"io/fs"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
)

// Request says what to run, and where.
type Request struct {
	Registry  *registry.Registry
	Rules     registry.Rules
	Workspace *registry.Workspace
	Source    Source
	// Root is a folder to make and remove. A plan can hold its path, so the apply needs the same one.
	Root string
	// EngineCache keeps downloaded engines.
	EngineCache string
	// RegistryToken reads the token of one of the workspace's private registries. Only the downloads get it.
	RegistryToken func(ctx context.Context, host string) (string, error)
	// Secrets learns each sensitive value that the run meets.
	Secrets *change.Redactor
	// Now decides which waivers have ended.
	Now time.Time
	// PullRequest is nil outside one.
	PullRequest check.PullRequest
	// Mode makes the plan a replacement or a destroy.
	Mode change.Mode
	// ProtectOnly leaves out the checks that judge a change, and keeps those that make code safe to run.
	ProtectOnly bool
	// Progress, if set, hears of each step as it begins.
	Progress func(step string)
}

// Source is a commit or a working tree.
type Source struct {
	// Files is rooted at the repository, and implements fs.ReadLinkFS.
	Files fs.FS
	// Export writes the files into a new folder.
	Export func(ctx context.Context, dir string) error
	// Submodules are the git submodules whose files are missing.
	Submodules []string
}

// Access is what a run may reach. A run asks for none of it until the code has passed its OnCode checks.
type Access interface {
	// Session gives the credentials that the engine acts with.
	Session(context.Context) (*role.Session, error)
	// SetProfiles gives the engine the AWS profiles that the code names.
	SetProfiles(context.Context, *engine.Session) error
	// DownloadModules may fetch private modules ahead of init.
	DownloadModules(context.Context, engine.ModuleGetter) error
	// Secrets gives the registry's secrets by environment variable, masked already.
	Secrets(context.Context, *role.Session) (map[string]string, error)
}

func (r Request) subject() *check.Subject {
	return &check.Subject{
		Registry: r.Registry, Rules: r.Rules, Workspace: r.Workspace, Code: r.Source.Files, Secrets: r.Secrets, Now: r.Now,
		PullRequest: r.PullRequest,
		Selection:   check.Selection{ProtectOnly: r.ProtectOnly, Starting: func(name check.Name) { r.say("Running the check " + string(name)) }},
	}
}

func (r Request) say(step string) {
	if r.Progress != nil {
		r.Progress(step)
	}
}

func (r Request) mirror() registry.Mirror {
	if r.Registry.Pipeline == nil {
		return registry.Mirror{}
	}
	return r.Registry.Pipeline.Mirror
}
