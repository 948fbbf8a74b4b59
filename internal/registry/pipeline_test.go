package registry

import (
	"strings"
	"testing"
)

func TestThePipelinesDefaults(t *testing.T) {
	sample := strings.NewReplacer("Acme/rpp", "acme/rpp", "  issuer: ", "  # ", "by_name", "Own_Commit").Replace(readFile(t, "testdata/every-field.yaml"))
	registry, found := load(t, sample)
	if len(found) > 0 {
		t.Fatal(found)
	}
	if p := registry.Pipeline; p.RepoAsSpelled() != "acme/rpp" || p.IssuerURL() != DefaultIssuer || p.Actions != ActionsOwnCommit {
		t.Errorf("got %+v", p)
	}
}

func TestThePipelinesValues(t *testing.T) {
	for field, values := range map[string]map[string]bool{
		"pipeline.repo":          {"Acme/RPP": true, "Acme/rpp.GIT": false, "\u212acme/rpp": false, "acme/*": false},
		"pipeline.model.context": {"4096": true, "4095": false, "32k": false, "-1": false},
		"pipeline.issuer": {
			DefaultIssuer + "/Octo-Corp": true, "https://token.actions.octo.ghe.com/": true, "https://git.example.com//": false,
			"http://git.example.com": false, "git.example.com": false, "https://git.example.com:8443": false,
			"https://git.example.com/*": false, "https://git.example.com/${x}": false, "https://a:b@git.example.com": false,
		},
	} {
		for value, valid := range values {
			if problem := ValueProblem(field, value); (problem == "") != valid {
				t.Errorf("%s: %s: got %q", field, value, problem)
			}
		}
	}
}
