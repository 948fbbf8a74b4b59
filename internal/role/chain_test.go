package role

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestTheChain(t *testing.T) {
	for _, phase := range []registry.Phase{registry.Plan, registry.Apply} {
		s := newStandIn(t, time.Hour)
		s.tokenFailures = 1
		t.Setenv("AWS_ACCESS_KEY_ID", "ambient")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "ambient")
		entry := must(Enter(t.Context(), installation, s.source, phase))
		want := Claims{
			Repo: "acme/infra", RepoID: 777, OwnerID: 4242, Actor: "storage-dev", Event: "pull_request", Ref: "refs/pull/12/merge",
			SHA: "abc", JobWorkflowRef: "acme/rpp/.github/workflows/plan.yml@refs/heads/main", RunID: 42, RunAttempt: 2,
			Issuer: "https://git.example.com/_services/token",
		}
		if entry.Claims != want {
			t.Errorf("claims: %+v", entry.Claims)
		}
		asked := request()
		held := must(must(entry.Assume(t.Context(), asked)).Config().Credentials.Retrieve(t.Context()))
		if !strings.HasPrefix(held.AccessKeyID, "AssumeRole-") || len(s.calls) != 2 {
			t.Fatalf("key %s after %d calls", held.AccessKeyID, len(s.calls))
		}
		if got := s.calls[0].Get("RoleArn"); got != "arn:aws:iam::999999999999:role/RPPActionsRole-"+string(phase)+"-infra" {
			t.Error(got)
		}
		for field, want := range map[string]string{
			"RoleArn":         "arn:aws:iam::111111111111:role/storage-" + string(phase),
			"RoleSessionName": "storage-prod.pr12@dependabot.bot",
			"SourceIdentity":  "storage-prod,pr12@dependabot.bot",
			"Policy":          must(iam.SessionPolicy(asked.Registry, asked.Workspace, phase)),
		} {
			if got := s.calls[1].Get(field); got != want {
				t.Errorf("%s is %q, want %q", field, got, want)
			}
		}
	}
}

func TestFailuresAreExplained(t *testing.T) {
	for name, c := range map[string]struct {
		spoil      func(*standIn, Request)
		want       string
		diagnostic bool
	}{
		"no id-token":        {func(s *standIn, _ Request) { s.source = TokenSource{} }, "id-token: write", true},
		"wrong bearer":       {func(s *standIn, _ Request) { s.source.Bearer = "other" }, "401", false},
		"GitHub down":        {func(s *standIn, _ Request) { s.tokenFailures = 99 }, "502", false},
		"entry denied":       {func(s *standIn, _ Request) { s.refuse["AssumeRoleWithWebIdentity"] = "AccessDenied" }, "RPPActionsRole-plan-infra", true},
		"no provider":        {func(s *standIn, _ Request) { s.refuse["AssumeRoleWithWebIdentity"] = "InvalidIdentityToken" }, "OIDC provider for https://git.example.com/_services/token", true},
		"keys never fetched": {func(s *standIn, _ Request) { s.keyFailures = 99 }, "could not fetch the keys", false},
		"a lasting 403":      {func(s *standIn, _ Request) { s.tokenFailures, s.tokenStatus = 99, 403 }, "run the job again", false},
		"role denied":        {func(s *standIn, _ Request) { s.refuse["AssumeRole"] = "AccessDenied" }, "sts:SetSourceIdentity", true},
		"packed policy":      {func(s *standIn, _ Request) { s.refuse["AssumeRole"] = "PackedPolicyTooLarge" }, "Split storage-prod", true},
		"another error":      {func(s *standIn, _ Request) { s.refuse["AssumeRole"] = "Unheard" }, "storage-plan", false},
		"another repo":       {func(_ *standIn, r Request) { r.Workspace.Repo = "acme/other" }, "belongs to acme/other", true},
	} {
		t.Run(name, func(t *testing.T) {
			s, asked := newStandIn(t, time.Hour), request()
			c.spoil(s, asked)
			entry, err := Enter(t.Context(), installation, s.source, registry.Plan)
			if err == nil {
				_, err = entry.Assume(t.Context(), asked)
			}
			_, diagnostic := errors.AsType[diag.Diagnostic](err)
			if err == nil || diagnostic != c.diagnostic || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v", err)
			}
			if strings.Contains(err.Error(), "e30.") || strings.Contains(err.Error(), "runner-secret") {
				t.Errorf("a secret is in %v", err)
			}
		})
	}
}

func TestSessionNamesFitSTSAndTags(t *testing.T) {
	tagValue := regexp.MustCompile(`^[\pL\pZ\pN_.:/=+@-]*$`)
	valid := regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
	for length := 1; length < 100; length++ {
		for _, person := range []string{"a", strings.Repeat("p", 39), strings.Repeat("p", 39) + "[bot]"} {
			name := sourceIdentity(registry.WorkspaceName("é/"+strings.Repeat("w", length)), 1234567, registry.Login(person))
			if !valid.MatchString(name) || !strings.Contains(name, ",pr1234567@"+strings.TrimSuffix(person, "[bot]")) {
				t.Fatal(name)
			}
			if name = sessionName(name); !valid.MatchString(name) || !tagValue.MatchString(name) {
				t.Fatal(name)
			}
		}
	}
	if name := sourceIdentity("prod", 0, "storage-dev"); name != "prod,pr0@storage-dev" {
		t.Error(name)
	}
}
