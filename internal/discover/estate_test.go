package discover

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestEnvironments(t *testing.T) {
	inAccount := func(account, key string) string {
		return s3(fmt.Sprintf("bucket = \"tf-%s\"\nkey = %q\nregion = \"eu-west-2\"", account, key))
	}
	root := s3(address("k"))
	for name, c := range map[string]struct {
		repo   files
		inYAML []string
	}{
		"folders": {
			files{"envs/dev/shop/main.tf": inAccount("111111111111", "shop/dev"), "envs/prod/shop/main.tf": inAccount("222222222222", "shop/prod")},
			[]string{`dir: "envs/{env}/shop"`, `bucket: "tf-{account}"`, `key: "shop/{env}"`, `prod: {params: {account: "222222222222"}}`},
		},
		"var files": {
			files{"main.tf": s3(address("k"), `workspace_key_prefix = "w"`), "dev.tfvars": "a = 1", "prod.tfvars": "a = 2"},
			[]string{`cli_workspace: "{env}"`, `var_files: ["{env}.tfvars"]`, "environments: [dev, prod]"},
		},
		"a map by workspace": {
			files{"main.tf": root + "locals {\n sizes = { blue = 1, green = 2 }\n size = local.sizes[terraform.workspace]\n}"},
			[]string{`cli_workspace: "{env}"`, "environments: [blue, green]", "terraform workspace list"},
		},
		"a start that the code cuts off": {
			files{"main.tf": root + `locals {
 app  = "shop"
 env  = trimprefix(terraform.workspace, "${local.app}-")
 live = substr(terraform.workspace, length(local.app), length(terraform.workspace)) == "-prod"
 test = contains(["dev", "qa"], local.env)
}`},
			[]string{`cli_workspace: "shop-{env}"`, "environments: [dev, prod, qa]"},
		},
		"one name is not all of them": {
			files{"main.tf": root + `locals { live = terraform.workspace == "prod" }`}, []string{"the CLI workspace, or default"},
		},
	} {
		_, _, draft := draftOf(t, c.repo)
		for _, want := range c.inYAML {
			if !strings.Contains(draft, want) {
				t.Errorf("%s: no %q in\n%s", name, want, draft)
			}
		}
	}
}

func randomRepository(random *rand.Rand) files {
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	repo := files{"CODEOWNERS": "* @platform-lead\n/shop*/ @storage-lead\n"}
	for i := range 1 + random.IntN(6) {
		app := pick("shop", "dns", "prod", "shop-dev")
		extra := pick("", "", `module "m" { source = "acme/vpc/aws" }`, `variable "size" {}`, `locals { a = { dev = 1, qa = 2 }[terraform.workspace] }`)
		stages := []string{"dev", "prod", "pre-prod"}[:1+random.IntN(3)]
		settings := pick("", `dynamodb_table = "locks"`, `kms_key_id = "alias/k"`)
		byFile := random.IntN(2) == 0
		for n, stage := range stages {
			dir := fmt.Sprintf("%s%d", app, i)
			place := fmt.Sprintf("bucket = %q\nkey = %q\nregion = \"eu-west-2\"\n%s\n", pick("states", "states", "tf-"+stage, fmt.Sprint("tf-11111111111", n)), dir+"/"+pick(stage, stage, fmt.Sprint(n)), settings)
			if byFile {
				repo[dir+"/main.tf"], repo[dir+"/"+stage+".tfbackend"] = s3()+extra, place
				repo[dir+"/"+pick(stage, stage, "other")+".tfvars"] = ""
			} else {
				repo[dir+"/"+stage+pick("/main.tf", "/main.tf", "/main.tofu")] = s3(place) + extra
			}
		}
	}
	return repo
}

func expectSame(t *testing.T, result *Result, reg *registry.Registry, draft string) {
	t.Helper()
	for _, w := range result.Workspaces {
		got := reg.Workspaces[w.Name]
		if got == nil {
			t.Fatalf("no %s in\n%s", w.Name, draft)
		}
		state := got.State
		if w.lacks(KMSKey) {
			state.KMSKey = ""
		}
		if w.lacks(CLIWorkspace) {
			state.CLIWorkspace = ""
		}
		if got.Dir != w.Dir || got.Team != w.Team || got.Engine != w.Engine || state != w.State || !slices.Equal(got.VarFiles, w.VarFiles) ||
			!slices.Equal(got.Allow.Modules, w.Allow.Modules) || len(got.Vars) != len(w.UnsetVars) {
			t.Fatalf("the YAML makes %+v of %+v:\n%s", got, w, draft)
		}
	}
}

func TestTheYAMLSaysWhatTheJSONLists(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 2))
	for range 300 {
		result, _, draft := draftOf(t, randomRepository(random))
		reg, problems := load(t, fill(draft, -1))
		if reg == nil || len(reg.Workspaces) != len(result.Workspaces) || len(result.Workspaces) == 0 {
			t.Fatalf("%s\n%s", problems, draft)
		}
		expectSame(t, result, reg, draft)
		if gaps := gapPattern.FindAllString(draft, -1); len(slices.Compact(slices.Sorted(slices.Values(gaps)))) != len(gaps) {
			t.Fatalf("a gap stands twice:\n%s", draft)
		}
	}
}

func TestMergePrintsOnlyWhatIsNew(t *testing.T) {
	const known = `version: 1
repos: {acme/infra: {ignore: [old]}}
environments: {dev: {}}
defaults:
  repo: acme/infra
  environments: [dev]
  state: {bucket: states, key: "{dir}", region: eu-west-2, kms_key: alias/k, cli_workspace: main}
  roles: {plan: "arn:aws:iam::{account}:role/{team}-plan", apply: "arn:aws:iam::{account}:role/{team}-apply"}
teams: {storage: {members: [storage-lead]}}
workspaces:
  network: {team: storage, dir: net, environments: [], state: {cli_workspace: default}, params: {account: "111111111111"}}
  infra-app: {team: storage, dir: elsewhere, params: {account: "111111111111"}}
  svc: {team: storage, dir: "services/*", state: {key: "services/{folder}"}, params: {account: "111111111111"}}
`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(known), 0o600); err != nil {
		t.Fatal(err)
	}
	sources, found := registry.LoadSources(dir)
	if sources == nil {
		t.Fatal(found)
	}
	_, fsys, _ := draftOf(t, files{
		"CODEOWNERS": "* @storage-lead\n/dns/ @dns-lead", "net/main.tf": s3(address("net")), "old/main.tf": s3(), "services/billing/main.tf": s3(),
		"gcs/main.tf": "terraform {\n backend \"gcs\" {}\n}", "dns/dev/main.tf": s3(address("dns/dev")), "dns/prod/main.tf": s3(address("dns/prod")),
		"app/main.tf": s3(address("app")) + "data \"terraform_remote_state\" \"n\" {\n backend = \"s3\"\n config = {\n" + address("net") + "}\n}\n",
	})
	result, err := Repository(t.Context(), fsys, "acme/infra", ".", sources)
	var draft bytes.Buffer
	if err != nil || result.WriteYAML(&draft) != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"infra-app-2:": true, "read_state: [network]": true, "team: storage": true, "dns-lead": true, "prod: {}": true, "ignore list of acme/infra: gcs": true,
		"bucket:": false, "kms_key": false, "roles": false, "dir: net": false, "billing": false, "dir: old": false, "storage-lead": false,
	} {
		if strings.Contains(draft.String(), text) != want {
			t.Errorf("whether it has %q should be %t:\n%s", text, want, &draft)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "b.yaml"), gapPattern.ReplaceAll(draft.Bytes(), []byte("222222222222")), 0o600); err != nil {
		t.Fatal(err)
	}
	if sources, found = registry.LoadSources(dir); sources == nil {
		t.Fatalf("%s\n%s", found, &draft)
	}
	expectSame(t, result, sources.Registry, draft.String())
	if again, err := Repository(t.Context(), fsys, "acme/infra", ".", sources); err != nil || len(again.Workspaces)+len(again.Teams) > 0 {
		t.Errorf("a second run gives %v, %v", again.Workspaces, err)
	}
}

func TestOwnersAreThoseOfMostFiles(t *testing.T) {
	result, _, draft := draftOf(t, files{
		"CODEOWNERS": "/app/ @storage-lead\n**/backend.tf @platform-lead\nprod.tfvars @sre-lead", "app/backend.tf": s3(), "app/a.tf": "", "app/b.tf": "", "app/prod.tfvars": "",
	})
	if result.Workspaces[0].Team != "storage-lead" || !strings.Contains(draft, "CODEOWNERS gives app/prod.tfvars to sre-lead") {
		t.Errorf("got %s", draft)
	}
}

func TestCodeOwnersThatCannotBeRead(t *testing.T) {
	for content, want := range map[string]string{"\xff\xfe*\x00 \x00@\x00a\x00": "UTF-16", "* @a\r/b/ @b\r": "bare carriage return"} {
		_, err := Repository(t.Context(), fstest.MapFS{"CODEOWNERS": {Data: []byte(content)}}, "acme/infra", ".", nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
