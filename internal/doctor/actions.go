package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/audit"
	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	readContents       = "Set GH_TOKEN to a token that may read the repository's contents."
	readAdministration = "Set GH_TOKEN to a token that may read the repository's administration."
	actionsSettings    = "Settings > Actions > General"
)

// centralActions checks that the central repository holds what a run needs, and lets the others call it.
func (c *checker) centralActions(ctx context.Context, t *task) {
	pipeline := c.Registry.Pipeline
	at := diag.Place{File: string(pipeline.Repo)}
	repo, profile, err := c.central()
	if err != nil {
		t.notChecked(at, "its settings for Actions", err, readAdministration)
		return
	}
	uses := c.uses()
	t.add(uses.problems...)
	for _, u := range uses.called {
		t.add(checkRef(u, pipeline)...)
	}
	repo.actionRules(ctx, profile, uses.own, pipeline, t)
	if on, err := c.server(); err != nil {
		t.notChecked(at, "whether its server has `$/`", err, tryServer)
	} else {
		t.add(checkOwnCommit(on, slices.Concat(uses.called, uses.own), pipeline)...)
	}
	if profile.Visibility == github.Public || !slices.ContainsFunc(c.teamRepos, func(name registry.Repo) bool { return name != pipeline.Repo }) {
		return
	}
	if shared, err := repo.Administration().SharedWithOthers(ctx); err != nil {
		t.notChecked(at, "whether other repositories may call its workflows", err, readAdministration)
	} else if !shared {
		t.add(diag.Errorf(at, "no other repository may call its workflows").
			WithFix("Under %s > Access, make it accessible from the repositories of %s.", actionsSettings, pipeline.Repo.Owner()))
	}
}

// teamActions checks that a team's repository may start the pipeline.
func (c *checker) teamActions(ctx context.Context, name registry.Repo, t *task) {
	pipeline, at := c.Registry.Pipeline, diag.Place{File: string(name)}
	repo, profile, err := c.profile(ctx, name)
	if err != nil {
		t.notChecked(at, "its settings for Actions", err, readAdministration)
		return
	}
	// The check of repositories reports a caller that is missing or damaged.
	text, err := repo.File(ctx, caller.Path, repo.DefaultBranch)
	if err != nil && !errors.Is(err, github.ErrNoFile) {
		t.notChecked(repo.place(caller.Path), "what it uses", err, readContents)
	}
	own, _ := usesIn(repo.place(caller.Path), text)
	repo.actionRules(ctx, profile, slices.Concat(own, c.uses().called), pipeline, t)
	c.uses().incomplete(at, t)
	if _, central, err := c.central(); err == nil {
		t.add(checkVisibility(at, profile.Visibility, central)...)
	}
}

// checkVisibility holds GitHub's rule that a repository calls only one that is at least as widely seen.
func checkVisibility(at diag.Place, own github.Visibility, central github.Profile) diag.List {
	order := []github.Visibility{github.Private, github.Internal, github.Public}
	if slices.Index(order, own) <= slices.Index(order, central.Visibility) {
		return nil
	}
	return diag.List{diag.Errorf(at, "it is %s, so GitHub will not let it call %s, which is %s", own, central.Spelling, central.Visibility).
		WithFix("Make this repository %s, or make %s %s, which shows its registry to more people.", central.Visibility, central.Spelling, own)}
}

func (r repository) actionRules(ctx context.Context, profile github.Profile, uses []use, pipeline *registry.Pipeline, t *task) {
	at := diag.Place{File: string(r.Repo)}
	if profile.Archived {
		t.add(diag.Errorf(at, "it is archived, so it runs no workflow").WithFix("Unarchive it, or take it out of the registry."))
	}
	if rules, err := r.Administration().RepositoryRules(ctx); err != nil {
		t.notChecked(at, "its rules on actions", err, readAdministration)
	} else {
		t.add(checkActionRules(at, rules, uses, pipeline)...)
	}
}

// organisation is a check of its own because its settings need a token that few people have.
func (c *checker) organisation(ctx context.Context, t *task) {
	pipeline := c.Registry.Pipeline
	at := diag.Place{File: "organisation " + pipeline.Repo.Owner()}
	repo, profile, err := c.central()
	var rules github.ActionRules
	if err == nil && !profile.InOrganisation {
		return
	} else if err == nil {
		rules, err = repo.Administration().OrganisationRules(ctx)
	}
	if err != nil {
		t.notChecked(at, "its rules on actions", err, "Set GH_TOKEN to a token that may read the organisation's administration "+
			"(the scope admin:org), or have an owner run `rpp doctor --only organisation`.")
		return
	}
	var off []string
	for _, name := range append([]registry.Repo{pipeline.Repo}, c.teamRepos...) {
		if rules.OnlyIn != nil && !rules.OnlyIn[name] && !slices.Contains(off, string(name)) {
			off = append(off, string(name))
		}
	}
	if off != nil {
		t.add(diag.Errorf(at, "it lets only selected repositories run workflows, and not %s", firstFew(off)).
			WithFix("Select them under its %s > Policies.", actionsSettings))
	}
	uses := c.uses()
	t.add(checkActionRules(at, rules, slices.Concat(uses.called, uses.own), pipeline)...)
	uses.incomplete(at, t)
}

// checkActionRules holds what workflows use against the rules of a repository or an organisation.
func checkActionRules(at diag.Place, rules github.ActionRules, uses []use, pipeline *registry.Pipeline) (found diag.List) {
	if rules.Off {
		return diag.List{diag.Errorf(at, "GitHub Actions is turned off").WithFix("Turn it on, under its %s.", actionsSettings)}
	}
	var refused, doubtful, byName, unpinned []use
	for _, u := range uses {
		repo, _, ref := u.Target()
		if repo == "" {
			continue
		}
		if allowed, sure := allows(rules, u, pipeline.Repo.Owner()); !sure {
			doubtful = append(doubtful, u)
		} else if !allowed {
			refused = append(refused, u)
		}
		// A reusable workflow need not be pinned.
		switch {
		case !rules.PinnedOnly || u.Job != "" || commitID.MatchString(ref):
		case repo == pipeline.Repo:
			byName = append(byName, u)
		default:
			unpinned = append(unpinned, u)
		}
	}
	const allow = "Under its " + actionsSettings + ", allow select actions and list these. Remove any pattern with ! that blocks them."
	if refused != nil {
		found = append(found, diag.Errorf(at, "its rules on actions do not allow what is below").WithFix(allow).WithSnippet(listed(refused)))
	}
	if doubtful != nil {
		found = append(found, unread(at, "whether its rules allow what is below", errors.New("GitHub's API does not say which creators are verified"), allow).
			WithSnippet(listed(doubtful)))
	}
	const unpin = "or stop requiring pinned actions under its " + actionsSettings + "."
	if unpinned != nil {
		found = append(found, diag.Errorf(at, "it requires actions pinned to a commit, and what is below is not").
			WithFix("Write each one's full commit SHA after the @, "+unpin).WithSnippet(listed(unpinned)))
	}
	const useOwnCommit = "Leave out pipeline.actions, run `rpp init .` and merge, so that the workflows use `$/`; " + unpin
	if byName != nil {
		found = append(found, diag.Errorf(at, "it requires actions pinned to a commit, and the central workflows call theirs by name").
			WithFix(useOwnCommit).WithSnippet(listed(byName)))
	} else if rules.PinnedOnly && pipeline.Actions == registry.ActionsByName {
		found = append(found, diag.Errorf(at, "it requires actions pinned to a commit, and pipeline.actions is %s", pipeline.Actions).WithFix(useOwnCommit))
	}
	return found
}

// allows reads the rules as GitHub documents them: the owner's own are allowed, and a pattern with ! overrides all else.
func allows(rules github.ActionRules, u use, owner string) (allowed, sure bool) {
	repo, _, _ := u.Target()
	allowed = rules.Allowed == github.AllActions || repo.Owner() == owner
	byGitHub := repo.Owner() == "actions" || repo.Owner() == "github"
	for text := range strings.SplitSeq(strings.ToLower(strings.Join(rules.Patterns, ",")), ",") {
		text, blocks := strings.CutPrefix(strings.TrimSpace(text), "!")
		if wildcards(text).covers(exactly(strings.ToLower(u.Text))) {
			if blocks {
				return false, true
			}
			allowed = true
		}
	}
	allowed = allowed || byGitHub && rules.GitHubOwned
	return allowed, allowed || byGitHub || !rules.Verified
}

// listed gives each thing that is used once, with its first place.
func listed(uses []use) string {
	var text strings.Builder
	seen := map[string]bool{}
	for _, u := range uses {
		if !seen[u.Text] {
			seen[u.Text] = true
			text.WriteString(audit.Printable(u.Text+" ("+u.at.String()+")") + "\n")
		}
	}
	return text.String()
}
