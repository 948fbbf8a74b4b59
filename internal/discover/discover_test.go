package discover

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/registry"
)

type files map[string]string

func s3(arguments ...string) string {
	return "terraform {\n backend \"s3\" {\n" + strings.Join(arguments, "\n") + "\n}\n}\n"
}

const unit = "include {\npath = find_in_parent_folders()\n}\n"

func address(key string) string {
	return fmt.Sprintf("bucket = \"states\"\nkey = %q\nregion = \"eu-west-2\"\n", key)
}

func draftOf(t *testing.T, repo files) (*Result, fstest.MapFS, string) {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, content := range repo {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	result, err := Repository(t.Context(), fsys, "acme/infra", ".", nil)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := result.WriteYAML(&out); err != nil {
		t.Fatal(err)
	}
	return result, fsys, out.String()
}

var gapPattern = regexp.MustCompile(`"<fill in: ([^"]*)>"`)

// fill fills every gap but the one with the given index.
func fill(draft string, except int) string {
	n := -1
	return gapPattern.ReplaceAllStringFunc(draft, func(gap string) string {
		if n++; n == except {
			return gap
		}
		for _, pair := range [][2]string{
			{"KMS", "none"}, {"region", "eu-west-2"}, {"'s key", `"{name}.tfstate"`}, {"each state", "s3://other/key"},
			{"secret's", "arn:aws:ssm:eu-west-2:111111111111:parameter/p"}, {"role", fmt.Sprintf(`"arn:aws:iam::111111111111:role/{team}%d"`, n)},
		} {
			if strings.Contains(gap, pair[0]) {
				return pair[1]
			}
		}
		return fmt.Sprint("filled", n)
	})
}

func load(t *testing.T, content string) (*registry.Registry, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "registry.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	reg, found := registry.Load(path)
	if found.HasErrors() {
		return nil, found.String()
	}
	return reg, ""
}

func TestDrafts(t *testing.T) {
	const role = `"arn:aws:iam::222222222222:role/deploy"`
	for name, c := range map[string]struct {
		repo files
		// want has a line for each workspace: name, state, var files. The rest must be in the YAML.
		want, inYAML []string
	}{
		"whole block": {
			files{"envs/prod/main.tf": s3(address("prod"), `dynamodb_table = "locks"`) + `module "m" { source = "../../m" }`, "m/main.tf": s3()},
			[]string{"infra-prod states/prod []"}, []string{"dynamodb_table: locks"},
		},
		"empty block": {files{"main.tf": s3()}, []string{"infra / []"}, []string{"the state's key"}},
		"backend files": {
			files{
				"app/main.tf": s3(), "app/backend.hcl": "\ufeffbucket = \"states\"\r\n", "app/backend-dev.conf": `key = "dev"`,
				"app/env/prod.s3.tfbackend": `key = "prod"`, "app/qa/backend.tfvars": `key = "qa"`, "app/example.tfbackend": `key = "x"`,
				"app/common.tfvars": "a = 1", "app/vars/prod.tfvars": "a = 2", "app/terraform.tfvars": "a = 3", "app/eu.tfvars": "a = 4",
			},
			[]string{"infra-app-dev states/dev [common.tfvars]", "infra-app-prod states/prod [common.tfvars vars/prod.tfvars]", "infra-app-qa states/qa [common.tfvars]"},
			[]string{"app/eu.tfvars matches no backend file"},
		},
		"files above the roots": {
			files{"a/main.tf": s3(`key = "a"`), "b/main.tf": s3(), "backend.hcl": `bucket = "states"`, "backends/b.hcl": `key = "b"`},
			[]string{"infra-a states/a []", "infra-b states/b []"}, nil,
		},
		"CLI workspaces by var file": {
			files{"main.tf": s3(address("k"), `workspace_key_prefix = "w"`), "dev.tfvars": "a = 1", "prod.tfvars": "b = 2"},
			[]string{"infra-dev states/w/dev/k [dev.tfvars]", "infra-prod states/w/prod/k [prod.tfvars]"}, nil,
		},
		"unnamed CLI workspaces": {
			files{"main.tf": s3(address("k")) + "provider \"aws\" {\n profile = terraform.workspace\n}"},
			[]string{"infra states/k []"}, []string{"the CLI workspace, or default", "each profile that the code works out"},
		},
		"parts of one var file": {
			files{"main.tf": s3(address("k")), "dns.tfvars": "a = 1", "network.tfvars": "b = 2"},
			[]string{"infra states/k [dns.tfvars network.tfvars]"}, nil,
		},
		"grants": {
			files{"net/main.tf": s3(address("net"), "assume_role = { role_arn = "+role+" }", `profile = "ops"`), "app/main.tf": s3(address("app")) +
				"provider \"aws\" {\n assume_role {\n role_arn = " + role + "\n}\n}\n" + `module "m" { source = "acme/vpc/aws" }` +
				"\ndata \"terraform_remote_state\" \"n\" {\n backend = \"s3\"\n config = {\n" + address("net") + "}\n}\n" +
				"variable \"size\" {}\nvariable \"db_password\" { sensitive = true }\nvariable \"token\" { ephemeral = true }"},
			[]string{"infra-app states/app []", "infra-net states/net []"},
			[]string{"[acme/vpc/aws]", "[infra-net]", "ops:", "TF_VAR_db_password", "Nothing chooses", "<fill in: the value of size>"},
		},
		"OpenTofu": {
			files{"main.tofu": s3(`bucket = local.b`, `key = "k"`) + "locals { b = \"states\" }\nterraform { required_version = \"~> 1.8.0\" }"},
			[]string{"infra states/k []"}, []string{"engine: opentofu", "a lock table"},
		},
		"names": {
			files{"a-b/main.tf": s3(address("1")), "a/b/main.tf": s3(address("2")), "é/main.tf": s3(address("3"))},
			[]string{"infra-a-b states/1 []", "infra-a-b-2 states/2 []", "infra states/3 []"}, nil,
		},
		"units": {
			files{
				"live/terragrunt.hcl": "locals { all = read_tfvars_file(\"../../${get_env(\"STAGE\")}.tfvars\") }\nremote_state {\nbackend = \"s3\"\nconfig = {\n" + address("${path_relative_to_include()}") + "}\n}",
				"live/dev.tfvars":     "", "modules/m/main.tf": s3() + `variable "size" {}`,
				"live/dev/vpc/terragrunt.hcl": unit + "terraform {\nsource = \"../../../modules//m\"\nafter_hook \"h\" {\ncommands = [\"apply\"]\nexecute = [\"id\"]\n}\n}",
				"live/dev/app/terragrunt.hcl": unit + "terraform { source = \"github.com/acme/m?ref=v${get_env(\"RELEASE\")}\" }\ndependency \"vpc\" { config_path = \"../vpc\" }\n" +
					`inputs = { a = get_env("API_TOKEN"), b = get_env("OTHER", ""), c = file("secret.txt") }`,
			},
			[]string{"infra-dev-app states/dev/app []", "infra-dev-vpc states/dev/vpc []"},
			[]string{
				"terragrunt: true", "STAGE: dev", "the value of RELEASE", "API_TOKEN: ", "also asks for OTHER", "live/dev/app/secret.txt", "modules: [github.com/acme/m]",
				"depends_on: [infra-dev-vpc]", "read_state: [infra-dev-vpc]", "the value of size", "rpp refuses this unit as it stands",
			},
		},
		"unsupported": {
			files{
				"ok/main.tf": s3(address("k")), "grunt/terragrunt.hcl": "skip = true", "stack/terragrunt.stack.hcl": "", "odd\n[x]/main.tf": s3(), "local/main.tf": `provider "aws" {}`,
				"gcs/main.tf": "terraform {\n backend \"gcs\" {}\n}", "plain/main.tf": s3(address("p"), "encrypt = false"),
				"old/main.tf": s3() + `terraform { required_version = "~> 0.12.0" }`, "broken/main.tf": s3() + "{",
			},
			[]string{"infra-ok states/k []"},
			[]string{"- broken\n      - gcs\n      - grunt\n      - odd??x?\n      - old\n      - plain\n", "local has no backend", "Terragrunt's stacks", "only 1.5 or later"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, fsys, draft := draftOf(t, c.repo)
			var got []string
			for _, w := range result.Workspaces {
				got = append(got, fmt.Sprintf("%s %s/%s %v", w.Name, w.State.Bucket, w.State.ObjectKey(), w.VarFiles))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for _, want := range c.inYAML {
				if !strings.Contains(draft, want) {
					t.Errorf("no %q in\n%s", want, draft)
				}
			}
			for i, gap := range gapPattern.FindAllString(draft, -1) {
				if reg, _ := load(t, fill(draft, i)); reg != nil {
					t.Errorf("the registry takes %s", gap)
				}
			}
			reg, problems := load(t, fill(draft, -1))
			if reg == nil {
				t.Fatalf("%s\n%s", problems, draft)
			}
			for _, w := range reg.All() {
				// What a filled gap makes known is the team's to list.
				subject := &check.Subject{Registry: reg, Workspace: w, Code: fsys, Selection: check.Selection{ProtectOnly: true}}
				if found, err := check.Run(t.Context(), subject, check.OnCode); err != nil || found.HasErrors() && !strings.Contains(draft, "works out") && w.Name != "infra-dev-vpc" {
					t.Errorf("%s\n%s", found, draft)
				}
			}
		})
	}
}

func TestConflicts(t *testing.T) {
	block := s3(address("k"), `role_arn = "arn:aws:iam::222222222222:role/state"`)
	result, _, draft := draftOf(t, files{"a/main.tf": block, "b/main.tf": block, "c/main.tf": s3(), "d/main.tf": s3(), "CODEOWNERS": "/a/ @storage-lead"})
	if got := result.Conflicts.String(); len(result.Conflicts) != 2 || !strings.Contains(got, `a and b share the state "s3://states/k"`) || !strings.Contains(got, "different teams") {
		t.Errorf("got %s", got)
	}
	if _, problems := load(t, fill(draft, -1)); !strings.Contains(problems, "has the same state") {
		t.Errorf("got %q", problems)
	}
}

func TestCodeOwnersPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"*": true, "*.tf": true, "/envs/": true, "envs": true, "prod/": true, "/envs/prod": true, "envs/*/": true, "**/prod": true,
		"/envs/**": true, "/envs/prod/*": true, "/envs/*": false, "/prod/": false, "Envs/": false, "main.tf/": false, "/envs/pro": false, "[e]nvs": false,
	} {
		if got := ownersOf(parseCodeOwners(pattern+" @storage-lead"), []string{"envs/prod/main.tf"}); (got != nil) != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}

func TestTeams(t *testing.T) {
	const owners = "\ufeff* @Acme/Platform # all\r\n\r\n/a/ @storage-lead\t@storage-dev\r\n/b/ dns@example.com\r\n/c/\r\n/d/ nobody\r\n"
	for _, places := range [][2]string{{".github/CODEOWNERS", "CODEOWNERS"}, {"CODEOWNERS", "docs/CODEOWNERS"}, {"docs/CODEOWNERS", "a/CODEOWNERS"}} {
		result, _, draft := draftOf(t, files{places[0]: owners, places[1]: "* @unread", "a/main.tf": s3(), "b/main.tf": s3(), "c/main.tf": s3(), "d/main.tf": s3()})
		var got []string
		for _, team := range result.Teams {
			got = append(got, fmt.Sprint(*team))
		}
		want := []string{"{storage-dev [storage-dev storage-lead] [] []}", "{dns [] [] [dns@example.com]}", "{infra-owners [] [] []}", "{platform [] [acme/platform] []}"}
		if reg, problems := load(t, fill(draft, -1)); reg == nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q\n%s", places[0], got, problems)
		}
	}
}
