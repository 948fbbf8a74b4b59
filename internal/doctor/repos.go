package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

// repository is one that GitHub has shown, so that a 404 below it means what it says.
type repository struct {
	*github.Client
	github.Identity
}

func (r repository) place(path string) diag.Place {
	return diag.Place{File: string(r.Repo) + "/" + path}
}

func (e *exam) openRepository(ctx context.Context, name registry.Repo, v *visit) (repository, bool) {
	const fix = "Set GH_TOKEN to a token that may read the contents and the administration of %s."
	at := diag.Place{File: string(name)}
	if e.GitHubToken == "" {
		v.skip(at, "this repository", errors.New("there is no GitHub token"), fmt.Sprintf(fix, name))
		return repository{}, false
	}
	client, err := github.New(e.GitHubURL, e.GitHubToken, name)
	repo := repository{Client: client}
	if err == nil {
		repo.Identity, err = client.Identity(ctx)
	}
	if err != nil {
		v.skip(at, "this repository", err, fmt.Sprintf(fix, name))
		return repo, false
	}
	if repo.Repo != name {
		v.add(diag.Errorf(at, "the repository is now called %s, and the roles trust its old name", repo.Repo).
			WithFix("Use the new name in the registry, then apply the output of `rpp iam`."))
	}
	if want := e.Registry.Pipeline.OwnerID; repo.OwnerID != want {
		v.add(diag.Errorf(at, "its owner has the id %d, and pipeline.owner_id is %d", repo.OwnerID, want).
			WithFix("If that owner is your organisation, correct pipeline.owner_id and apply the output of `rpp iam`."))
	}
	if want := e.Registry.Repos[name].ID; want != 0 && repo.ID != want {
		v.add(diag.Errorf(at, "it has the id %d, and the registry pins %d", repo.ID, want).
			WithFix("If it was made again on purpose, correct its id under repos and apply the output of `rpp iam`."))
	}
	return repo, true
}

func (e *exam) teamRepository(ctx context.Context, name registry.Repo, v *visit) {
	repo, ok := e.openRepository(ctx, name, v)
	if !ok {
		return
	}
	if text, ok := repo.workflow(ctx, repo.DefaultBranch, "Copy the caller workflow that `rpp init` wrote to this path.", v); ok {
		v.add(judgeCaller(repo.place(callerPath), text, e.Registry.Pipeline)...)
	}
	repo.branch(ctx, repo.DefaultBranch, github.Protection{
		Statuses: []github.Context{github.PlanStatus, github.ApplyStatus}, CodeOwners: true,
	}, v)
	repo.codeOwners(ctx, v)
}

func (e *exam) centralRepository(ctx context.Context, v *visit) {
	pipeline := e.Registry.Pipeline
	repo, ok := e.openRepository(ctx, pipeline.Repo, v)
	if !ok {
		return
	}
	repo.workflow(ctx, pipeline.Ref, "Run `rpp init` in the central repository, and push what it writes.", v)
	review := github.Protection{Approvals: 1}
	repo.branch(ctx, repo.DefaultBranch, review, v)
	if branch, ok := strings.CutPrefix(pipeline.Ref, "refs/heads/"); ok && branch != repo.DefaultBranch {
		repo.branch(ctx, branch, review, v)
	} else if strings.HasPrefix(pipeline.Ref, "refs/tags/") {
		v.add(diag.Warningf(pipeline.Source, "whoever can move %s controls every role, and doctor reads no rules for tags", pipeline.Ref).
			WithFix("Make sure that a tag ruleset of %s restricts its updates and deletion.", pipeline.Repo))
	}
}

func (r repository) workflow(ctx context.Context, ref, fix string, v *visit) (string, bool) {
	text, err := r.File(ctx, callerPath, ref)
	if errors.Is(err, github.ErrNoFile) {
		v.add(diag.Errorf(r.place(callerPath), "there is no such file at %s", ref).WithFix("%s", fix))
	} else if err != nil {
		v.skip(r.place(callerPath), "the workflow", err, "Use a token that may read the repository's contents.")
	}
	return text, err == nil
}

// branch needs only one kind of rule to be readable, if that kind asks for enough: the other can only add to it.
func (r repository) branch(ctx context.Context, branch string, want github.Protection, v *visit) {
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
		v.skip(at, "whether "+branch+" requires "+list, err, "Use a token that may read the repository's administration.")
	case lacks != nil:
		v.add(diag.Errorf(at, "a merge into %s does not require %s", branch, list).
			WithFix("Require %s in an active ruleset for %s, under Settings > Rules.", list, branch))
	case !has.FreshReviews && err == nil:
		v.add(diag.Warningf(at, "an approval for %s still counts after a later push", branch).
			WithFix("Dismiss stale approvals, or require approval of the most recent push."))
	}
}

// codeOwners matters because GitHub asks for no code owner's review of a file that has no owner.
func (r repository) codeOwners(ctx context.Context, v *visit) {
	at := r.place(".github/CODEOWNERS")
	problems, err := r.OwnersProblems(ctx, r.DefaultBranch)
	if errors.Is(err, github.ErrNoFile) {
		v.add(diag.Errorf(at, "there is no CODEOWNERS file, so no merge needs a code owner's review").
			WithFix("Add one that gives an owner to each workspace's folder, its modules and .github/."))
	} else if err != nil {
		v.skip(at, "the code owners", err, "Use a token that may read the repository's contents.")
	}
	for _, problem := range problems {
		at := r.place(problem.File)
		at.Line = problem.Line
		v.add(diag.Errorf(at, "GitHub rejects this line: %s", problem.Kind).
			WithFix("Correct it. Each owner is a @login or an @organisation/team with write access."))
	}
}
