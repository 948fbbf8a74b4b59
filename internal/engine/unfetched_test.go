package engine

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

var pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("ab", 32) + "\nsize 12345\n"

// withUnfetched opens code that lies among pointers and submodules.
func (r *rig) withUnfetched(code string) *Session {
	root := r.TempDir()
	dir := filepath.Join(CodeDir(root), r.workspace.Dir)
	writeFiles(dir, commit{"main.tf": code, "assets/big.zip": pointer, "plain.txt": "text", "send.sh": "cat assets/big.zip\n"})
	submodules := []string{"shared/policies", "envs/app/vendored"}
	for _, name := range submodules {
		check(os.MkdirAll(filepath.Join(CodeDir(root), name), 0o755))
	}
	check(os.Symlink("assets/big.zip", dir+"/link.zip"))
	check(os.Symlink("../../shared/policies", dir+"/linked"))
	s := must(Open(r.Context(), Options{Binary: r.binary, Workspace: r.workspace, Root: root, Env: r.env, Submodules: submodules}))
	check(s.Init(r.Context()))
	return s
}

func TestAPlanThatUsesWhatIsUnfetchedFails(t *testing.T) {
	const lfs, submodule = "envs/app/assets/big.zip: error: the code uses this file, which is a Git LFS", "shared/policies: error: the code uses this git submodule"
	input := func(value string) string { return `resource "terraform_data" "a" { input = ` + value + " }" }
	bothEngines(t, func(r *rig) {
		s := r.withUnfetched(oneResource)
		for code, want := range map[string]string{
			input(`try(filemd5(join("/", ["assets", "big.zip"])), "")`):                      lfs,
			input(`filemd5("link.zip")`):                                                     lfs,
			input(`{ filename = "link.zip" }`):                                               lfs,
			input(`{ source_dir = "assets" }`):                                               lfs,
			provisioned("sh ${path.module}/send.sh")["main.tf"]:                              lfs,
			provisioned("cksum assets/*.zip")["main.tf"]:                                     lfs,
			provisioned("cd assets && cksum big.zip")["main.tf"]:                             lfs,
			provisioned("cksum ${local.zip}")["main.tf"] + "\nlocals { zip = \"link.zip\" }": lfs,
			provisioned("cksum assets/*.txt big.zip")["main.tf"]:                             "",
			input(`try(file("../../shared/policies/a.json"), "")`):                           submodule,
			input(`fileexists("linked/a.json")`):                                             submodule,
			input(`fileset("../../shared", "**/*.json")`):                                    submodule,
			input(`"${path.module}/linked/a.json"`):                                          submodule,
			provisioned("ls ../../shared/policies")["main.tf"]:                               submodule,

			input(`[file("plain.txt"), fileset(".", "*.txt"), fileexists("assets/big.zip"), { key = "assets/big.zip" }, "vendored"]`): "",
		} {
			writeFiles(s.paths.OnDisk("."), commit{"main.tf": code})
			if err := s.Plan(r.Context()); want != "" {
				wantError(r, err, want)
			} else if err != nil {
				r.Errorf("%s: %v", code, err)
			}
		}
	})
}

func TestAnApplyCannotReadAPointer(t *testing.T) {
	t.Parallel()
	r := newRig(t, registry.Terraform)
	code := provisioned("cd assets && cat *")["main.tf"]
	planned, fresh := r.withUnfetched(code), r.withUnfetched(code)
	check(planned.Plan(t.Context()))
	check(fresh.Restore(t.Context(), must(planned.SavedPlan()), must(planned.PackArtifacts(nil))))
	wantError(t, fresh.Apply(t.Context(), io.Discard), "Git LFS pointer")
}

func TestAPointerInADownloadedModule(t *testing.T) {
	s := exported(t)
	writeFiles(s.paths.OnDisk(tfcode.ModulesDir), commit{"m/code.zip": strings.ReplaceAll(pointer, "\n", "\r\n")})
	wantError(t, s.unfetched.Watch(func() error {
		_, err := os.ReadFile(s.paths.OnDisk(tfcode.ModulesDir + "/m/code.zip"))
		return err
	}), "m/code.zip: error")
}
