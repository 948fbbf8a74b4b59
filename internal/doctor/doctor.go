package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/awsclient"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// Check names one kind of thing that is looked at.
type Check string

// The checks.
const (
	Published    Check = "registry"
	Trust        Check = "trust"
	Buckets      Check = "buckets"
	PlanRoles    Check = "plan-roles"
	Repositories Check = "repositories"
	Emergency    Check = "emergency"
	Auditor      Check = "auditor"
	RolePolicies Check = "role-policies"
	Actions      Check = "actions"
	Organisation Check = "organisation"
	Issuer       Check = "issuer"
	Release      Check = "release"
)

// Checks lists them in the report's order.
var Checks = []Check{Published, Trust, Buckets, PlanRoles, Repositories, Emergency, Auditor, RolePolicies, Actions, Organisation, Issuer, Release}

// NotChecked is the rule of a finding that says what could not be read.
const NotChecked = "not-checked"

// SelfTest is the command, in a team's repository, that checks what only a real run can show.
const SelfTest = "gh workflow run rpp.yml -f self-test=true"

// parallel is low because IAM throttles each account, and GitHub each token.
const parallel = 8

// Options say what to compare, and how to reach it.
type Options struct {
	// Registry must have a pipeline section.
	Registry               *registry.Registry
	Rules                  registry.Rules
	Access                 Access
	GitHubURL, GitHubToken string
	// Only limits the run to these checks, unless it is empty.
	Only []Check
}

// Tally counts the things that one check looked at. One with a fault and an unread part counts as faulty.
type Tally struct {
	Check      Check `json:"check"`
	Sound      int   `json:"sound"`
	Faulty     int   `json:"faulty"`
	NotChecked int   `json:"not_checked"`
}

// Report has an error for each fault, and for what could not be checked, but for the auditor's policy and an issuer's slug.
type Report struct {
	Checks      []Tally   `json:"checks"`
	Diagnostics diag.List `json:"diagnostics"`
}

// ForReading gives the findings, with one line in place of all those that come of having no AWS credentials.
func (r Report) ForReading() diag.List {
	rest := slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d diag.Diagnostic) bool {
		return d.Rule == NotChecked && strings.Contains(d.Message, awsclient.ErrNoCredentials.Error())
	})
	if len(rest) == len(r.Diagnostics) {
		return rest
	}
	return slices.Insert(rest, 0, diag.From(awsclient.ErrNoCredentials))
}

type checker struct {
	Options
	accounts  *accounts
	teamRepos []registry.Repo
	// These are read once, for every check that needs them.
	central func() (repository, github.Profile, error)
	server  func() (server, error)
	uses    func() centralUses
}

func newChecker(ctx context.Context, options Options) *checker {
	c := &checker{Options: options, accounts: newAccounts(ctx, options.Registry.Pipeline, options.Access)}
	for _, ws := range c.Registry.Declared() {
		c.teamRepos = append(c.teamRepos, ws.Repo)
	}
	slices.Sort(c.teamRepos)
	c.teamRepos = slices.Compact(c.teamRepos)
	var profile github.Profile
	open := sync.OnceValues(func() (repo repository, err error) {
		repo, profile, err = c.profile(ctx, c.Registry.Pipeline.Repo)
		return repo, err
	})
	c.central = func() (repository, github.Profile, error) {
		repo, err := open()
		return repo, profile, err
	}
	c.server = sync.OnceValues(func() (server, error) { return c.readServer(ctx) })
	c.uses = sync.OnceValue(func() centralUses { return c.readCentralUses(ctx) })
	return c
}

// task is one check of one role, bucket or repository.
type task struct {
	check Check
	run   func(context.Context, *task)
	found diag.List
}

// Run makes the checks.
func Run(ctx context.Context, options Options) (Report, error) {
	design, problems := iam.Design(options.Registry)
	if problems.HasErrors() {
		return Report{Checks: []Tally{}, Diagnostics: problems}, nil
	}
	expected, err := expectedOf(options.Registry, design)
	if err != nil {
		return Report{}, err
	}
	tasks := newChecker(ctx, options).tasks(expected)
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, t := range tasks {
		group.Go(func() error {
			t.run(ctx, t)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	return report(tasks), nil
}

func (c *checker) tasks(n expected) []*task {
	var tasks []*task
	add := func(check Check, run func(context.Context, *task)) {
		if len(c.Only) == 0 || slices.Contains(c.Only, check) {
			tasks = append(tasks, &task{check: check, run: run})
		}
	}
	add(Published, c.published)
	add(Trust, func(ctx context.Context, t *task) { c.provider(ctx, n.provider, t) })
	for _, role := range n.roles {
		add(Trust, func(ctx context.Context, t *task) { c.trust(ctx, role, t) })
	}
	for _, bucket := range n.buckets {
		add(Buckets, func(ctx context.Context, t *task) { c.bucket(ctx, bucket, t) })
	}
	readers := planRoles(c.Registry)
	for _, role := range slices.Sorted(maps.Keys(readers)) {
		add(PlanRoles, func(ctx context.Context, t *task) { c.planRole(ctx, role, readers[role], n.ownKeys, t) })
	}
	add(Repositories, c.centralRepository)
	for _, repo := range c.teamRepos {
		add(Repositories, func(ctx context.Context, t *task) { c.teamRepository(ctx, repo, t) })
	}
	for _, team := range emergencyTeams(c.Registry) {
		add(Emergency, func(ctx context.Context, t *task) { c.emergencyTeam(ctx, c.Registry.Teams[team], t) })
	}
	add(Auditor, func(ctx context.Context, t *task) { c.auditor(ctx, n.auditor, t) })
	for _, role := range n.roles {
		if !role.shared {
			add(RolePolicies, func(ctx context.Context, t *task) { c.grants(ctx, role, t) })
		}
	}
	add(Actions, c.centralActions)
	for _, repo := range c.teamRepos {
		add(Actions, func(ctx context.Context, t *task) { c.teamActions(ctx, repo, t) })
	}
	add(Organisation, c.organisation)
	add(Issuer, c.issuer)
	add(Release, c.release)
	add(Release, c.settings)
	return tasks
}

// report takes tasks that are grouped by check.
func report(tasks []*task) Report {
	var r Report
	for _, t := range tasks {
		if len(r.Checks) == 0 || r.Checks[len(r.Checks)-1].Check != t.check {
			r.Checks = append(r.Checks, Tally{Check: t.check})
		}
		switch tally := &r.Checks[len(r.Checks)-1]; {
		case slices.ContainsFunc(t.found, func(d diag.Diagnostic) bool { return d.Severity == diag.Error && d.Rule != NotChecked }):
			tally.Faulty++
		case slices.ContainsFunc(t.found, func(d diag.Diagnostic) bool { return d.Rule == NotChecked }):
			tally.NotChecked++
		default:
			tally.Sound++
		}
		r.Diagnostics = append(r.Diagnostics, t.found...)
	}
	r.Diagnostics = r.Diagnostics.Sorted()
	return r
}

// add keeps control characters in what AWS and GitHub hold away from the terminal.
func (t *task) add(found ...diag.Diagnostic) {
	for _, d := range found {
		d.Check = string(t.check)
		d.File, d.Message = audit.Printable(d.File), audit.Printable(strings.ReplaceAll(d.Message, "\n", "; "))
		d.Fix = audit.Printable(d.Fix)
		t.found = append(t.found, d)
	}
}

func (t *task) notChecked(at diag.Place, what string, cause error, fix string) {
	t.add(unread(at, what, cause, fix))
}

// unread is the finding for what could not be checked.
func unread(at diag.Place, what string, cause error, fix string) diag.Diagnostic {
	d := diag.Errorf(at, "could not check %s: %s", what, reason(cause)).WithFix("%s", fix)
	d.Rule = NotChecked
	return d
}

// reason leaves out the SDK's text about its retries.
func reason(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Sprintf("AWS answered %s (%s)", answer.ErrorCode(), answer.ErrorMessage())
	}
	return err.Error()
}

func hasCode(err error, code string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && answer.ErrorCode() == code
}

// namesOf names the workspaces that have a setting.
func namesOf(workspaces []*registry.Workspace, has func(*registry.Workspace) bool) (names []string) {
	for _, workspace := range workspaces {
		if has(workspace) {
			names = append(names, string(workspace.Name))
		}
	}
	return names
}

func appliesAfterMerge(w *registry.Workspace) bool { return w.Apply == registry.AfterMerge }

// firstFew names the first few of a long list.
func firstFew(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
