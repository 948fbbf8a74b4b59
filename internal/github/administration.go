package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	api "github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/registry"
)

// Administration reads the settings that decide whether a repository's workflows can start. No job needs them.
type Administration struct{ client *Client }

// Administration reads with the client's token.
func (c *Client) Administration() Administration { return Administration{c} }

// Visibility says who can see a repository.
type Visibility string

// The visibilities.
const (
	Public   Visibility = "public"
	Internal Visibility = "internal"
	Private  Visibility = "private"
)

// Profile is how GitHub presents a repository.
type Profile struct {
	// Spelling is OWNER/NAME with GitHub's case, and Host is that of the repository's web page.
	Spelling, Host           string
	Visibility               Visibility
	InOrganisation, Archived bool
}

// Profile reads the repository itself.
func (a Administration) Profile(ctx context.Context) (Profile, error) {
	const what = "read the repository"
	repo, _, err := a.client.api.Repositories.Get(ctx, a.client.owner, a.client.name)
	if err != nil {
		return Profile{}, failed(what, err)
	}
	page, err := url.Parse(repo.GetHTMLURL())
	if err != nil || page.Host == "" || repo.GetVisibility() == "" {
		return Profile{}, incomplete(what)
	}
	return Profile{
		Spelling: repo.GetFullName(), Host: page.Host, Visibility: Visibility(repo.GetVisibility()),
		InOrganisation: repo.GetOwner().GetType() == "Organization", Archived: repo.GetArchived(),
	}, nil
}

// ServerVersion is that of a GitHub Enterprise Server, and empty for github.com and GHE.com.
func (a Administration) ServerVersion(ctx context.Context) (string, error) {
	var meta struct {
		Version string `json:"installed_version"`
	}
	request, err := a.client.api.NewRequest(ctx, http.MethodGet, "meta", nil)
	if err == nil {
		_, err = a.client.api.Do(request, &meta)
	}
	if err != nil {
		return "", failed("describe the server", err)
	}
	return meta.Version, nil
}

// SharedWithOthers says whether the owner's other repositories may call this one's workflows and actions. GitHub
// refuses the question for a public repository.
func (a Administration) SharedWithOthers(ctx context.Context) (bool, error) {
	const what = "read who may call the repository's workflows"
	access, _, err := a.client.api.Repositories.GetActionsAccessLevel(ctx, a.client.owner, a.client.name)
	if err != nil {
		return false, failed(what, err)
	} else if access.GetAccessLevel() == "" {
		return false, incomplete(what)
	}
	return access.AccessLevel != "none", nil
}

// AllowedActions says whose actions and reusable workflows may run.
type AllowedActions string

// The choices.
const (
	AllActions      AllowedActions = "all"
	OwnersActions   AllowedActions = "local_only"
	SelectedActions AllowedActions = "selected"
)

// ActionRules are a repository's or an organisation's rules on what a workflow may use.
type ActionRules struct {
	// Off means that no workflow runs.
	Off, PinnedOnly bool
	Allowed         AllowedActions
	// GitHubOwned, Verified and Patterns are the selection, with SelectedActions.
	GitHubOwned, Verified bool
	Patterns              []string
	// OnlyIn is nil unless an organisation lets only some of its repositories run workflows.
	OnlyIn map[registry.Repo]bool
}

// RepositoryRules reads the repository's own rules.
func (a Administration) RepositoryRules(ctx context.Context) (ActionRules, error) {
	const what = "read the repository's rules on actions"
	c := a.client
	has, _, err := c.api.Repositories.GetActionsPermissions(ctx, c.owner, c.name)
	if err != nil {
		return ActionRules{}, failed(what, err)
	}
	rules := ActionRules{Off: !has.GetEnabled(), PinnedOnly: has.GetSHAPinningRequired(), Allowed: AllowedActions(has.GetAllowedActions())}
	return rules.withSelection(what, func() (*api.ActionsAllowed, *api.Response, error) {
		return c.api.Repositories.GetActionsAllowed(ctx, c.owner, c.name)
	})
}

// OrganisationRules reads the rules of the repository's owner, which hold whatever the repository's say.
func (a Administration) OrganisationRules(ctx context.Context) (ActionRules, error) {
	const what = "read the organisation's rules on actions"
	c := a.client
	has, _, err := c.api.Actions.GetActionsPermissions(ctx, c.owner)
	if err != nil {
		return ActionRules{}, failed(what, err)
	}
	rules := ActionRules{Off: has.GetEnabledRepositories() == "none", PinnedOnly: has.GetSHAPinningRequired(), Allowed: AllowedActions(has.GetAllowedActions())}
	if has.GetEnabledRepositories() == "selected" {
		repos, err := collect(what, c.api.Actions.ListEnabledReposInOrgIter(ctx, c.owner, &api.ListOptions{PerPage: pageSize}))
		if err != nil {
			return ActionRules{}, err
		}
		rules.OnlyIn = map[registry.Repo]bool{}
		for _, repo := range repos {
			rules.OnlyIn[registry.NewRepo(repo.GetFullName())] = true
		}
	}
	return rules.withSelection(what, func() (*api.ActionsAllowed, *api.Response, error) {
		return c.api.Actions.GetActionsAllowed(ctx, c.owner)
	})
}

// withSelection asks for the selection only where there is one: GitHub answers 409 otherwise.
func (r ActionRules) withSelection(what string, read func() (*api.ActionsAllowed, *api.Response, error)) (ActionRules, error) {
	switch {
	case r.Off, r.Allowed == AllActions, r.Allowed == OwnersActions:
		return r, nil
	case r.Allowed != SelectedActions:
		return ActionRules{}, incomplete(what)
	}
	selection, _, err := read()
	if err != nil {
		return ActionRules{}, failed(what, err)
	}
	r.GitHubOwned, r.Verified, r.Patterns = selection.GetGithubOwnedAllowed(), selection.GetVerifiedAllowed(), selection.GetPatternsAllowed()
	return r, nil
}

func incomplete(what string) error {
	return fmt.Errorf("GitHub's answer had a gap when asked to %s", what)
}
