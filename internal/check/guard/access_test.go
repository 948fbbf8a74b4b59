package guard

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestAllowedRepositories(t *testing.T) {
	for listed, want := range map[string]string{
		"git.example.com:8443/Acme/A/sub git@git.example.com:acme/b.git git::https://git.example.com:8443/acme/a.git//x?ref=v1": "{false [a b]}",
		"git.example.com:8443/acme/a git.example.com:8443/acme/":                                                                "{true []}",
		"git.example.com:8443/acme-other git.example.com:8443/other/a github.com/acme acme/vpc/aws":                             "{false []}",
	} {
		workspace := &registry.Workspace{Allow: registry.Allow{Modules: strings.Fields(listed)}}
		if got := fmt.Sprint(AllowedRepositories(workspace, &url.URL{Host: "git.example.com:8443"}, "acme")); got != want {
			t.Errorf("%s: got %s, want %s", listed, got, want)
		}
	}
}

func TestAnApplyCannotAssumeAProfilesPlanRole(t *testing.T) {
	const reader = "arn:aws:iam::222222222222:role/read"
	workspace := &registry.Workspace{Name: "app", Dir: "app", Profiles: map[string]registry.ByPhase[registry.RoleARN]{"far": {Plan: reader, Apply: reader + "-write"}}}
	code := fstest.MapFS{"app/main.tf": {Data: fmt.Appendf(nil, "provider \"aws\" {\nassume_role {\nrole_arn = %q\n}\n}\n", reader)}}
	if found := Check(code, &registry.Registry{}, workspace); len(found) != 1 || !strings.Contains(found[0].Snippet, "plan:") {
		t.Errorf("got %s", found)
	}
}
