package affected_test

import (
	"encoding/json"
	"testing"

	"github.com/rpp-project/rpp/internal/affected"
)

func TestVariablesChooseModules(t *testing.T) {
	c, base := begin(t, files{
		"envs/web/main.tf":      "variable \"edition\" {}\nmodule \"m\" {\n  source = \"../../modules/chooser\"\n  edition = var.edition\n}\n",
		"envs/web/dev.tfvars":   `edition = "v1"`,
		"envs/web/prod.tfvars":  `edition = "v1"`,
		"modules/chooser/m.tf":  "variable \"edition\" {}\nmodule \"m\" {\n  source = \"../${var.edition}\"\n  policy = \"../../policies/${var.edition}.json\"\n}\n",
		"modules/v1/main.tf":    "",
		"modules/v2/backend.tf": backend,
		"modules/v2/main.tf":    "variable \"policy\" {}\nlocals { policy = file(var.policy) }\n",
	})
	reg := testRegistry()
	reg.Workspaces["prod"].Vars = map[string]json.RawMessage{"edition": json.RawMessage(`"v2"`)}
	analysis := affected.New(c.Open(), reg, repo)
	if inputs := must(analysis.Inputs(t.Context(), base, reg.Workspaces["prod"])); !inputs.WholeTree {
		t.Error("the inputs' hash is not the whole tree's, which stored plans hold")
	}
	for file, want := range map[string]string{"modules/v1/a.tf": "dev", "modules/v2/a.tf": "prod", "policies/v2.json": "prod", "modules/spare/a.tf": ""} {
		head := c.Commit(files{file: "# new"})
		if got := brief(must(analysis.Between(t.Context(), base, head))); got != want {
			t.Errorf("%s affects %q, want %q", file, got, want)
		}
		base = head
	}
}
