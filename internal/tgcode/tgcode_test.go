package tgcode

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

func readUnit(text string) (*Unit, *Root) {
	repository := fstest.MapFS{
		"live/app/terragrunt.hcl": {Data: []byte(text)}, "live/app/main.tf": {}, "live/root.hcl": {Data: []byte(`inputs = { a = 1 }`)},
		"live/runs.hcl": {Data: []byte(`locals { x = run_cmd("id") }`)}, "live/flag.yaml": {Data: []byte("flag: yes")}, "live/a.hcl.json": {},
		"live/nests.hcl": {Data: []byte(`include { path = "root.hcl" }`)}, "live/self.hcl": {Data: []byte(`locals { x = read_terragrunt_config("self.hcl") }`)},
		"live/uses.hcl":               {Data: []byte(`dependency "d" { config_path = "../dns" }`)},
		"stack/terragrunt.values.hcl": {}, "stack/a.hcl": {}, "live/out": {Data: []byte("../../etc"), Mode: os.ModeSymlink},
	}
	workspace := &registry.Workspace{Name: "app", Repo: "acme/infra", Dir: "live/app", Engine: registry.Terraform, Terragrunt: true, Env: map[string]string{"STAGE": "prod"}}
	unit := Read(repository, workspace, TopOf(workspace.Repo))
	return unit, Lay(repository, unit)
}

func inTerraform(kind, settings string) string {
	return fmt.Sprintf("terraform {\n  %s \"x\" {\n    %s\n  }\n}", kind, strings.ReplaceAll(settings, "; ", "\n"))
}

func generates(settings string) string {
	return "generate \"g\" {\ncontents = \"\"\n" + strings.ReplaceAll(settings, "; ", "\n") + "\n}"
}

func TestWhatIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`inputs = { a = get_env("STAGE") == "dev" ? get_env("NONE") : try(file("none"), "") }`: "",
		"catalog {\nurls = []\n}\ndownload_dir = \"x\"\nterraform_binary = \"terraform\"":      "",
		inTerraform("before_hook", `commands = ["validate"]; execute = ["id"]`):                "",
		inTerraform("after_hook", `commands = ["apply"]; execute = ["id"]; if = false`):        "",
		inTerraform("extra_arguments", `commands = ["output"]; arguments = ["-json"]`):         "",

		inTerraform("after_hook", `commands = ["plan", "apply"]; execute = ["id"]`):                       ":2: error: the after_hook x runs at apply",
		inTerraform("before_hook", `commands = ["destroy"]; execute = ["id"]`):                            "runs at apply",
		inTerraform("error_hook", `commands = ["plan"]; execute = ["id"]`):                                "a step that rpp does not have",
		inTerraform("extra_arguments", `commands = ["plan"]; arguments = ["-var", "a=b", "-target=x"]`):   `gives the engine "-target"`,
		inTerraform("extra_arguments", `commands = ["init"]; arguments = ["-backend-config=key=k"]`):      `"-backend-config"`,
		inTerraform("extra_arguments", `commands = ["plan"]; env_vars = { TF_CLI_ARGS = "x" }`):           `"TF_CLI_ARGS"`,
		inTerraform("extra_arguments", `commands = ["apply"]; arguments = ["-var=a=b"]`):                  "at apply alone",
		inTerraform("extra_arguments", `commands = ["plan"]; arguments = ["-var-file=/etc/passwd"]`):      "outside the repository",
		inTerraform("extra_arguments", `commands = ["plan"]; required_var_files = ["none.tfvars"]`):       "cannot read live/app/none.tfvars",
		generates(`path = "../x.tf"; if_exists = "skip"`):                                                 "outside the module",
		generates(`path = "main.tf"; if_exists = "overwrite_terragrunt"`):                                 "already has",
		"\ninputs = { a = get_env(\"NONE\") }":                                                            `:2: error: get_env asks for "NONE"`,
		`inputs = { a = try(file("/etc/passwd"), "") }`:                                                   "outside the repository",
		`inputs = { a = file("../out/passwd") }`:                                                          "outside the repository",
		`inputs = { a = file("none.txt") }`:                                                               "secret_files",
		`inputs = { a = sops_decrypt_file("x") }`:                                                         "cannot mask",
		`inputs = { a = get_terraform_command() }`:                                                        "differs between a plan and its apply",
		`locals { a = read_terragrunt_config(get_aws_account_id()) }`:                                     "cannot tell which file",
		`locals { a = read_terragrunt_config("../a.hcl.json") }`:                                          "native syntax",
		`locals { a = read_terragrunt_config("../../stack/a.hcl") }`:                                      "stacks",
		`include { path = "../nests.hcl" }`:                                                               "no included file include another",
		`include { path = find_in_parent_folders("none.hcl") }`:                                           "no folder above",
		`dependency "a" { config_path = run_cmd("pwd") }`:                                                 "cannot tell which file",
		`terraform { source = "../../..//x" }`:                                                            "outside the repository",
		`terraform { source = "../none" }`:                                                                "has no folder",
		`terraform_binary = "./mine"`:                                                                     "the registry's engine",
		`skip = true`:                                                                                     "does not know the setting",
		`engine { source = "x" }`:                                                                         "another program",
		"errors {\n}":                                                                                     "applies a plan once",
		"exclude {\nif = true\nactions = [\"all\"]\n}":                                                    "excludes itself",
		"terraform {\nafter_hook \"h\" {}\nafter_hook \"h\" {}\n}":                                        `:3: error: there is already one after_hook named "h"`,
		`terraform { source = "git::https://example.com/m.git///app?ref=v1" }`:                            "",
		`dependency "a" { config_path = read_terragrunt_config("../uses.hcl").dependency.d.config_path }`: "",
		"inputs = {": "does not parse",
	} {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			unit, root := readUnit(saved)
			if got := slices.Concat(unit.Problems, root.Problems).String(); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s\nwant %q, got %s", saved, want, got)
			}
		}
	}
}

// Terragrunt would read the file, so the guard must have either its command or a refusal.
func TestNoCommandIsOverlooked(t *testing.T) {
	const reads = `read_terragrunt_config("../runs.hcl")`
	for _, expr := range []string{
		`true ? 1 : ` + reads, `try(get_aws_account_id(), ` + reads + `)`, `can(` + reads + `)`,
		`[for a in get_aws_account_id() : ` + reads + `]`, `[for a in [1] : ` + reads + ` if get_aws_account_id() == ""]`,
		`[for a in [[1], get_aws_account_id()] : [for b in a : read_terragrunt_config(b)]]`,
		`"%{for a in strrev("x")}${` + reads + `}%{endfor}"`, `read_terragrunt_config(split(",", strrev("x"))...)`,
		`read_terragrunt_config(yamldecode(file("../flag.yaml")).flag ? "../runs.hcl" : "../root.hcl")`,
		`[for a in [] : run_cmd("id")]`, `run_cmd(["id"]...)`, `unknown_function(` + reads + `)`,
	} {
		if unit, _ := readUnit("locals {\n  unused = " + expr + "\n}"); len(unit.Commands) == 0 && !unit.Problems.HasErrors() {
			t.Errorf("%s passes", expr)
		}
	}
}

func TestReadingHasLimits(t *testing.T) {
	doubling := "a0 = \"0123456789\"\n"
	for i := range 200 {
		doubling += fmt.Sprintf("a%d = \"${local.a%d}${local.a%[2]d}\"\nb%[1]d = [local.a%[2]d, local.b%[2]d, local.b%[2]d]\n", i+1, i)
	}
	loops := strings.Repeat("[for x in local.ten : ", 12) + "1" + strings.Repeat("]", 12)
	for _, locals := range []string{doubling, "ten = [0,1,2,3,4,5,6,7,8,9]\nall = " + loops, `all = "${1e999999999}x"`, `all = read_terragrunt_config("../self.hcl")`, "all = local.all"} {
		_, root := readUnit("locals {\n" + locals + "\n}\ninputs = { all = try(local.a200, local.all) }")
		if len(root.Env["TF_VAR_all"]) > 1 {
			t.Errorf("%.80s gives %.80s", locals, root.Env["TF_VAR_all"])
		}
	}
}

func TestOutputsAreNeededOnlyWhereTheyAreUsed(t *testing.T) {
	for use, want := range map[string]bool{"include.u.locals.a": false, "include.u.dependency.d.outputs.a": true, "include.u": true} {
		unit, _ := readUnit("include \"u\" {\npath = \"../uses.hcl\"\nexpose = true\n}\ninputs = { a = " + use + " }")
		if unit.Dependencies[0].Used != want {
			t.Errorf("%s: want %v", use, want)
		}
	}
}

func TestWhatDiffersFromARunByHandIsSaid(t *testing.T) {
	unit, root := readUnit(`iam_assume_role_session_name = "me"
inputs = { a = get_env("AWS_REGION", "eu-west-1"), b = get_env("AWS_DEFAULT_REGION", "us-east-1") }
generate "g" {
  path     = "g.tf"
  contents = "locals { repo = basename(\"${get_repo_root()}\") }"
}`)
	unit.Workspace.State.Region = "us-east-1"
	if got := unit.Cautions(); len(got) != 2 || !strings.Contains(got.String(), `not the default "eu-west-1"`) {
		t.Errorf("got %s", got)
	}
	if got := string(root.Files["live/app/g.tf"].Content); !strings.Contains(got, `basename("infra")`) {
		t.Errorf("got %s", got)
	}
}

func TestSources(t *testing.T) {
	for written, want := range map[string]string{
		"../../modules//app": "  app", "tfr:///acme/vpc/aws//sub?version=1.0.0": "acme/vpc/aws 1.0.0 sub", "tfr://host.example/acme/vpc/aws?version=2": "host.example/acme/vpc/aws 2 ",
		"git::git@github.com:acme/m.git//a/b?ref=v1": "git::git@github.com:acme/m.git?ref=v1  a/b", "github.com/acme/m": "github.com/acme/m  ",
		"git::https://example.com/m//a?ref=v1&depth=1": "git::https://example.com/m?ref=v1&depth=1  a",
	} {
		unit, _ := readUnit(fmt.Sprintf("terraform { source = %q }", written))
		if source := unit.Source(); source.Package+" "+source.Version+" "+source.Subdir != want {
			t.Errorf("%s gives %+v", written, source)
		}
	}
}

// A later release must apply the plans that this one stored.
func TestAStoredRoot(t *testing.T) {
	stored, err := os.ReadFile("testdata/root.json")
	var root Root
	var before, after any
	if err != nil || json.Unmarshal(stored, &root) != nil {
		t.Fatal(err)
	}
	again, _ := json.Marshal(root)
	if json.Unmarshal(stored, &before) != nil || json.Unmarshal(again, &after) != nil || !reflect.DeepEqual(before, after) {
		t.Errorf("it reads as %s", again)
	}
}
