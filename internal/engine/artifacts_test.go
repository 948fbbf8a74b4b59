package engine

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/registry"
)

func TestWhatIsPackedFromHomeAndTemp(t *testing.T) {
	t.Parallel()
	r := newRig(t, registry.Terraform)
	code := commit{"main.tf": `resource "terraform_data" "a" {
  input = [pathexpand("~/.cache/fn/my code.zip"), "cat ${pathexpand("~/../tmp/build")}", pathexpand("~"), pathexpand("~/.netrc")]
}`}
	s := r.plan(code)
	packed := commit{"home/build/a.txt": "1", "home/.cache/fn/my code.zip": "2", "tmp/build/b": "3", "code/envs/app/.terraform/c.zip": "4"}
	writeFiles(s.paths.Root, packed)
	files := must(s.PackArtifacts(nil))
	staying := commit{"home/.cache/pip/x": "", "home/.gitconfig": "", "home/.aws/config": "", "home/.terraform.d/plugins/p.zip": "", "tmp/plugin1": ""}
	writeFiles(s.paths.Root, staying)
	if must(s.PackArtifacts(nil)).Hash != files.Hash {
		t.Error("a cache or a setting changed the hash")
	}
	fresh := must(r.open(code))
	check(planfile.Unpack(fresh.paths, files))
	for name, content := range packed {
		writeFiles(s.paths.Root, commit{name: "other"})
		if string(must(os.ReadFile(fresh.paths.InRoot(name)))) != content || must(s.PackArtifacts(nil)).Hash == files.Hash {
			t.Errorf("%s did not arrive, or the hash does not cover it", name)
		}
		writeFiles(s.paths.Root, commit{name: content})
	}
	writeFiles(s.paths.Root, commit{"home/.netrc": ""})
	_, err := s.PackArtifacts(nil)
	wantError(t, err, "does not reach the apply")
}

func TestTheWorkspacesFolderHoldsNothingOfRPPs(t *testing.T) {
	bothEngines(t, func(r *rig) {
		code := commit{"main.tf": `terraform {
  backend "s3" {
    profile              = "by-hand"
    workspace_key_prefix = "mine"
    assume_role          = { role_arn = "arn:aws:iam::111111111111:role/by-hand" }
  }
}
output "files" { value = join(",", fileset(path.module, "*")) }`}
		planned, fresh := r.plan(code), must(r.open(code))
		check(fresh.Restore(r.Context(), must(planned.SavedPlan()), must(planned.PackArtifacts(nil))))
		check(fresh.CheckEmbedded())
		var out strings.Builder
		if check(fresh.Apply(r.Context(), &out)); !strings.Contains(out.String(), `files = "main.tf"`) {
			r.Error(out.String())
		}

		old, fresh := must(r.open(code)), must(r.open(code))
		old.backend.initOptions = ""
		check(old.backend.writeOverride())
		check(old.Init(r.Context()))
		check(old.Plan(r.Context()))
		check(fresh.Restore(r.Context(), must(old.SavedPlan()), must(old.PackArtifacts(nil))))
		check(fresh.CheckEmbedded())
		check(fresh.Apply(r.Context(), io.Discard))
	})
}

func TestADeniedPathIsExplained(t *testing.T) {
	s := exported(t)
	for output, outside := range map[string]bool{
		"open /tmp/code.zip: permission\ndenied":                                   true,
		"mkdir: cannot create directory '../../x': Permission denied":              true,
		"PermissionError: [Errno 13] Permission denied: '/var/tmp/x'":              true,
		"/bin/sh: 1: ./build.sh: Permission denied":                                false,
		"fork/exec " + s.paths.InRoot(layout.HomeDir) + "/tool: permission denied": false,
	} {
		if got := s.explain(&Failure{Output: output}).Error(); strings.Contains(got, "outside the repository") != outside {
			t.Error(got)
		}
	}
}
