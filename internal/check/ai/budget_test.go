package ai

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab/modelsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// withLines gives the request a diff and a plan of that many lines each.
func withLines(request Request, lines int) Request {
	request.Diff = patch("main.tf", "+", strings.Repeat("  cidr_blocks = [\"10.20.30.0/24\"]\n", lines))
	request.Plan = strings.Repeat("      + cidr_blocks = [\"10.20.30.0/24\"]\n", lines)
	return request
}

func TestTheContextSettingSizesEachRequest(t *testing.T) {
	eachAPI(t, func(t *testing.T, model *modelsim.Server, request Request) {
		model.Limit(modelsim.Limits{Context: registry.MinimumContext})
		request = withLines(request, 200)
		if text := fails(t, request, "context is too small"); !strings.Contains(text, "pipeline.model.context") {
			t.Errorf("the fix does not name the setting: %s", text)
		}
		request.Model.Context = registry.MinimumContext
		if found := run(t, request); len(found) > 0 || !strings.Contains(strings.Join(model.Requests(), ""), "200 + ") {
			t.Errorf("the parts do not hold the whole change: %s", found)
		}
		request.Workspace.Checks.AI = registry.Block
		if found := run(t, withLines(request, 2000)); !found.HasErrors() || !strings.Contains(found.String(), "4096 tokens) [ai.incomplete]") {
			t.Error(found)
		}
	})
}

func TestAServerThatTellsItsContext(t *testing.T) {
	model, request := setUp(t, registry.OpenAI)
	model.Limit(modelsim.Limits{Context: 5000, LlamaCpp: true})
	fails(t, withLines(request, 500), "set pipeline.model.context to its size, 5000")

	model.Answer(says(finding{"main.tf", 1, "low", "cost", strings.Repeat("long ", 4000), ""}))
	fails(t, request, "set pipeline.model.context to its size, 5000")
	request.Model.Context = 5000
	fails(t, request, "the model's answer was cut off")

	model.Limit(modelsim.Limits{Context: 100, LlamaCpp: true})
	fails(t, request, "a context of 4096 tokens or more")
}
