package tfcode

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestFollow(t *testing.T) {
	const manifest = `{"Modules": [{"Key": "local", "Dir": "../m"}, {"Key": "moved", "Dir": ".terraform/modules/moved"},
		{"Key": "remote", "Dir": ".terraform/modules/remote"}]}`
	modules := LoadTree(tree(map[string]string{
		"m/main.tf":           "",
		"app/" + ManifestFile: manifest,
		"app/main.tf": `
variable "name" { default = "m" }
variable "unset" {}
module "local" { source = "../m" }
module "backslash" { source = "..\\m" }
module "computed" { source = "../${var.name}" }
module "moved" { source = "../m" }
module "remote" { source = "acme/vpc/aws" }
module "unlisted" { source = "acme/vpc/aws" }
module "unknown" { source = var.unset }
module "missing" { source = "./nowhere" }
module "outside" { source = "../../m" }
module "sourceless" {}`,
	}), &registry.Workspace{Dir: "app"})
	if err := modules.ReadInstalled(); err != nil {
		t.Fatal(err)
	}
	want := map[string]struct {
		err               error
		local, downloaded bool
		installed         string
	}{
		"local":      {local: true, installed: "app/../m"},
		"backslash":  {local: true, installed: "m"},
		"computed":   {local: true, installed: "m"},
		"moved":      {local: true, downloaded: true, installed: "app/.terraform/modules/moved"},
		"remote":     {downloaded: true, installed: "app/.terraform/modules/remote"},
		"unlisted":   {downloaded: true},
		"unknown":    {err: ErrUnknownSource, downloaded: true},
		"missing":    {err: fs.ErrNotExist, downloaded: true},
		"outside":    {err: ErrOutside, downloaded: true},
		"sourceless": {err: ErrNoSource, downloaded: true},
	}
	variables, _ := modules.RootVariables()
	root := modules.RootNode(registry.Plan, variables)
	if len(root.Calls) != len(want) {
		t.Fatalf("got %d calls: %v", len(root.Calls), root.Problems)
	}
	for _, call := range root.Calls {
		target, want := root.Follow(call), want[call.Name]
		dir, downloaded := root.Installed(call, target)
		if !errors.Is(target.Err, want.err) || target.IsLocal() != want.local || dir != want.installed || downloaded != want.downloaded {
			t.Errorf("%s: got %+v, installed in %q, downloaded %t; want %+v", call.Name, target, dir, downloaded, want)
		}
	}
}

func TestInstalledModuleIsLocal(t *testing.T) {
	for source, want := range map[Source]bool{"./m": true, "../m": true, ".": true, "..": true, "": false, "..m": false, "acme/vpc/aws": false} {
		if got := (InstalledModule{Source: source}).IsLocal(); got != want {
			t.Errorf("%q: got %t", source, got)
		}
	}
}
