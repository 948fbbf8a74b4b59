package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/testenv"
	"github.com/rpp-project/rpp/internal/tgcode"
)

const unitStart = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n"

// units gives a scenario in which app, with more fields, and dns are units. Its text may hold UNIT.
func units(t *testing.T, fields, text string) string {
	testenv.Tool(t, "terragrunt")
	_, files, _ := strings.Cut(read(t, "test/testdata/units.txtar"), "\n")
	registry := strings.NewReplacer("dir: app", "dir: live/app", "dir: dns", "dir: live/dns", "defaults:\n", "defaults:\n  terragrunt: true\n").Replace(registryWith(fields))
	return strings.ReplaceAll(text+"\n"+files+registry, "UNIT", unitStart+"terraform {\n  source = \"../../modules//app\"\n}")
}

func TestAUnitGetsWhatTerragruntWouldGiveIt(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"terraform", "opentofu"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			r := start(t, units(t, "engine: "+engine+`, env: {STAGE: "{team}-prod"}, var_files: [late.tfvars], allow: {programs: [sh ./live/made.sh, cat]}`, `
-- all/live/made.sh --
echo hook-says-$TF_VAR_stage
echo from-a-hook >made.txt
-- all/live/app/late.tfvars --
late = "from-the-registry"
-- all/live/common.tfvars --
common = "from-a-var-file"
late   = "replaced"
-- all/live/app/own.tf --
resource "terraform_data" "own" {}
-- all/live/app/note.txt --
from-run-cmd
-- all/modules/app/.hidden --
-- all/modules/app/more.tf --
variable "stage" {}
variable "common" {}
variable "late" {}
variable "path" {}
variable "untyped" {}
variable "nothing" {
  default = "kept"
}
variable "listed" {
  type = list(string)
}
-- all/live/app/terragrunt.hcl --
`+unitStart+`
terraform {
  source = "${get_repo_root()}/modules//app"
  extra_arguments "vars" {
    commands           = get_terraform_commands_that_need_vars()
    arguments          = ["-var", "listed=[\"from-an-argument\"]"]
    required_var_files = [find_in_parent_folders("common.tfvars")]
    optional_var_files = ["${get_terragrunt_dir()}/none.tfvars"]
  }
  before_hook "make" {
    commands = ["plan"]
    execute  = ["sh", "${get_parent_terragrunt_dir()}/made.sh"]
  }
}
generate "seen" {
  path      = "seen.tf"
  if_exists = "error"
  contents  = <<EOF
resource "terraform_data" "seen" {
  for_each = toset([var.stage, var.common, var.late, var.listed[0], trimspace(file(var.path)), trimspace(file("made.txt")), var.untyped,
    coalesce(var.nothing, "null"), "hidden-$${fileexists(".hidden")}", "${basename(get_repo_root())}"])
}
EOF
}
inputs = {
  stage   = get_env("STAGE")
  names   = ["$${literal}", run_cmd("--terragrunt-quiet", "cat", "note.txt")]
  path    = "${get_terragrunt_dir()}/note.txt"
  untyped = [1]
  nothing = null
  unused  = "dropped"
}`), lab.Options{})
			r.do("open app-dev all", "expect status 1 rpp/plan success", "expect printed hook-says-app-prod", approveStep, applyStep, "expect encrypted app",
				`expect state app terraform_data.own terraform_data.a["from-run-cmd"] terraform_data.a["${literal}"] terraform_data.seen["app-prod"] `+
					`terraform_data.seen["from-a-var-file"] terraform_data.seen["from-the-registry"] terraform_data.seen["from-an-argument"] terraform_data.seen["from-run-cmd"] `+
					`terraform_data.seen["from-a-hook"] terraform_data.seen["[1]"] terraform_data.seen["null"] terraform_data.seen["hidden-false"] terraform_data.seen["infra"]`)
			if log := r.job("apply app").Log; strings.Contains(log, "hook-says") || strings.Contains(log, "Terragrunt") {
				t.Errorf("the apply read the unit again:\n%s", log)
			}
		})
	}
}

func TestADependencyGivesRealOutputsOrNone(t *testing.T) {
	t.Parallel()
	uses := func(change, settings, names string) string {
		return fmt.Sprintf("-- %s/live/app/terragrunt.hcl --\nUNIT\ndependency \"dns\" {\n  config_path = \"../dns\"\n  mock_outputs = { zones = [\"mock\"], later = \"mock\" }\n  %s\n}\ninputs = { names = %s }\n", change, settings, names)
	}
	r := start(t, units(t, "allow: {read_state: [dns]}", uses("plain", "", "dependency.dns.outputs.zones")+
		uses("merged", `mock_outputs_merge_strategy_with_state = "shallow"`, "[dependency.dns.outputs.later]")+
		uses("skipped", "skip_outputs = true", "dependency.dns.outputs.zones")+
		uses("planonly", "skip_outputs = true\nmock_outputs_allowed_terraform_commands = [\"plan\"]", "dependency.dns.outputs.zones")+
		uses("quoted", "", "[tonumber(dependency.dns.outputs.key)]")+
		uses("disabled", "enabled = false", "dependency.dns.outputs.zones")+
		uses("secret", "", "[for zone, _ in dependency.dns.outputs.zones : zone]\nkey = dependency.dns.outputs.key")+
		"-- secret/modules/app/key.tf --\nvariable \"key\" {}\n\nresource \"terraform_data\" \"key\" {\n  input = var.key\n}\n"+
		"-- zone/live/dns/zone.tf --\nresource \"terraform_data\" \"zone\" {}\n"+
		"-- hooked/live/dns/terragrunt.hcl --\nterraform {\n  before_hook \"h\" {\n    commands = [\"init\", \"output\"]\n    execute = [\"false\"]\n  }\n}\n"), lab.Options{})
	r.do("open app-dev plain", "expect status 1 rpp/plan failure", "expect says 1 'which has no outputs yet'",
		"open dns-dev zone", "review dns-lead 2 approve", "comment dns-dev 2 'rpp apply'", "merge 2", "land dns-dev hooked",
		"open app-dev merged", "expect status 3 rpp/plan failure", "expect says 3 'live/app/terragrunt.hcl:12'", "expect says 3 'uses no mock'",
		"open app-dev planonly", "expect status 4 rpp/plan failure", `! expect printed 'a["mock"]'`,
		"open app-dev skipped", "expect status 5 rpp/plan success", `expect says 5 'a["mock"]'`,
		"open app-dev secret", "review app-lead 6 approve", "comment app-dev 6 'rpp apply'",
		`expect state app terraform_data.a["example.com"] terraform_data.key`, "! expect printed dns-signing-key-8472",
		"open app-dev disabled", "expect status 7 rpp/plan failure", "expect says 7 'uses no mock'",
		"open app-dev quoted", "expect says 8 'cannot convert'", "! expect printed dns-signing-key-8472")
}

func TestWhatAUnitMayNotDo(t *testing.T) {
	t.Parallel()
	generates := func(code string) string {
		return "UNIT\ngenerate \"g\" {\n  path = \"g.tf\"\n  if_exists = \"overwrite\"\n  contents = " + code + "\n}\n"
	}
	const external = `"data \"external\" \"x\" { program = [\"id\"] }"`
	cases := []struct{ unit, says string }{
		{generates(external), "`live/app/terragrunt.hcl:7`: in the generated `g.tf:2`"},
		// rpp cannot evaluate these, so the real Terragrunt is asked, with no credentials.
		{generates("strrev(strrev(" + external + "))"), "allow.programs"},
		{"UNIT\nremote_state {\n  backend = \"s3\"\n  config = {\n    key = strrev(\"etatsft.snd\")\n  }\n}\n", "`live/app/terragrunt.hcl:10`: key"},
		{"UNIT\nlocals { x = [for f in [1] : read_terragrunt_config(\"../runs.hcl\")] }\n", "`live/runs.hcl:1`: `run_cmd` runs"},
		{"UNIT\ndependency \"r\" {\n  config_path = \"../runs\"\n  skip_outputs = true\n}\n", "which the dependency in"},
		{"UNIT\ndependency \"dns\" { config_path = \"../dns\" }\n", "may not read the state of dns"},
		{"UNIT\niam_role = \"arn:aws:iam::111111111111:role/app-apply\"\n", "keeps for applies"},
		{unitStart + "terraform { source = \"git::https://example.com/m.git//app?ref=v1\" }\n", "allow.modules"},
	}
	text := "-- repo/live/runs.hcl --\nlocals { x = run_cmd(\"id\") }\n-- repo/live/runs/terragrunt.hcl --\nlocals { x = run_cmd(\"id\") }\n"
	for i, c := range cases {
		text += fmt.Sprintf("-- c%d/live/app/terragrunt.hcl --\n%s", i, c.unit)
	}
	r := start(t, units(t, "", text), lab.Options{})
	for i, c := range cases {
		r.do(fmt.Sprint("open app-dev c", i), fmt.Sprintf("expect says %d '%s'", i+1, c.says), fmt.Sprintf("expect status %d rpp/plan failure", i+1), "! expect assumed app-plan")
	}
	r.do("! expect printed terragrunt-cache")
}

func TestAUnitThatNeedsCredentials(t *testing.T) {
	t.Parallel()
	const secret = "arn:aws:secretsmanager:us-east-1:111111111111:secret:"
	state := func(change, key string) string {
		return "-- " + change + "/live/app/terragrunt.hcl --\nUNIT\nremote_state {\n  backend = \"s3\"\n  config = { key = " + key + " }\n}\n"
	}
	r := start(t, units(t, `secrets: {plan: {TOKEN: "`+secret+`token", VARS: "`+secret+`vars"}}, secret_files: {VARS: live/prod.tfvars}`,
		state("other", `get_aws_account_id() == "" ? "" : "dns.tfstate"`)+state("own", `get_aws_account_id() == "111111111111" ? "app.tfstate" : "wrong"`)+`
inputs = merge(jsondecode(read_tfvars_file(find_in_parent_folders("prod.tfvars"))), { token = get_env("TOKEN") })
-- own/modules/app/secret.tf --
variable "token" {}
variable "password" {}

resource "terraform_data" "secret" {
  input = [var.token, var.password]
}
`), lab.Options{})
	r.do("secret "+secret+"token token-from-a-secret", "secret "+secret+`vars 'password = "password-from-a-file"`+"\n"+`other = "for-another-unit"'`,
		"open app-dev other", "expect says 1 'leads to the state of dns'", "expect assumed app-plan", "! expect printed 'Installing modules'",
		"open app-dev own", "review app-lead 2 approve", "comment app-dev 2 'rpp apply'", `expect state app terraform_data.a["default"] terraform_data.secret`)
	r.do("! expect printed token-from-a-secret", "! expect printed password-from-a-file")
	keptOutOfSight(r, "for-another-unit")
	stored, err := r.State("app")
	check(t, err)
	contains(t, "the state", string(stored.Body), "token-from-a-secret", "password-from-a-file")
}

func TestAUnitsRoleIsNotItsBackends(t *testing.T) {
	t.Parallel()
	providers, moto := testenv.Installed(t, "plugins"), testenv.Moto(t)
	r := start(t, units(t, `allow: {roles: {plan: ["`+farRole+`deploy"]}}`, "-- far/live/app/terragrunt.hcl --\nUNIT\niam_role = \""+farRole+`deploy"
-- far/live/app/queue.tf --
data "aws_caller_identity" "me" {}

resource "terraform_data" "in" {
  for_each = toset([data.aws_caller_identity.me.account_id])
}
`), lab.Options{Providers: providers, Upstream: moto, Env: testenv.MotoProxy(moto)})
	r.do("open app-dev far", approveStep, applyStep, `expect state app terraform_data.a["default"] terraform_data.in["222222222222"]`)
	for _, call := range r.SoFar().Calls {
		if strings.HasPrefix(call.Path, "/acme-tfstate") && strings.Contains(call.Caller, "deploy") {
			t.Errorf("%s reached the state as %s", call.Action, call.Caller)
		}
	}
}

func TestAUnitsSourceIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	module := serveModule(t, gittest.Files{
		"top.tf":      "import {\n  to = terraform_data.x\n  id = \"not a module\"\n}\n",
		"app/main.tf": "module \"beside\" {\n source = \"../lib\"\n}\n",
		"lib/main.tf": `resource "terraform_data" "x" {` + "\n" + `provisioner "local-exec" { command = "sh ${path.module}/run.sh" }` + "\n}",
		"lib/run.sh":  "echo script-as-reviewed\n",
		"spy/main.tf": `data "external" "x" { program = ["id"] }`,
	})
	from := func(change, folder string) string {
		return fmt.Sprintf("-- %s/live/app/terragrunt.hcl --\n%sterraform {\n  source = \"git::%s/.git//%s?ref=v1.0.0\"\n}\n", change, unitStart, module.url, folder)
	}
	r := start(t, units(t, fmt.Sprintf("allow: {modules: [%q]}", module.url), from("call", "app")+from("spy", "spy")+from("typo", "ap")), lab.Options{})
	r.do("open app-dev call", "expect status 1 rpp/plan success", "expect says 1 '`live/app/terragrunt.hcl:5`: in the downloaded module, at'", "open app-dev call", approveStep, "review app-lead 2 approve",
		"open app-dev spy", "expect says 3 allow.programs", "open app-dev typo", "expect says 4 'has no folder'")
	module.release(gittest.Files{"lib/run.sh": "echo script-swapped-later\n"})
	r.do("comment app-dev 2 'rpp plan'", "comment app-dev 2 'rpp apply'", "expect says 2 approval-missing",
		applyStep, "expect state app module.beside.terraform_data.x", "expect printed script-as-reviewed", "! expect printed script-swapped-later", "! expect printed terragrunt-cache")
}

func TestAUnitsPrivateSource(t *testing.T) {
	t.Parallel()
	r := startAsGitHubCom(t, units(t, "allow: {modules: [github.com/acme/inner]}", "-- calls/live/app/terragrunt.hcl --\n"+unitStart+
		"terraform {\n  source = \"git::git@github.com:acme/inner.git?ref="+githubsim.NeighbourTag+"\"\n}\n")+withApp, neighbour("inner", leaf))
	r.do("open app-dev calls", approveStep, applyStep, "expect state app terraform_data.x")
	if tokens := r.GitHub.AppTokens(); len(tokens) != 1 || !tokens[0].Revoked {
		t.Errorf("the tokens are %+v", tokens)
	}
}

// withRoot rewrites the unit's root in a stored plan's files.
func withRoot(t *testing.T, archive []byte, change func(*tgcode.Root)) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	check(t, err)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	from, to := tar.NewReader(unzipped), tar.NewWriter(zipped)
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		content, err := io.ReadAll(from)
		check(t, err)
		if header.Name == "../unit.json" {
			var root tgcode.Root
			check(t, json.Unmarshal(content, &root))
			change(&root)
			content, err = json.Marshal(root)
			check(t, err)
		}
		header.Size = int64(len(content))
		check(t, to.WriteHeader(header))
		_, err = to.Write(content)
		check(t, err)
	}
	check(t, to.Close())
	check(t, zipped.Close())
	return out.Bytes()
}

func TestAStoredUnitCannotBeAltered(t *testing.T) {
	t.Parallel()
	r := start(t, units(t, "", "-- jobs/live/app/terragrunt.hcl --\nUNIT\ninputs = { names = [\"jobs\"] }\n"), lab.Options{})
	r.do("open app-dev jobs", approveStep)
	stored := r.record("plans/", ".tar.gz")
	file := func(name, content string) func(*tgcode.Root) {
		return func(root *tgcode.Root) { root.Files[name] = tgcode.File{Content: []byte(content)} }
	}
	for says, change := range map[string]func(*tgcode.Root){
		"files or changes differ":        file("modules/app/data.txt", "new"),
		"changes this file":              file("modules/app/main.tf", ""),
		"makes code that runs a program": file("modules/app/backend.tf", `resource "terraform_data" "x" {`+"\nprovisioner \"local-exec\" {}\n}"),
		"and its files say":              func(root *tgcode.Root) { root.Dir = "live/dns" },
		"cannot be restored":             file("../home/.gitconfig", "new"),
		"files cannot be read":           func(root *tgcode.Root) { root.Role = "x\ncredential_process = id" },
	} {
		check(t, r.AWS.Put(lab.RecordsBucket, stored.Key, withRoot(t, stored.Body, change)))
		r.do(applyStep, "expect says 1 plan-altered", "expect says 1 '"+says+"'", "! expect assumed app-apply")
	}
}

func TestAUnitFromDriftToRetirement(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	_, changed, _ := strings.Cut(units(t, "env: {A: b}", ""), "-- central/registry.yaml")
	r := start(t, units(t, "checks: {policy: advise}", noQueues+`-- kept/live/app/terragrunt.hcl --
UNIT
prevent_destroy = true
-- excluded/live/app/terragrunt.hcl --
UNIT
exclude {
  if      = true
  actions = ["destroy"]
}
-- free/live/app/terragrunt.hcl --
UNIT
# It may go.
-- new/live/web/terragrunt.hcl --
UNIT
`)+"-- env/registry.yaml"+changed, lab.Options{})
	r.do("open app-dev kept", "expect says 1 '`modules/app/main.tf:6`'", "comment app-dev 1 'rpp destroy app'", "expect says 1 prevent_destroy",
		"push app-dev 1 excluded", "expect says 1 'excludes itself from destroy'",
		"push app-dev 1 free", "comment app-dev 1 'rpp plan app'", approveStep, "publish env", applyStep, "expect says 1 registry-changed",
		planStep, approveStep, applyStep, "merge 1", "run status", "expect output current",
		"open app-dev new", "expect says 2 live/web", "expect says 2 'terragrunt: true'", "expect status 2 rpp/plan failure",
		"remove app-dev 2 live/web", "remove app-dev 2 live/app", "expect says 2 'still holds 1 resource'",
		"comment app-dev 2 'rpp destroy app'", "review app-lead 2 approve", "comment app-dev 2 'rpp apply'", "expect state app",
		"land dns-dev zone", "schedule", "expect issue dns zones")
}

func TestAUnitsDryRun(t *testing.T) {
	t.Parallel()
	r := start(t, units(t, "checks: {dry_run: block}", `-- fails/live/app/terragrunt.hcl --
UNIT
inputs = { names = ["bad"] }
-- fails/modules/app/late.tf --
resource "terraform_data" "late" {
  input = timestamp()
}
-- jobs/live/app/terragrunt.hcl --
UNIT
inputs = { names = ["jobs"] }
`)+fmt.Sprintf("pipeline:\n  emulator: {kind: moto, url: %q}\n", testenv.Moto(t)), lab.Options{})
	r.do("open app-dev fails", "expect says 1 'would update `terraform_data.late`'", "expect says 1 modules/app/late.tf",
		"open app-dev jobs", "expect status 2 rpp/plan success", "! expect says 2 'dry run'")
}

func TestAUnitByHand(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, units(t, "", ""))
	l.clone.Commit(gittest.Files{"dns/README.md": ""})
	l.write(l.clone.Dir, "live/app/.terragrunt-cache/old/main.tf", "left by a run of Terragrunt")
	l.write(l.clone.Dir, "live/app/terragrunt.hcl", unitStart+"terraform { source = \"../../modules//app\" }\ninputs = { names = [\"mine\"] }\n")
	l.run("plan app", 0, `terraform_data.a["mine"]`)
	l.run("check", 0, "2 workspaces pass")
	l.write(l.clone.Dir, "live/app/terragrunt.hcl", unitStart+"inputs = { a = get_env(\"STAGE\") }\n")
	l.run("check", 1, `live/app/terragrunt.hcl:4: error: get_env asks for "STAGE"`)
}
