package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/testenv"
)

// Each line of content that looks like a sign or an end says "kept". Each that changes says "old" or "new".
const multiLineStrings = `
variable "age" { default = "old" }
locals {
  text = "- kept\n  - kept\n+ kept\n~ kept\nEOT\n- kept <<-EOT\n\n- ${var.age}\n\u001b[31m- kept\u001b[0m\n"
}
resource "terraform_data" "changed" { input = local.text }
resource "terraform_data" "nested" {
  input = { json = jsonencode({ script = local.text }), list = ["- kept\n- kept", local.text], "k <<-EOT" = var.age }
}
resource "terraform_data" "added" {
  for_each = toset([var.age])
  input    = ["- kept\nEOT\n- kept"]
}
resource "terraform_data" "retyped" { input = var.age == "old" ? jsonencode({ a = 1 }) : "- kept\n- kept" }
resource "terraform_data" "replaced" { triggers_replace = local.text }
output "text" { value = local.text }
`

func TestSignsInTheEnginesOwnPlans(t *testing.T) {
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, dir := testenv.Tool(t, name), t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(multiLineStrings), 0o600); err != nil {
				t.Fatal(err)
			}
			var plan []byte
			for _, args := range [][]string{{"apply", "-auto-approve"}, {"plan", "-no-color", "-var=age=new"}} {
				cmd := exec.Command(program, args...)
				cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "CHECKPOINT_DISABLE=1"}
				var err error
				if plan, err = cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, plan)
				}
			}
			diff := asDiff(string(plan))
			var changed []string
			for line := range strings.Lines(diff) {
				words := strings.Join(strings.Fields(line), " ")
				switch {
				case strings.Contains(line, "kept"):
					if line[0] != ' ' || !strings.ContainsAny(words[:1], "-+~") {
						t.Errorf("content became a sign: %q", line)
					}
				case words == "- - old" || words == "+ - new":
					changed = append(changed, line[:1])
				case line[0] == ' ' && startsWithSign(words) && words != "- old":
					t.Errorf("a sign is not at the margin: %q", line)
				}
			}
			if slices.Sort(changed); strings.Join(changed, "") != "+++++-----" || strings.Contains(diff, "[31m") {
				t.Errorf("the changed lines start with %q in:\n%s", changed, diff)
			}
		})
	}
}

func TestAStringThatForcesAReplacement(t *testing.T) {
	const plan = "      ~ user_data = <<-EOT # forces replacement\n            - kept\n          + added\n          -\n        EOT\n      - gone = 1\n"
	const want = "!       user_data = <<-EOT # forces replacement\n            - kept\n+           added\n-          \n        EOT\n-       gone = 1\n"
	if got := asDiff(plan); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnEscapeHidesNothingOfAPlan(t *testing.T) {
	if got := block("diff", asDiff("    echo \x1b]0; rm -r data \a")); !strings.Contains(got, `\u001b]0; rm -r data \u0007`) {
		t.Errorf("got %q", got)
	}
}
