package engine

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/sandbox"
	"github.com/rpp-project/rpp/internal/testenv"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// applyElsewhere takes a plan to a fresh export, as the apply job does, and gives the plan's text there.
func (r *rig) applyElsewhere(planned *Session, files commit) string {
	s := must(r.open(files))
	check(s.Restore(r.Context(), must(planned.SavedPlan()), must(planned.PackArtifacts(nil))))
	check(s.CheckEmbedded())
	text := must(s.Show(r.Context())).Text
	check(s.Apply(r.Context(), io.Discard))
	return text
}

func TestVariablesChooseModules(t *testing.T) {
	bothEngines(t, func(r *rig) {
		declare := func(name string) string {
			if r.binary.Engine == registry.OpenTofu {
				return "variable \"" + name + "\" {}\n"
			}
			return "variable \"" + name + "\" {\n  type  = string\n  const = true\n}\n"
		}
		r.workspace.VarFiles = []string{"it's prod.tfvars"}
		r.workspace.Vars = map[string]json.RawMessage{"inner": json.RawMessage(`"right"`)}
		files := commit{
			"main.tf":             declare("outer") + declare("inner") + "module \"a\" {\n  source = \"./${var.outer}\"\n  inner  = var.inner\n}\n",
			"terraform.tfvars":    "outer = \"wrong\"\n",
			"it's prod.tfvars":    "outer = \"outer\"\ninner = \"wrong\"\n",
			"outer/main.tf":       declare("inner") + "module \"b\" {\n  source = \"./${var.inner}\"\n}\n",
			"outer/right/main.tf": `resource "terraform_data" "chosen" {}`,
		}
		s := must(r.open(files))
		check(s.SnapshotFiles())
		check(s.install(r.Context(), func(*sandbox.Spec) {}, "get"))
		check(s.Init(r.Context()))
		check(s.Plan(r.Context()))
		if text := r.applyElsewhere(s, files); !strings.Contains(text, "module.a.module.b.terraform_data.chosen") {
			r.Errorf("the plan has another module:\n%s", text)
		}
	})
}

func TestOlderEnginesGetNoVarFilesAtInit(t *testing.T) {
	for binary, want := range map[release.Binary]int{
		{Engine: registry.Terraform, Version: "1.14.9"}: 0, {Engine: registry.Terraform, Version: "1.15.0-rc1"}: 1,
		{Engine: registry.OpenTofu, Version: "1.7.3"}: 0, {Engine: registry.OpenTofu, Version: "1.8.0"}: 1,
	} {
		s := &Session{binary: binary, paths: layout.Paths{Root: t.TempDir(), Dir: "."}, env: map[string]string{}, workspace: &registry.Workspace{Dir: ".", VarFiles: []string{"a.tfvars"}}}
		writeFiles(CodeDir(s.paths.Root), commit{"main.tf": `variable "a" { const = true }`})
		if options := must(s.prepareEarlyVariables()); len(options) != want {
			t.Errorf("%v gets %q", binary, options)
		}
	}
}

func TestInitInstallsNothingForTests(t *testing.T) {
	bothEngines(t, func(r *rig) {
		const native = "run \"a\" {\n  module {\n    source = \"./helper\"\n  }\n}\n"
		const inJSON = `{"run": {"a": {"module": {"source": "./helper"}}}}`
		files := commit{
			"main.tf": `resource "terraform_data" "a" {}`, "helper/main.tf": `resource "terraform_data" "b" {}`,
			"a.tftest.hcl": native, "b.tofutest.hcl": native, "c.tftest.json": inJSON,
			"checks/d.tftest.hcl": native, "checks/e.tofutest.json": inJSON, "checks/f.tftest.hcl": "does not parse",
		}
		s := must(r.open(files))
		check(os.Symlink("checks", s.paths.OnDisk("tests")))
		check(s.Init(r.Context()))
		if manifest, _ := fs.ReadFile(s.Code(), s.paths.InRepo(tfcode.ModulesDir+"/modules.json")); strings.Contains(string(manifest), "helper") {
			r.Errorf("init installed a test's module: %s", manifest)
		}
		for name, content := range files {
			if string(must(fs.ReadFile(s.Code(), s.paths.InRepo(name)))) != content {
				r.Errorf("%s is not as it was", name)
			}
		}
		check(s.Plan(r.Context()))
		r.applyElsewhere(s, files)
	})
}

func TestApplyInstallsTheLockFilesProviders(t *testing.T) {
	bothEngines(t, func(r *rig) {
		testenv.Installed(r.T, "plugins/registry.terraform.io/hashicorp/null")
		files := commit{"main.tf": `resource "null_resource" "a" {}`}
		planned := r.plan(files)
		r.applyElsewhere(planned, files)

		// Now only the state names the provider.
		files = commit{"main.tf": ""}
		if text := r.applyElsewhere(r.plan(files), files); !strings.Contains(text, "1 to destroy") {
			r.Errorf("the plan removes nothing:\n%s", text)
		}

		locks := regexp.MustCompile(`h1:.{8}`).ReplaceAll(must(planned.providerLocks()), []byte("h1:AAAAAAAA"))
		wantError(r, must(r.open(commit{layout.LockFile: string(locks)})).initForApply(r.Context()), "checksums")
	})
}
