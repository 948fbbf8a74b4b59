package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rpp-project/rpp/internal/byhand"
	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/testenv"
)

// laptop is a person's machine, with a clone, the registry, and the profile "me" for the lab's administrator.
type laptop struct {
	rig
	clone      *gittest.Checkout
	home, temp string
	env        []string
}

func newLaptop(t *testing.T, text string) *laptop {
	scenario := overBase(t, t.Name(), text)
	l := &laptop{rig: play(t, scenario, lab.Options{}), clone: gittest.New(t), home: t.TempDir()}
	// A test's own folder has too long a name for a provider's socket.
	var err error
	l.temp, err = os.MkdirTemp("", "")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(l.temp)) })
	committed := gittest.Files{}
	for _, file := range scenario.Files.Folder("repo") {
		committed[file.Path] = string(file.Data)
	}
	l.clone.Commit(committed)
	for _, file := range scenario.Files.Folder("central") {
		l.write(l.home, "central/"+file.Path, string(file.Data))
	}
	admin := l.AWS.Admin()
	l.write(l.home, ".aws/credentials", fmt.Sprintf("[me]\naws_access_key_id = %s\naws_secret_access_key = %s\n", admin.AccessKeyID, admin.SecretAccessKey))
	l.env = append(testenv.MotoProxy(l.AWS.URL()), "PATH="+os.Getenv("PATH"), "HOME="+l.home, "TMPDIR="+l.temp, "AWS_PROFILE=me",
		"AWS_ENDPOINT_URL="+l.AWS.URL(), "AWS_ENDPOINT_URL_STS="+l.AWS.URL(), "AWS_EC2_METADATA_DISABLED=true")
	return l
}

func (l *laptop) write(dir, name, text string) {
	name = filepath.Join(dir, name)
	check(l.t, os.MkdirAll(filepath.Dir(name), 0o700))
	check(l.t, os.WriteFile(name, []byte(text), 0o600))
}

func (l *laptop) call(module remoteModule) {
	l.write(l.clone.Dir, "app/call.tf", fmt.Sprintf("module \"remote\" {\n  source = \"git::%s/.git?ref=v1.0.0\"\n}\n", module.url))
}

func (l *laptop) command(args string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), rpp, append(strings.Fields(args), "--registry", filepath.Join(l.home, "central/registry.yaml"))...)
	cmd.Dir, cmd.Env = filepath.Join(l.clone.Dir, "dns"), l.env
	return cmd
}

// run gives what rpp printed, and fails if it wrote to S3 or the clone, or left a file.
func (l *laptop) run(args string, status int, parts ...string) (stdout, both string) {
	l.t.Helper()
	files := func() string {
		return outputOf(l.t, l.clone.Dir, "git", "status", "--porcelain", "--ignored", "--untracked-files=all")
	}
	before, calls := files(), len(l.Traffic.Calls())
	var out, progress strings.Builder
	cmd := l.command(args)
	cmd.Stdout, cmd.Stderr = &out, &progress
	err := cmd.Run()
	if both = progress.String() + out.String(); cmd.ProcessState.ExitCode() != status {
		l.t.Fatalf("rpp %s: %v, and not status %d:\n%s", args, err, status, both)
	}
	contains(l.t, "rpp "+args, both, parts...)
	for _, call := range l.Traffic.Calls()[calls:] {
		if call.Service == traffic.S3 && call.Method != http.MethodGet && call.Method != http.MethodHead {
			l.t.Errorf("rpp %s wrote: %s %s", args, call.Method, call.Path)
		}
	}
	if after := files(); after != before {
		l.t.Errorf("the clone was\n%sand is\n%s", before, after)
	}
	l.leftNothing()
	return out.String(), both
}

func (l *laptop) leftNothing() {
	l.t.Helper()
	if left, err := os.ReadDir(l.temp); err != nil || len(left) > 0 {
		l.t.Errorf("rpp left %v, %v", left, err)
	}
}

func TestPlanByHand(t *testing.T) {
	t.Parallel()
	const arn, token, password = "arn:aws:secretsmanager:us-east-1:111111111111:secret:token-AbCdEf", "t0ken-of-the-plan", "s3nsitive-word"
	l := newLaptop(t, registryWith(`vars: {size: large}, secrets: {plan: {TF_VAR_token: "`+arn+`"}}`))
	l.AWS.SetSecret(arn, token)
	l.do("open app-dev queue", approveStep, applyStep, "expect state app terraform_data.queue")
	l.write(l.clone.Dir, ".gitignore", "ignored.tf\n")
	l.write(l.clone.Dir, "app/ignored.tf", "not code")
	l.write(l.clone.Dir, "app/.terraform/environment", "other")
	l.write(l.clone.Dir, "app/new.tf", `variable "size" {}

variable "token" {
  sensitive = true
}

resource "terraform_data" "new" {
  input = ["size ${var.size}", "Bearer ${nonsensitive(var.token)}", sensitive("`+password+`"), "again `+password+`"]
}
`)
	_, text := l.run("plan App", 0, "user/admin", "  terraform_data.queue: Refreshing state...\n", "terraform_data.queue will be destroyed",
		"size large", "Bearer (sensitive value)", "again (sensitive value)", "was not saved")
	answer, all := l.run("plan app --format json", 0)
	for _, secret := range []string{token, password, l.AWS.Admin().SecretAccessKey} {
		if strings.Contains(text+all, secret) {
			t.Errorf("%s was printed:\n%s%s", secret, text, all)
		}
	}
	var result byhand.Result
	check(t, json.Unmarshal([]byte(answer), &result))
	if counts := result.Plan.Counts; counts.Add != 1 || counts.Destroy != 1 || result.EngineVersion != versionOnPath(t) {
		t.Errorf("got %s", answer)
	}

	for code, message := range map[string]string{
		"locals {\na=1\n}\n": "app/more.tf: error: the file is not formatted",
		"output \"x\" {\n  value = tonumber(nonsensitive(var.token))\n}\n": `"(sensitive value)"`,
		"output \"x\" {\n  value = local.none # \x1b[2J\n}\n":              "local.none # ",
		"data \"external\" \"x\" {\n  program = [\"true\"]\n}\n":           "allow",
	} {
		l.write(l.clone.Dir, "app/more.tf", code)
		if _, text := l.run("plan app", 1, message); strings.Contains(text, token) || strings.Contains(text, "\x1b") {
			t.Errorf("a secret or an escape was printed: %q", text)
		}
	}
	l.run("plan apps", 1, `Did you mean "app"?`)
	l.run("plan", 2, "name one workspace")
	l.run("apply app -auto-approve", 2, "there is no apply by hand")
	l.env = append(l.env, "AWS_PROFILE=")
	l.run("plan dns", 1, "no AWS credentials", "aws sso login")
}

func TestPlanByHandWritesNoStateForANewCLIWorkspace(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, registryWith("state: {cli_workspace: blue}"))
	l.write(l.clone.Dir, "app/new.tf", "resource \"terraform_data\" \"new\" {\n  input = \"in ${terraform.workspace}\"\n}\n")
	l.run("plan app", 0, "in blue", "has no state yet")

	check(t, l.AWS.Put("acme-tfstate", "env:/blue/app.tfstate", []byte(`{"version":4,"serial":0,"lineage":"x","resources":[{"mode":"managed",
"type":"terraform_data","name":"old","provider":"provider[\"terraform.io/builtin/terraform\"]","instances":[{"attributes":{"id":"1"}}]}]}`)))
	l.run("plan app", 0, "terraform_data.old will be destroyed")
}

func TestPlanByHandUsesTheCodesProfile(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, registryWith(`allow: {read_state: [dns]}, `+
		`profiles: {network: {plan: "arn:aws:iam::222222222222:role/read", apply: "arn:aws:iam::222222222222:role/write"}, `+
		`default: {plan: "arn:aws:iam::333333333333:role/read", apply: "arn:aws:iam::333333333333:role/write"}}`))
	check(t, l.AWS.Put("acme-tfstate", "dns.tfstate", []byte(`{"version":4,"serial":1,"lineage":"x","outputs":{"zone":{"value":"example.com","type":"string"}}}`)))
	l.write(l.clone.Dir, "app/new.tf", `data "terraform_remote_state" "dns" {
  backend = "s3"
  config  = { bucket = "acme-tfstate", key = "dns.tfstate", region = "us-east-1", profile = "network" }
}

output "zone" {
  value = data.terraform_remote_state.dns.outputs.zone
}
`)
	l.run("plan app", 1, `cannot use the profile "network"`)
	admin := l.AWS.Admin()
	l.write(l.home, "keys.json", fmt.Sprintf(`{"Version":1,"AccessKeyId":%q,"SecretAccessKey":%q}`, admin.AccessKeyID, admin.SecretAccessKey))
	l.write(l.home, ".aws/config", "[default]\naws_access_key_id = AKIANOTFORTHESTATE\naws_secret_access_key = none\n[profile network]\ncredential_process = cat "+l.home+"/keys.json\n")
	l.run("plan app", 0, "example.com")
}

func TestPlanByHandRunsTheGuardAndThePolicies(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	module := serveModule(t, gittest.Files{"main.tf": "resource \"terraform_data\" \"x\" {}\n"})
	const policy = "-- central/checks/policy/none.rego --\npackage main\n\ndeny contains \"nothing may be made\" if input.resource_changes[_]\n"
	for mode, status := range map[string]int{"block": 1, "advise": 0} {
		l := newLaptop(t, registryWith(fmt.Sprintf("allow: {modules: [%q]}, checks: {policy: %s, dry_run: advise}", "git::"+module.url, mode))+policy)
		l.call(module)
		l.run("plan app", status, "module.remote.terraform_data.x will be created", "nothing may be made", "dry_run did not run")
	}
	module.release(gittest.Files{"main.tf": "data \"terraform_remote_state\" \"theirs\" {\n  backend = \"s3\"\n  config  = { bucket = \"acme-tfstate\", key = \"dns.tfstate\" }\n}\n"})
	l := newLaptop(t, module.scenario())
	l.call(module)
	l.run("plan app", 1, "read_state")
}

func TestPlanByHandDownloadsAPrivateModule(t *testing.T) {
	t.Parallel()
	module := serveModule(t, gittest.Files{"main.tf": "resource \"terraform_data\" \"x\" {}\n"})
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, token, _ := r.BasicAuth(); token == "my-own-token" {
			http.FileServer(http.Dir(module.Dir)).ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="modules"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(private.Close)
	module.url = private.URL
	l := newLaptop(t, module.scenario())
	l.call(module)
	l.run("plan app", 1, "set GH_TOKEN")
	l.env = append(l.env, "GH_TOKEN=my-own-token", "GITHUB_SERVER_URL="+private.URL)
	l.run("plan app", 0, "module.remote.terraform_data.x will be created")
}

func TestPlanByHandCleansUpWhenStopped(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, "")
	l.write(l.clone.Dir, "app/many.tf", "resource \"terraform_data\" \"many\" {\n  count = 20000\n}\n")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
		var out strings.Builder
		cmd := l.command("plan app")
		cmd.Stdout = &out
		progress, err := cmd.StderrPipe()
		check(t, err)
		check(t, cmd.Start())
		for lines := bufio.NewScanner(progress); lines.Scan() && !strings.HasPrefix(lines.Text(), "Planning"); {
			t.Log(lines.Text())
		}
		check(t, cmd.Process.Signal(signal))
		rest, _ := io.ReadAll(progress)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
			t.Errorf("after %v: %v\n%s", signal, err, rest)
		}
		contains(t, "the output", out.String(), "interrupted")
		l.leftNothing()
	}
}
