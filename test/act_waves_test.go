package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/lab"
)

var routeOutput = regexp.MustCompile(`needs\.route\.outputs\.(\w+)`)

// A wave that the workflow lacks would leave a stage unapplied, and one out of order would be refused.
func TestTheWorkflowHasAWaveForEachStage(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Jobs map[string]struct {
			If, Uses string
			Needs    any
			Outputs  map[string]string
			Strategy struct{ Matrix struct{ Job string } }
		}
	}
	var action struct {
		Outputs map[string]struct{ Value string }
	}
	check(t, yaml.Unmarshal([]byte(read(t, "central/"+workflowPath)), &workflow))
	check(t, yaml.Unmarshal([]byte(read(t, "central/actions/route/action.yml")), &action))
	jobs, waves := workflow.Jobs, lab.ApplyWaves()
	follows := func(later, earlier string) {
		if needs, _ := jobs[later].Needs.([]any); !slices.Contains(needs, any(earlier)) {
			t.Errorf("%s does not wait for %s", later, earlier)
		}
	}
	reads := func(expression, wave string) {
		if match := routeOutput.FindStringSubmatch(expression); match == nil || match[1] != wave {
			t.Errorf("%q does not read route's output %s", expression, wave)
		}
	}
	applies := slices.DeleteFunc(slices.Sorted(maps.Keys(jobs)), func(name string) bool { return !strings.Contains(jobs[name].Uses, "/apply.yml@") })
	if !slices.Equal(applies, waves) {
		t.Fatalf("the workflow has the waves %v, want %v", applies, waves)
	}
	for i, wave := range waves {
		if want := "${{ steps.route.outputs." + wave + " }}"; jobs["route"].Outputs[wave] != want || action.Outputs[wave].Value != want {
			t.Errorf("route or its action does not pass %s on", wave)
		}
		reads(jobs[wave].Strategy.Matrix.Job, wave)
		follows("plan", wave)
		follows("report", wave)
		if i == 0 {
			continue
		}
		starter := strings.Replace(wave, "apply", "start", 1)
		follows(starter, waves[i-1])
		follows(wave, starter)
		reads(jobs[starter].If, wave)
		if !strings.HasPrefix(jobs[starter].If, "${{ !cancelled() && ") || jobs[wave].If != "always() && needs."+starter+".result == 'success'" {
			t.Errorf("a cancel must stop %s before it starts, and only then", wave)
		}
	}
}
