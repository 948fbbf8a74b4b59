package doctor

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestTheCentralRepositoryMustBeSpelledAsGitHubSpellsIt(t *testing.T) {
	pipeline := &registry.Pipeline{Repo: "acme/rpp", RepoSpelling: "Acme/RPP"}
	for _, c := range [][]string{{"Acme/RPP"}, {"Acme/rpp", "error: pipeline.repo is Acme/RPP, and GitHub spells it Acme/rpp"}, {"Acme/ci", "is now called Acme/ci"}} {
		wantFound(t, c[0], checkSpelling(c[0], pipeline), c[1:]...)
	}
}

func TestACallerMustUseTheTrustedRef(t *testing.T) {
	for _, c := range [][]string{
		{"refs/heads/main", "main"},
		{"refs/tags/v1", "v1"},
		{"refs/tags/v1", "main", "the roles trust only refs/tags/v1"},
		{"refs/heads/main", "refs/heads/main", "does not allow the prefix"},
		{"refs/heads/main", strings.Repeat("a", 40), "never a commit"},
	} {
		text := edited(t, "caller/rpp.yml", "__REF_NAME__", c[1])
		wantFound(t, c[1], checkCaller(diag.Place{}, text, "main", &registry.Pipeline{Repo: "acme/rpp", Ref: c[0]}, nil), c[2:]...)
	}
}

func TestALeadingStarIsExcusedOnlyWhereItLetsNobodyElseIn(t *testing.T) {
	const (
		exact   = `'StringEquals':{'h:job_workflow_ref':'Acme/rpp/plan.yml@main'}`
		anyCase = `'StringEqualsIgnoreCase':{'h:job_workflow_ref':'acme/rpp/plan.yml@main'}`
		ending  = `'StringLike':{'h:job_workflow_ref':'*/plan.yml@main'}`
		star    = "warning: its trust has a pattern for job_workflow_ref that starts with *"
		wider   = "error: its trust is wider"
	)
	trust := func(conditions string) []rule {
		return policyOf(t, `{'Effect':'Allow','Principal':{'Federated':'p'},'Action':'sts:AssumeRoleWithWebIdentity','Condition':{`+conditions+`}}`)
	}
	for _, c := range [][]string{
		{exact},
		{anyCase + "," + ending, star},
		{exact + "," + ending, star},
		{ending, star, wider},
		{anyCase, wider},
		{anyCase + `,'StringLike':{'h:job_workflow_ref':'*'}`, star, wider},
		{anyCase + `,'StringLike':{'h:job_workflow_ref':['*/plan.yml@main','*/plan.yml@Main']}`, star, wider},
		{`'StringEqualsIgnoreCase':{'h:job_workflow_ref':['acme/rpp/plan.yml@main','acme/other/plan.yml@main']},` + ending, star, wider},
	} {
		wantFound(t, c[0], checkTrust(diag.Place{}, trust(c[0]), role{trust: trust(exact)}, "Acme/rpp", applyIAM), c[1:]...)
	}
}
