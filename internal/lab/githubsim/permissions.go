package githubsim

import (
	"net/http"
	"slices"
	"strings"
)

// scopesOf gives the permissions of which a repository's route needs one. The rest is metadata, which every token reads.
func scopesOf(route string) []string {
	_, path, _ := strings.Cut(route, " /")
	switch first, _, _ := strings.Cut(path, "/"); {
	case first == "statuses" || strings.HasSuffix(path, "/status"):
		return []string{"statuses"}
	case first == "pulls" || strings.HasSuffix(path, "/pulls"):
		return []string{"pull-requests"}
	case path == "issues" || path == "issues/{number}":
		return []string{"issues"}
	case first == "issues":
		return []string{"issues", "pull-requests"}
	case first == "contents" || first == "activity":
		return []string{"contents"}
	case first == "actions":
		return []string{"actions"}
	}
	return nil
}

func (g *Grant) allows(method string, scopes []string) bool {
	if method != http.MethodGet {
		return !g.run.Event.Fork && slices.ContainsFunc(scopes, func(scope string) bool { return g.Permissions[scope] == "write" })
	}
	return g.Permissions == nil || len(scopes) == 0 || slices.ContainsFunc(scopes, func(scope string) bool {
		return g.Permissions[scope] == "read" || g.Permissions[scope] == "write"
	})
}

type grantKey struct{}

// permitted holds a job's token to its permissions.
func permitted(route string, answer endpoint) endpoint {
	scopes := scopesOf(route)
	return func(r *http.Request) reply {
		if grant, isJob := r.Context().Value(grantKey{}).(*Grant); isJob && !grant.allows(r.Method, scopes) {
			return notAccessible()
		}
		return answer(r)
	}
}
