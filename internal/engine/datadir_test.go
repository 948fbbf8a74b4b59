package engine

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/layout"
)

func TestPlanAndApplySeeTheSameFolder(t *testing.T) {
	bothEngines(t, func(r *rig) {
		files := commit{"local/main.tf": "", "main.tf": `
			terraform {
			  backend "s3" {}
			}
			module "local" { source = "./local" }
			module "cloned" { source = "git::file://REPO" }
			resource "terraform_data" "listing" {
			  input = { for name in fileset(path.module, "**") : name => filesha256(name) }
			}`}
		// The sandbox lets git read only what lies in the session's own folders.
		root := r.TempDir()
		repo := filepath.Join(root, layout.TempDir, "module")
		writeFiles(repo, commit{"main.tf": ""})
		for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "a"}} {
			check(exec.CommandContext(r.Context(), "git", append([]string{"-C", repo}, args...)...).Run())
		}
		files["main.tf"] = strings.Replace(files["main.tf"], "REPO", repo, 1)
		writeFiles(filepath.Join(CodeDir(root), r.workspace.Dir), files)
		planned := must(Open(r.Context(), Options{Binary: r.binary, Workspace: r.workspace, Root: root, Env: r.env}))
		check(planned.Init(r.Context()))
		check(planned.Plan(r.Context()))

		r.applyElsewhere(planned, files)
	})
}
