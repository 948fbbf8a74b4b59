package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

// repository is one that the token can read, so a 404 for something in it means that the thing is missing.
type repository struct {
	*github.Client
	github.Identity
}

func (r repository) place(path string) diag.Place {
	return diag.Place{File: string(r.Repo) + "/" + path}
}

func (c *checker) connect(ctx context.Context, name registry.Repo) (repo repository, err error) {
	if c.GitHubToken == "" {
		return repo, errors.New("there is no GitHub token")
	}
	if repo.Client, err = github.New(c.GitHubURL, c.GitHubToken, name); err == nil {
		repo.Identity, err = repo.Client.Identity(ctx)
	}
	return repo, err
}

func (c *checker) profile(ctx context.Context, name registry.Repo) (repository, github.Profile, error) {
	repo, err := c.connect(ctx, name)
	if err != nil {
		return repo, github.Profile{}, err
	}
	profile, err := repo.Administration().Profile(ctx)
	return repo, profile, err
}

func (c *checker) openRepository(ctx context.Context, name registry.Repo, t *task) (repository, bool) {
	at := diag.Place{File: string(name)}
	repo, err := c.connect(ctx, name)
	if err != nil {
		t.notChecked(at, "this repository", err, fmt.Sprintf("Set GH_TOKEN to a token that may read the contents and the administration of %s.", name))
		return repo, false
	}
	if repo.Repo != name && name != c.Registry.Pipeline.Repo {
		t.add(diag.Errorf(at, "the repository is now called %s, and the roles trust its old name", repo.Repo).
			WithFix("Use the new name in the registry, then apply the output of `rpp iam`."))
	}
	if want := c.Registry.Pipeline.OwnerID; repo.OwnerID != want {
		t.add(diag.Errorf(at, "its owner has the id %d, and pipeline.owner_id is %d", repo.OwnerID, want).
			WithFix("If that owner is your organisation, correct pipeline.owner_id and apply the output of `rpp iam`."))
	}
	if want := c.Registry.Repos[name].ID; want != 0 && repo.ID != want {
		t.add(diag.Errorf(at, "it has the id %d, and the registry pins %d", repo.ID, want).
			WithFix("If it was made again on purpose, correct its id under repos and apply the output of `rpp iam`."))
	}
	return repo, true
}

func (c *checker) teamRepository(ctx context.Context, name registry.Repo, t *task) {
	repo, ok := c.openRepository(ctx, name, t)
	if !ok {
		return
	}
	workspaces := c.Registry.DeclaredIn(name)
	if text, ok := repo.workflow(ctx, repo.DefaultBranch, "Copy the caller workflow that `rpp init` wrote to this path.", t); ok {
		t.add(checkCaller(repo.place(caller.Path), text, repo.DefaultBranch, c.Registry.Pipeline, namesOf(workspaces, appliesAfterMerge))...)
	}
	if slices.ContainsFunc(workspaces, hasEmergencyTeam) {
		repo.issues(ctx, t)
	}
	repo.branch(ctx, repo.DefaultBranch, github.Protection{
		Statuses: []github.Context{github.PlanStatus, github.ApplyStatus}, CodeOwners: true,
	}, t)
	repo.codeOwners(ctx, t)
}

func (c *checker) centralRepository(ctx context.Context, t *task) {
	pipeline := c.Registry.Pipeline
	repo, ok := c.openRepository(ctx, pipeline.Repo, t)
	if !ok {
		return
	}
	if _, profile, err := c.central(); err != nil {
		t.notChecked(pipeline.Source, "how GitHub spells pipeline.repo", err, "Try again.")
	} else {
		t.add(checkSpelling(profile.Spelling, pipeline)...)
	}
	if text, ok := repo.workflow(ctx, pipeline.Ref, initCentral, t); ok {
		t.add(checkCentral(repo.place(caller.Path), text)...)
		t.add(checkCentralNeeds(repo.place(caller.Path), text, c.Registry)...)
	}
	review := github.Protection{Approvals: 1}
	repo.branch(ctx, repo.DefaultBranch, review, t)
	if branch, ok := strings.CutPrefix(pipeline.Ref, "refs/heads/"); ok && branch != repo.DefaultBranch {
		repo.branch(ctx, branch, review, t)
	} else if strings.HasPrefix(pipeline.Ref, "refs/tags/") {
		t.add(diag.Warningf(pipeline.Source, "whoever can move %s controls every role, and doctor reads no rules for tags", pipeline.Ref).
			WithFix("Make sure that a tag ruleset of %s restricts its updates and deletion.", pipeline.Repo))
	}
}

// checkSpelling matters because a token names the workflow as GitHub spells it, and IAM compares that with case.
func checkSpelling(actual string, pipeline *registry.Pipeline) diag.List {
	const fix = "Set pipeline.repo to %s, run `rpp init .`, and apply the output of `rpp iam`."
	switch spelled := pipeline.RepoAsSpelled(); {
	case actual == spelled:
		return nil
	case strings.EqualFold(actual, spelled):
		return diag.List{diag.Errorf(pipeline.Source, "pipeline.repo is %s, and GitHub spells it %s. The trust that `rpp iam` writes compares case, and would let no job in", spelled, actual).
			WithFix(fix, actual)}
	default:
		return diag.List{diag.Errorf(pipeline.Source, "the repository %s is now called %s, and the roles trust its old name", spelled, actual).
			WithFix(fix+" Change each caller too: GitHub does not redirect a `uses`.", actual)}
	}
}

func (r repository) workflow(ctx context.Context, ref, fix string, t *task) (string, bool) {
	text, err := r.File(ctx, caller.Path, ref)
	if errors.Is(err, github.ErrNoFile) {
		t.add(diag.Errorf(r.place(caller.Path), "there is no such file at %s", ref).WithFix("%s", fix))
	} else if err != nil {
		t.notChecked(r.place(caller.Path), "the workflow", err, "Use a token that may read the repository's contents.")
	}
	return text, err == nil
}

// branch needs only one kind of rule to be readable, if that kind asks for enough: the other can only add to it.
func (r repository) branch(ctx context.Context, branch string, want github.Protection, t *task) {
	at := diag.Place{File: string(r.Repo)}
	rulesets, rulesetErr := r.RulesetProtection(ctx, branch)
	classic, classicErr := r.ClassicProtection(ctx, branch)
	has := rulesets.With(classic)
	var lacks []string
	for _, status := range want.Statuses {
		if !has.Requires(status) {
			lacks = append(lacks, "the status "+string(status))
		}
	}
	if want.CodeOwners && !has.CodeOwners {
		lacks = append(lacks, "a code owner's review")
	}
	if has.Approvals < want.Approvals {
		lacks = append(lacks, "an approving review")
	}
	list := strings.Join(lacks, " and ")
	switch err := errors.Join(rulesetErr, classicErr); {
	case lacks != nil && err != nil:
		t.notChecked(at, "whether "+branch+" requires "+list, err, "Use a token that may read the repository's administration.")
	case lacks != nil:
		t.add(diag.Errorf(at, "a merge into %s does not require %s", branch, list).
			WithFix("Require %s in an active ruleset for %s, under Settings > Rules.", list, branch))
	case !has.FreshReviews && err == nil:
		t.add(diag.Warningf(at, "an approval for %s still counts after a later push", branch).
			WithFix("Dismiss stale approvals, or require approval of the most recent push."))
	}
}

// codeOwners matters because GitHub asks for no code owner's review of a file that has no owner.
func (r repository) codeOwners(ctx context.Context, t *task) {
	at := r.place(".github/CODEOWNERS")
	problems, err := r.OwnersProblems(ctx, r.DefaultBranch)
	if errors.Is(err, github.ErrNoFile) {
		t.add(diag.Errorf(at, "there is no CODEOWNERS file, so no merge needs a code owner's review").
			WithFix("Add one that gives an owner to each workspace's folder, its modules and .github/."))
	} else if err != nil {
		t.notChecked(at, "the code owners", err, "Use a token that may read the repository's contents.")
	}
	for _, problem := range problems {
		at := r.place(problem.File)
		at.Line = problem.Line
		t.add(diag.Errorf(at, "GitHub rejects this line: %s", problem.Kind).
			WithFix("Correct it. Each owner is a @login or an @organisation/team with write access."))
	}
}
