package githubsim

import (
	"cmp"
	"net/http"
	"strings"
	"sync"
)

// ActionRules are the settings for Actions of an organisation or a repository. The zero value allows everything.
type ActionRules struct {
	Off, PinnedOnly bool
	// Allowed is all, local_only or selected. GitHubOwned and Patterns are the selection.
	Allowed     string
	GitHubOwned bool
	Patterns    []string
	// NoneSelected has an organisation turn Actions on for selected repositories, and select none.
	NoneSelected bool
	// NotShared keeps other repositories from calling this one's workflows.
	NotShared bool
	// NotAdmin hides the settings, as GitHub does from a token that may not read the administration.
	NotAdmin bool
}

// Administration serves the settings for Actions, which span more repositories than a Server holds. It reports them,
// and does not enforce them.
type Administration struct {
	mu      sync.Mutex
	rules   map[string]ActionRules
	version string
}

// Set replaces all settings. The keys are OWNER or OWNER/NAME. With a version, it is a GitHub Enterprise Server.
func (a *Administration) Set(version string, rules map[string]ActionRules) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.version, a.rules = version, rules
}

// Register adds its routes, and gives their paths.
func (a *Administration) Register(mux *http.ServeMux) (paths []string) {
	const org, repo = "/orgs/{owner}/actions/permissions", "/repos/{owner}/{name}/actions/permissions"
	for path, answer := range map[string]func(ActionRules) reply{
		"/meta": a.meta, org: ActionRules.ofOrganisation, repo: ActionRules.ofRepository, repo + "/access": ActionRules.access,
		org + "/selected-actions": ActionRules.selection, repo + "/selected-actions": ActionRules.selection,
		org + "/repositories": func(ActionRules) reply { return ok(object{"total_count": 0, "repositories": []object{}}) },
	} {
		paths = append(paths, path)
		mux.HandleFunc("GET "+apiPath+path, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			if rules := a.rules[strings.TrimSuffix(r.PathValue("owner")+"/"+r.PathValue("name"), "/")]; rules.NotAdmin {
				problem(http.StatusForbidden, "Resource not accessible by personal access token").send(w)
			} else {
				answer(rules).send(w)
			}
		})
	}
	return paths
}

func (a *Administration) meta(ActionRules) reply {
	meta := object{"verifiable_password_authentication": false}
	if a.version != "" {
		meta["installed_version"] = a.version
	}
	return ok(meta)
}

func (r ActionRules) with(name string, value any) reply {
	shape := object{name: value, "sha_pinning_required": r.PinnedOnly}
	if !r.Off {
		shape["allowed_actions"] = cmp.Or(r.Allowed, "all")
	}
	return ok(shape)
}

func (r ActionRules) ofRepository() reply { return r.with("enabled", !r.Off) }

func (r ActionRules) ofOrganisation() reply {
	enabled := "all"
	if r.Off {
		enabled = "none"
	} else if r.NoneSelected {
		enabled = "selected"
	}
	return r.with("enabled_repositories", enabled)
}

func (r ActionRules) access() reply {
	if r.NotShared {
		return ok(object{"access_level": "none"})
	}
	return ok(object{"access_level": "organization"})
}

func (r ActionRules) selection() reply {
	if r.Allowed != "selected" {
		return problem(http.StatusConflict, "Conflict")
	}
	return ok(object{"github_owned_allowed": r.GitHubOwned, "verified_allowed": false, "patterns_allowed": append([]string{}, r.Patterns...)})
}
