package engine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/diag"
)

func TestWarnings(t *testing.T) {
	bothEngines(t, func(r *rig) {
		r.workspace.Vars = map[string]json.RawMessage{"for_other_workspaces": []byte("1")}
		sentence := strings.Repeat("Backups are short. ", 8) + "Keep more."
		s := r.plan(commit{
			"typo.auto.tfvars": "dasy = 3\n",
			"main.tf":          "module \"backup\" {\nsource = \"./backup\"\ncount = 2\n}\nresource \"terraform_data\" \"a\" {}\n",
			"backup/main.tf":   "check \"days\" {\nassert {\ncondition = path.module == \"\"\nerror_message = \"" + sentence + "\"\n}\n}\n",
		})
		found := must(s.Warnings())
		want := diag.Warningf(diag.Place{File: "envs/app/backup/main.tf", Line: 3}, "Check block assertion failed (`check \"days\"`): %s", sentence)
		if len(found) != 2 || found[0] != want || !strings.Contains(found[1].Message, `"dasy"`) || strings.Contains(found.String(), "Saved the plan") {
			r.Errorf("got:\n%s", found)
		}
	})
}

func TestAWarningEndsBeforeWhatFollowsIt(t *testing.T) {
	const warning = "Warning: Deprecated\n\nUse another.\n\n"
	for _, next := range []string{
		"aws_vpc.a: Refreshing state... [id=x]\n", "Terraform used the selected providers to\n", "No changes. Your infrastructure\n",
		"Changes to Outputs:\n", "OpenTofu has been successfully initialized!\n", "Initializing the backend...\n",
	} {
		var filter warningFilter
		for line := range strings.Lines("before\n" + warning + next + "  + password = 1\n") {
			filter.take([]byte(line))
		}
		if string(filter.kept) != warning {
			t.Errorf("kept %q", filter.kept)
		}
	}
}
