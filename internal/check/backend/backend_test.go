package backend

import (
	"encoding/json"
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

const (
	keyID  = "11111111-1111-4111-8111-111111111111"
	kmsARN = "arn:aws:kms:us-east-1:111111111111:"
	secret = "hunter2"
)

type (
	// files are relative to the workspace's folder. Content that starts with "-> " makes a link.
	files map[string]string
	edit  func(*registry.Workspace)
)

// block puts its first argument on line 3.
func block(arguments string) string {
	return "terraform {\nbackend \"s3\" {\n" + arguments + "\n}\n}\n"
}

// expect runs the check. An empty want means that nothing is found.
func expect(t *testing.T, code files, change edit, want string) {
	t.Helper()
	workspace := &registry.Workspace{
		Name: "storage", Dir: "prod", Engine: registry.Terraform,
		State: registry.State{Bucket: "states", Key: "storage.tfstate", Region: "us-east-1", KMSKey: kmsARN + "key/" + keyID},
		Roles: registry.ByPhase[registry.RoleARN]{Plan: "arn:aws:iam::111111111111:role/plan", Apply: "arn:aws:iam::111111111111:role/apply"},
		Allow: registry.Allow{Roles: registry.ByPhase[[]registry.RoleARN]{Apply: []registry.RoleARN{"listed"}}},

		Profiles: map[string]registry.ByPhase[registry.RoleARN]{"listed": {}},
	}
	if change != nil {
		change(workspace)
	}
	reg := &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{
		"storage": workspace, "network": {Name: "network", State: registry.State{Bucket: "states", Key: "network.tfstate"}},
	}}
	fsys := fstest.MapFS{}
	for name, content := range code {
		file := &fstest.MapFile{Data: []byte(content)}
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			file = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
		fsys[path.Join("prod", name)] = file
	}
	found := Check(fsys, reg, workspace)
	if got := found.String(); found.HasErrors() != (want != "") || !strings.Contains(got, want) || strings.Contains(got, secret) {
		t.Errorf("%v\ngot:  %s\nwant: %s", code, got, want)
	}
	for _, finding := range found {
		if finding.Check != Name || finding.File == "" || finding.Fix == "" {
			t.Errorf("incomplete finding: %#v", finding)
		}
		if strings.Contains(finding.Snippet, "network.tfstate") {
			t.Errorf("offers another workspace's state: %s", finding)
		}
	}
}

func TestArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		``: "",
		"bucket = \"states\"\nkey = \"${\"storage\"}.tfstate\"\nregion = true ? \"us-east-1\" : \"x\"":         "",
		"bucket = \"\"\nkey = null\nendpoints = {}\ninsecure = false\nprofile = \"\"":                          "",
		"encrypt = \"true\"\nuse_lockfile = true\nacl = \"private\"\nskip_s3_checksum = true\nmax_retries = 3": "",
		`workspace_key_prefix = "unused"`:                          "",
		`kms_key_id = "` + keyID + `"`:                             "",
		`profile = "listed"`:                                       "",
		`assume_role = { role_arn = "listed", external_id = "x" }`: "",
		`role_arn = "arn:aws:iam::111111111111:role/apply"`:        "",

		`key = "network.tfstate"`:        `prod/main.tf:3: error: key "network.tfstate" leads to the state of network`,
		`key = "Storage.tfstate"`:        "state:\n          key: \"Storage.tfstate\"",
		"key = <<E\nstorage.tfstate\nE":  `"storage.tfstate\n" is not`,
		`key = ["storage.tfstate"]`:      "a list",
		`key = var.key`:                  "allows no variable",
		`key = lower("storage.tfstate")`: "allows no variable",
		`bucket = "other"`:               `gives storage "states"`,
		`region = "eu-west-1"`:           `gives storage "us-east-1"`,
		`kms_key_id = "alias/other"`:     `kms_key: "alias/other"`,
		`kms_key_id = "arn:aws:kms:us-east-1:222222222222:key/` + keyID + `"`: "kms_key_id",
		`dynamodb_table = "locks"`:                       `dynamodb_table: "locks"`,
		`encrypt = "false"`:                              "encrypt is not true",
		`use_lockfile = false`:                           "use_lockfile is not true",
		`acl = "authenticated-read"`:                     "let others read",
		`profile = "other"`:                              "profiles:",
		`role_arn = "admin"`:                             "- \"listed\"\n              - \"admin\"",
		`assume_role = { role_arn = "admin" }`:           `role "admin"`,
		`assume_role { role_arn = "admin" }`:             `role "admin"`,
		`assume_role = { role_arn = "listed", new = 1 }`: "assume_role.new",
		`assume_role = { duration = "1h" }`:              "no role_arn",
		`assume_role = "listed"`:                         "not an object",
		`endpoints { s3 = "x" }`:                         "endpoints changes",
		`state_tags = {}`:                                "does not know",
		`Bucket = "` + secret + `"`:                      "does not know",
	} {
		expect(t, files{"main.tf": block(arguments)}, nil, want)
	}
}

func TestForbiddenArgumentsAreNamedAndNeverPrinted(t *testing.T) {
	for name := range strings.FieldsSeq(`endpoints endpoint dynamodb_endpoint iam_endpoint sts_endpoint sts_region use_path_style
		force_path_style use_fips_endpoint use_dualstack_endpoint http_proxy https_proxy no_proxy custom_ca_bundle insecure access_key
		secret_key token ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode assume_role_with_web_identity
		shared_config_files shared_credentials_files shared_credentials_file sse_customer_key`) {
		expect(t, files{"main.tf": block(name + ` = "` + secret + `"`)}, nil, ":3: error: "+name)
		expect(t, files{"main.tf": block(name + ` = var.x`)}, nil, ":3: error: "+name)
	}
}

func TestRegistryVariations(t *testing.T) {
	named := func(w *registry.Workspace) { w.State.CLIWorkspace = "prod" }
	table := func(w *registry.Workspace) { w.State.DynamoDBTable = "locks" }
	alias := func(w *registry.Workspace) { w.State.KMSKey = "alias/a" }
	none := func(w *registry.Workspace) { w.State.KMSKey = registry.NoKMSKey }
	for _, test := range []struct {
		change          edit
		arguments, want string
	}{
		{named, `workspace_key_prefix = "env:"`, ""},
		{named, `workspace_key_prefix = "other"`, "workspace_key_prefix"},
		{named, `workspace_key_prefix = ""`, "workspace_key_prefix"},
		{table, "dynamodb_table = \"locks\"\nuse_lockfile = false", ""},
		{table, `dynamodb_table = "other"`, `gives storage "locks"`},
		{alias, `kms_key_id = "` + kmsARN + `alias/a"`, ""},
		{none, `encrypt = true`, ""},
		{none, `kms_key_id = "none"`, "gives storage none"},
	} {
		expect(t, files{"main.tf": block(test.arguments)}, test.change, test.want)
	}
}

func TestFiles(t *testing.T) {
	good, bad := block(""), block(`key = "other"`)
	inJSON := func(s3 string) string { return `{"terraform": {"backend": {"s3": ` + s3 + `}}}` }
	for _, test := range []struct {
		code files
		want string
	}{
		{files{"a.tf": good, ".b.tf": bad, "a.tf~": bad, "a.tofu": bad, "child/a.tf": bad}, ""},
		{files{"a.tf": bad, "a_override.tf": bad, "override.tf": good}, ""},
		{files{"a.tf.json": inJSON(`[{"//": "note", "key": "storage.tfstate", "assume_role": {"role_arn": "listed"}}]`)}, ""},
		{files{".": "-> real", "../real/a.tf": "-> ../shared.tf", "../shared.tf": good}, ""},
		{files{"a.tf": good, "a_override.tf": good, "z_override.tf.json": inJSON("{\n\"key\": \"other\"}")}, "z_override.tf.json:2"},
		{files{"a.tf.json": inJSON(`{"key": "storage.tfstate", "key": "other"}`)}, "Duplicate"},
		{files{"a.tf.json": inJSON(`[{}, {}]`)}, "already a backend"},
		{files{"a.tf": good, "b.tf": good}, "b.tf:2: error: there is already a backend or cloud block, at prod/a.tf:2"},
		{files{"a.tf": good, "override.tf": good + good}, "already a backend"},
		{files{"a.tf": good, "override.tf": "terraform {\ncloud {}\n}"}, "a cloud block"},
		{files{"a.tf": "terraform {\nbackend \"local\" {}\n}"}, `"local"`},
		{files{"a.tf": good, "b.tf": "locals {\na = \"" + secret + "\n}"}, "b.tf:2"},
		{files{"a.tf": ""}, "no backend block"},
		{files{"a.tofu": good}, "no code that terraform reads"},
		{files{}, "does not exist"},
		{files{".": "-> ../outside"}, "out of the repository"},
		{files{"a.tf": good, "b.tf": "-> /b.tf"}, "prod/b.tf: error"},
		{files{"a.tf": good, ".terraform/environment": "x"}, ".terraform is committed"},
		{files{"a.tf": good, "terraform.tfstate": "{}"}, "terraform.tfstate is committed"},
		{files{"a.tf": good, "terragrunt.hcl": ""}, "Terragrunt"},
	} {
		expect(t, test.code, nil, test.want)
	}
}

func TestOpenTofu(t *testing.T) {
	code := block("key = local.key\nstate_tags = { a = 1 }") + `locals { key = "${var.name}.tfstate" }` + "\n"
	withDefault := code + `variable "name" { default = "storage" }`
	for _, test := range []struct {
		code   files
		change edit
		want   string
	}{
		{files{"a.tf": withDefault}, nil, ""},
		{files{"a.tf": block(""), "a.tofu": block(`key = "other"`)}, nil, "a.tofu:3"},
		{files{"a.tf": code + `variable "name" {}`}, nil, "cannot be known"},
		{files{"a.tf": code + "variable \"name\" {\nsensitive = true\ndefault = \"" + secret + "\"\n}"}, nil, "cannot be known"},
		{files{"a.tf": withDefault, "terraform.tfvars": `name = "storage"`, "a.auto.tfvars.json": `{"name": "network"}`}, nil, "state of network"},
		{files{"a.tf": withDefault, "terraform.tfvars": `name =`}, nil, "terraform.tfvars:1"},
		{files{"a.tf": withDefault, "p.tfvars": `name = "network"`}, func(w *registry.Workspace) { w.VarFiles = []string{"p.tfvars"} }, "state of network"},
		{files{"a.tf": withDefault}, func(w *registry.Workspace) { w.Vars = map[string]json.RawMessage{"name": []byte(`"network"`)} }, "state of network"},
		{files{"a.tf": withDefault}, func(w *registry.Workspace) { w.Secrets.Apply = map[string]registry.SecretARN{"TF_VAR_name": "arn"} }, "cannot be known"},
		{files{"a.tf": block("") + "terraform {\nencryption {}\n}"}, nil, "encryption block"},
	} {
		expect(t, test.code, func(w *registry.Workspace) {
			w.Engine = registry.OpenTofu
			if test.change != nil {
				test.change(w)
			}
		}, test.want)
	}
}
