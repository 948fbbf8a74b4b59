package guard

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const registryStart = `version: 1
defaults:
  repo: acme/infra
  team: storage
  state: {bucket: acme-states, key: "{name}.tfstate", region: us-east-1, kms_key: alias/state}
  roles: {plan: "arn:aws:iam::111111111111:role/plan", apply: "arn:aws:iam::111111111111:role/apply"}
teams:
  storage: {members: [storage-dev, storage-lead]}
workspaces:
  network: {dir: network}
  app:
    dir: app
`

const reader, writer = "arn:aws:iam::222222222222:role/reader", "arn:aws:iam::222222222222:role/writer"

func load(t *testing.T, fields string) (*registry.Registry, *registry.Workspace) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "registry.yaml")
	if err := os.WriteFile(name, []byte(registryStart+fields+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	reg, problems := registry.Load(name)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return reg, reg.Find("app")
}

// tree reads files that each start with "== NAME" or "== NAME -> TARGET". The text before them is app/main.tf.
func tree(text string) fstest.MapFS {
	files := fstest.MapFS{}
	for file := range strings.SplitSeq("app/main.tf\n"+text, "\n== ") {
		name, content, _ := strings.Cut(file, "\n")
		if link, target, ok := strings.Cut(name, " -> "); ok {
			files[link] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		} else {
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	return files
}

func summary(found diag.List) string {
	var parts []string
	for _, d := range found {
		parts = append(parts, fmt.Sprintf("%s %s %s", d.Severity, d.Rule, strings.TrimPrefix(d.Place.String(), "app/")))
	}
	return strings.Join(parts, "; ")
}

func external(program string) string { return `data "external" "x" { program = ` + program + " }\n" }
func module(source string) string    { return `module "m" { source = "` + source + "\" }\n" }
func provider(source string) string {
	return "terraform {\nrequired_providers {\nrun = { source = \"" + source + "\" }\n}\n}\n"
}
func assume(role string) string {
	return "provider \"aws\" {\nassume_role { role_arn = " + role + " }\n}\n"
}
func state(config string) string {
	return "data \"terraform_remote_state\" \"x\" {\nbackend = \"s3\"\n" + config + "\n}\n"
}

func TestCheck(t *testing.T) {
	eachProgram := "module \"m\" {\nsource = \"../m\"\nfor_each = toset([\"a\", \"b\"])\nc = each.key\n}\n== m/m.tf\n" +
		external(`[var.c]`) + `variable "c" {}`
	const (
		token   = `allow: {programs: ["aws eks get-token"]}`
		acme    = `allow: {modules: [github.com/acme, terraform-aws-modules]}`
		roles   = `allow: {roles: {plan: ["` + reader + `"], apply: ["` + writer + `"]}}`
		program = "error program main.tf:1"
		source  = "error module-source main.tf:1"
		outside = "error outside-repository main.tf:1"
	)
	for name, c := range map[string]struct{ fields, code, want string }{
		"external":            {"", external(`["sh", "x.sh"]`), program},
		"with BOM and CRLF":   {"", "\ufeff" + strings.ReplaceAll(external(`["sh"]`), "\n", "\r\n"), program},
		"under another name":  {"", `data "run" "x" { program = ["sh"] }` + "\n" + provider("hashicorp/external"), program},
		"in a check":          {"", "check \"c\" {\n" + external(`["sh"]`) + "}", "error program main.tf:2"},
		"in a check, in JSON": {"", "\n== app/a.tf.json\n" + `{"check": {"c": {"data": {"external": {"x": {"program": ["sh"]}}}}}}`, "error program a.tf.json:1"},
		"local_command":       {"", `ephemeral "local_command" "x" { command = "id" }`, program},
		"listed":              {token, external(`concat(local.c, [aws_eks_cluster.x.id == "" ? "a" : "b"])`) + `locals { c = ["aws", "eks", "get-token"] }`, ""},
		"longer word":         {token, external(`["aws", "eks", "get-token2"]`), program},
		"unknown word":        {token, external(`["aws", "eks", try(base64decode("eA=="), "get-token")]`), program},
		"overridden":          {token, external(`["aws", "eks", "get-token"]`) + "\n== app/override.tf\n" + external(`["sh"]`), program},
		"optional attribute": {token, external(`[try(var.o.c, "aws"), "eks", "get-token"]`) +
			"variable \"o\" {\ntype = object({c = optional(string, \"sh\")})\ndefault = {}\n}", program},
		"second call": {token, "module \"a\" {\nsource = \"../m\"\nc = \"aws\"\n}\nmodule \"b\" {\nsource = \"../m\"\nc = \"sh\"\n}\n== m/m.tf\n" +
			external(`[var.c, "eks", "get-token"]`) + `variable "c" {}`, "error program m/m.tf:1"},
		"tofu file, ignored": {"", "\n== app/a.tofu\n" + external(`["sh"]`), ""},
		"tofu file":          {"engine: opentofu", "\n== app/a.tofu\n" + external(`["sh"]`), "error program a.tofu:1"},
		"encryption":         {"engine: opentofu", "terraform {\nencryption {\nkey_provider \"external\" \"k\" { command = [\"sh\"] }\n}\n}", "error program main.tf:3"},
		"exec attribute":     {"", "provider \"helm\" {\nkubernetes = {\nexec = { command = \"sh\" }\n}\n}", "error program main.tf:3"},
		"exec in JSON":       {token, "\n== app/a.tf.json\n" + `{"provider": {"helm": {"kubernetes": [{"exec": {"command": "sh"}}]}}}`, "error program a.tf.json:1"},
		"dynamic exec":       {token, "provider \"kubernetes\" {\ndynamic \"exec\" {\nfor_each = [\"sh\"]\ncontent { command = exec.value }\n}\n}", "error program main.tf:2"},
		"exec with a PATH":   {token, "provider \"kubernetes\" {\nexec {\ncommand = \"aws\"\nargs = [\"eks\", \"get-token\"]\nenv = { PATH = \".\" }\n}\n}", "error program main.tf:2"},
		"kubeconfig":         {"", `provider "kubernetes" { config_path = "kube.yaml" }`, program},
		"AWS config":         {"", `provider "aws" { shared_config_files = ["config"] }`, program},
		"provisioner":        {"", "\n== app/a.tf.json\n" + `{"resource": {"a_b": {"c": {"provisioner": [{"local-exec": {"command": "id"}}]}}}}`, "warning provisioner a.tf.json:1"},
		"action":             {"", `action "local_command" "x" {}`, "warning provisioner main.tf:1"},

		"official provider":    {"", provider("Registry.Terraform.io/HashiCorp/random"), ""},
		"look-alike namespace": {"", provider("hashicorp-labs/aws"), "error provider main.tf:3"},
		"look-alike host":      {"allow: {providers: [acme/*]}", provider("example.com/hashicorp/aws"), "error provider main.tf:3"},
		"whole namespace":      {"allow: {providers: [acme/*]}", provider("acme/tool"), ""},
		"plugins":              {"", "\n== app/terraform.d/plugins/x", "error committed-plugins terraform.d"},

		"scp source":         {acme, module("git@github.com:Acme/m.git//vpc?ref=v1.2.0"), ""},
		"longer owner":       {acme, module("github.com/acme-evil/m?ref=v1.0"), source},
		"host as user":       {acme, module("git::https://github.com@example.com/acme/m.git?ref=v1.0"), source},
		"dots in a source":   {acme, module("git::https://github.com/acme/%2e%2e/evil/m.git?ref=v1.0"), outside},
		"branch":             {acme, module("github.com/acme/m?ref=main"), "warning unpinned-module main.tf:1"},
		"no version":         {acme, module("terraform-aws-modules/vpc/aws"), "warning unpinned-module main.tf:1"},
		"source in a var":    {acme, module("${var.s}") + "variable \"s\" { default = \"github.com/acme/m\" }\n== app/terraform.tfvars\ns = \"github.com/evil/m?ref=v1\"", source},
		"unknown source":     {acme, module("github.com/acme/${var.s}") + `variable "s" {}`, source},
		"absolute source":    {acme, module("/opt/m"), outside},
		"link to a module":   {"", module("./m") + "\n== app/m -> ../../m", outside},
		"module cycle":       {"", module("../app"), "error  main.tf:1"},
		"file outside":       {"", `locals { a = file("${path.module}/../../${aws_vpc.x.id}") }`, outside},
		"cwd in a local":     {"", `locals { a = file(local.p) }` + "\n" + `locals { p = "${path.cwd}/../../a" }`, outside},
		"abspath, outside":   {"", `locals { a = file("${abspath(path.module)}/../../a") }`, outside},
		"abspath, inside":    {"", `locals { a = file("${abspath(path.module)}/../a") }`, ""},
		"file in a loop":     {"", `locals { a = [for f in ["a", "../../a"] : file(f)] }`, outside},
		"file left out":      {"", `locals { a = [for f in ["a", "/a"] : file(f) if f != "/a"] }`, ""},
		"file in a dynamic":  {"", "resource \"a_b\" \"c\" {\ndynamic \"d\" {\nfor_each = [\"/a\"]\ncontent { e = file(d.value) }\n}\n}", "error outside-repository main.tf:4"},
		"instances, listed":  {`allow: {programs: [a, b]}`, eachProgram, ""},
		"instances, one not": {`allow: {programs: [a]}`, eachProgram, "error program m/m.tf:1"},
		"file in home":       {"", `locals { a = file(pathexpand("~/.ssh/key")) }`, outside},
		"file inside":        {"", `locals { a = file("${path.cwd}/../policy.json") }`, ""},
		"file in JSON":       {"", "\n== app/a.tf.json\n" + `{"locals": {"a": ["${file(\"/etc/hosts\")}"]}}`, "error outside-repository a.tf.json:1"},
		"file by link":       {"", "data \"local_file\" \"x\" { filename = \"l\" }\n== app/l -> /etc/hosts", outside},
		"link in an archive": {"", "data \"archive_file\" \"x\" { source_dir = \"src\" }\n== app/src/l -> /etc/hosts", outside},

		"each state":    {"", state(`for_each = toset(["network"])` + "\n" + `config = { bucket = "acme-states", key = "${each.key}.tfstate" }`), "error remote-state main.tf:1"},
		"own state":     {"", state(`config = { bucket = "acme-states", key = "app.tfstate" }`), ""},
		"CLI workspace": {"allow: {read_state: [network]}", state("workspace = \"x\"\n" + `config = { bucket = "acme-states", key = "network.tfstate" }`), "error remote-state main.tf:1"},
		"unknown state": {"", state(`config = aws_vpc.x.tags`), "warning remote-state main.tf:1"},

		"role by phase":      {roles, assume("local.r") + `locals { r = terraform.applying ? "` + writer + `" : "` + reader + `" }`, ""},
		"apply role in plan": {roles, assume(`"` + writer + `"`), "error role main.tf:2"},
		"unlisted role":      {"", assume(`"` + reader + `"`), "error role main.tf:2"},
		"phase by index":     {"", assume(`terraform["applying"] ? "` + writer + `" : "` + reader + `"`), "error role main.tf:2; error role main.tf:2"},
		"unlisted roles":     {"", assume(`terraform.applying ? "` + writer + `" : "` + reader + `"`), "error role main.tf:2; error role main.tf:2"},
		"profile":            {"", `provider "aws" { profile = "prod" }`, "error profile main.tf:1"},
		"key":                {"", `provider "aws" { secret_key = "hunter2" }`, "error credentials main.tf:1"},
		"proxy":              {"", `provider "aws" { https_proxy = "http://me:hunter2@127.0.0.1" }`, "error endpoint main.tf:1"},
		"password":           {"", module("git::https://me:hunter2@example.com/m.git?ref=v1&sshkey=hunter2"), source},
		"AWS's own endpoint": {"", "provider \"aws\" {\nendpoints { sts = \"https://sts.eu-west-1.amazonaws.com\" }\n}", ""},
		"bucket as endpoint": {"", "provider \"aws\" {\nendpoints { sts = \"https://sts.s3.amazonaws.com\" }\n}", "error endpoint main.tf:2"},
	} {
		t.Run(name, func(t *testing.T) {
			reg, workspace := load(t, "    "+c.fields)
			found := Check(tree(c.code), reg, workspace)
			if summary(found) != c.want || strings.Contains(found.String(), "hunter2") {
				t.Fatalf("want %q, got %q:\n%s", c.want, summary(found), found)
			}
			if len(found) == 0 || found[0].Snippet == "" {
				return
			}
			fields := strings.TrimPrefix(found[0].Snippet, "workspaces:\n  app:\n")
			if strings.HasPrefix(c.fields, "engine") {
				fields += "    " + c.fields
			}
			reg, workspace = load(t, fields)
			if again := Check(tree(c.code), reg, workspace); again.HasErrors() {
				t.Errorf("the lines shown do not allow it:\n%s%s", found, again)
			}
		})
	}
}

func TestDownloaded(t *testing.T) {
	const installed = `
== app/.terraform/modules/modules.json
{"Modules": [{"Key": "", "Dir": "."}, {"Key": "m", "Dir": ".terraform/modules/m"}, {"Key": "m.in", "Dir": ".terraform/modules/m/in"}]}
== app/.terraform/modules/m/main.tf
variable "build" { default = true }
module "in" {
  source = "./in"
  build  = var.build
}
== app/.terraform/modules/m/in/package.tf
variable "build" {}
data "external" "x" {
  count   = var.build ? 1 : 0
  program = ["python3", "package.py"]
}`
	call := module("github.com/acme/m?ref=v1.0")
	for name, c := range map[string]struct {
		fields, code, want, mention string
		runs                        bool
	}{
		"hidden program": {"", call + installed, "error program main.tf:1", "m/in/package.tf:2", true},
		"allowed":        {"allow: {programs: [python3]}", call + installed, "", "", true},
		"switched off":   {"", "module \"m\" {\nsource = \"github.com/acme/m\"\nbuild = false\n}" + installed, "", "", false},
		"nested source":  {"allow: {programs: true}", call + installed + "\n" + module("example.com/x.zip"), "error unreadable main.tf:1; error module-source main.tf:1", "example.com", true},
		"no record":      {"", call, "error  main.tf:1", "no record", false},
		"own code":       {"", external(`["sh"]`), "", "", false},
		"lock file":      {"", "\n== app/.terraform.lock.hcl\nprovider \"registry.terraform.io/acme/x\" {}", "error provider .terraform.lock.hcl:1", "acme/x", false},
	} {
		t.Run(name, func(t *testing.T) {
			reg, workspace := load(t, "    "+c.fields)
			found, runs := Downloaded(tree(c.code), reg, workspace)
			if summary(found) != c.want || runs != c.runs || !strings.Contains(found.String(), c.mention) {
				t.Errorf("want %q and %v, got %q and %v:\n%s", c.want, c.runs, summary(found), runs, found)
			}
		})
	}
}

func TestNeedsIgnoresWhatIsGranted(t *testing.T) {
	reg, workspace := load(t, "    allow: {providers: [acme/tool, acme/unused]}")
	needs := Needs(tree(provider("acme/tool")+external(`["sh", "x.sh", "argument"]`)), reg, workspace).Allow
	if !slices.Equal(needs.Providers, []string{"acme/tool"}) || !slices.Equal(needs.Programs.Commands, []string{"sh x.sh"}) {
		t.Errorf("got %+v", needs)
	}
}
