package githubsim

import (
	"net/http"
	"slices"
)

// Rules are what a branch protection rule or a ruleset asks of a merge into the default branch.
type Rules struct {
	Statuses     []string
	Approvals    int
	CodeOwners   bool
	DismissStale bool
}

// Protection is the default branch's settings. The lab reports them, and does not enforce them.
type Protection struct {
	Classic  *Rules
	Rulesets []Rules
	// NotAdmin hides the classic rule, as GitHub does from a token that may not read the administration.
	NotAdmin bool
}

// Protect replaces the default branch's settings.
func (s *Server) Protect(protection Protection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.protection = protection
}

func (s *Server) getProtection(r *http.Request) reply {
	rules := s.protection.Classic
	switch {
	case s.protection.NotAdmin:
		return notFound()
	case rules == nil || r.PathValue("branch") != DefaultBranch:
		return problem(http.StatusNotFound, "Branch not protected")
	}
	return ok(object{
		"required_status_checks": object{
			"strict": false, "contexts": append([]string{}, rules.Statuses...),
			"checks": shapes(rules.Statuses, func(name string) object { return object{"context": name, "app_id": nil} }),
		},
		"required_pull_request_reviews": object{
			"required_approving_review_count": rules.Approvals, "require_code_owner_reviews": rules.CodeOwners,
			"dismiss_stale_reviews": rules.DismissStale, "require_last_push_approval": false,
		},
	})
}

func (s *Server) listRules(r *http.Request) reply {
	var all []object
	for i, rules := range s.protection.Rulesets {
		rule := func(kind string, parameters object) object {
			return object{
				"type": kind, "parameters": parameters,
				"ruleset_id": i + 1, "ruleset_source_type": "Repository", "ruleset_source": Repository,
			}
		}
		all = append(all, rule("pull_request", object{
			"required_approving_review_count": rules.Approvals, "require_code_owner_review": rules.CodeOwners,
			"dismiss_stale_reviews_on_push": rules.DismissStale, "require_last_push_approval": false,
			"required_review_thread_resolution": false,
		}), rule("required_status_checks", object{
			"strict_required_status_checks_policy": false,
			"required_status_checks":               shapes(rules.Statuses, func(name string) object { return object{"context": name} }),
		}))
	}
	all = slices.DeleteFunc(all, func(object) bool { return r.PathValue("branch") != DefaultBranch })
	return page(r, all, func(rule object) object { return rule })
}
