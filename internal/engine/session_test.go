package engine

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/engine/layout"
	"github.com/rpp-project/rpp/internal/registry"
)

const oneResource = `resource "terraform_data" "a" {}` + "\n"

func TestPlanThenApplyFromAFreshExport(t *testing.T) {
	bothEngines(t, func(r *rig) {
		module := r.TempDir()
		writeFiles(module, commit{"main.tf": oneResource})
		for _, command := range []string{"init -q", "add .", "-c user.name=dev -c user.email=dev@example.com commit -qm module", "update-server-info"} {
			check(exec.CommandContext(r.Context(), "git", append([]string{"-C", module}, strings.Fields(command)...)...).Run())
		}
		server := httptest.NewServer(http.FileServer(http.Dir(module)))
		defer server.Close()
		r.workspace.VarFiles = []string{"prod.tfvars"}
		r.workspace.Vars = map[string]json.RawMessage{"b": []byte(`"${registry}"`)}
		code := commit{
			"prod.tfvars":     "a = \"file\"\nb = \"file\"",
			"zzz_override.tf": "terraform {\n backend \"local\" {}\n}",
			"main.tf": "terraform {\n backend \"s3\" { profile = \"by-hand\" }\n}\nvariable \"a\" {}\nvariable \"b\" {}\n" +
				`output "both" { value = "${var.a} ${var.b}" }` + "\n" + `module "m" { source = "git::` + server.URL + `/.git" }`,
		}
		first, second := r.plan(code), r.plan(code)
		text, reading := r.show(first)
		if _, again := r.show(second); again.Changes != reading.Changes || must(first.PackArtifacts(nil)).Hash != must(second.PackArtifacts(nil)).Hash {
			r.Error("two identical plans differ")
		}
		if !strings.Contains(text, "file ${registry}") || reading.Counts() != (change.Counts{Add: 1}) {
			r.Errorf("wrong plan:\n%s", text)
		}
		for path := range r.writes.Range {
			r.Errorf("the plan wrote %s", path)
		}

		check(os.RemoveAll(module))
		writeFiles(first.paths.OnDisk("."), commit{"build/function.zip": "made"})
		fresh := must(r.open(code))
		delete(fresh.env, "AWS_ACCESS_KEY_ID")
		check(fresh.Restore(r.Context(), must(first.SavedPlan()), must(first.PackArtifacts(nil))))
		if again, _ := r.show(fresh); again != text || string(must(os.ReadFile(fresh.paths.OnDisk("build/function.zip")))) != "made" {
			r.Errorf("the restored plan differs:\n%s", again)
		}
		fresh.env["AWS_ACCESS_KEY_ID"] = "test"
		check(fresh.Apply(r.Context(), io.Discard))
		for _, path := range []string{"/states/app.tfstate", "/states/app.tfstate.tflock"} {
			if key, _ := r.writes.Load(path); key != kmsKey {
				r.Errorf("%s was written under the key %v", path, key)
			}
		}
		if must(fresh.ErroredState()) != nil {
			r.Error("a good apply left an errored state")
		}
		if err := second.Apply(r.Context(), io.Discard); !errors.Is(err, ErrStale) {
			r.Errorf("got %v, want a stale plan", err)
		}
	})
}

func TestCLIWorkspace(t *testing.T) {
	bothEngines(t, func(r *rig) {
		r.workspace.State.Key = "envs/blue/app.tfstate"
		check(r.plan(commit{"main.tf": oneResource}).Apply(r.Context(), io.Discard))
		r.workspace.State.Key, r.workspace.State.WorkspaceKeyPrefix, r.workspace.State.CLIWorkspace = "app.tfstate", "envs", "blue"
		code := commit{"main.tf": oneResource + `output "name" { value = terraform.workspace }`}
		planned, fresh := r.plan(code), must(r.open(code))
		check(fresh.Restore(r.Context(), must(planned.SavedPlan()), must(planned.PackArtifacts(nil))))
		var out strings.Builder
		check(fresh.Apply(r.Context(), &out))
		if !strings.Contains(out.String(), `name = "blue"`) || !strings.Contains(out.String(), "0 added") {
			r.Error(out.String())
		}
	})
}

func TestSecretsStayOutOfLaterPlans(t *testing.T) {
	bothEngines(t, func(r *rig) {
		code := commit{"main.tf": `
locals {
  secrets = ["LEAK-plain", "LEAK-one\n  LEAK-two\n", "q\"LEAK\\\t$${LEAK}<é>", "will be destroyed",
    jsonencode({ a = "LEAK-<json>", b = ["LEAK-x\nLEAK-y"], c = jsonencode({ d = "LEAK-deep" }), e = 73737373 })]
}
resource "terraform_data" "a" {
  count = 5
  input = sensitive(local.secrets[count.index])
}`}
		check(r.plan(code).Apply(r.Context(), io.Discard))
		update := strings.Replace(code["main.tf"], "local.secrets[count.index]", `"LEAK-new"`, 1)
		for heading, source := range map[string]string{"will be updated in-place": update, "will be destroyed": "locals {}"} {
			text, reading := r.show(r.plan(commit{"main.tf": source}))
			clean := change.NewRedactor(reading.Secrets...).Redact(text)
			if strings.Contains(clean, "LEAK") || strings.Contains(clean, "7373") || strings.Count(clean, "] "+heading) != 5 {
				r.Error(clean)
			}
		}
	})
}

func provisioned(command string) commit {
	return commit{"main.tf": "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"" + command + "\" }\n}"}
}

func TestUsersTextCannotFakeAStalePlan(t *testing.T) {
	const words = "Error: Saved plan is stale The given plan file can no longer be applied because the state was changed"
	bothEngines(t, func(r *rig) {
		err := r.plan(provisioned("echo "+words+"; false")).Apply(r.Context(), io.Discard)
		if failed, ok := errors.AsType[*Failure](err); !ok || errors.Is(err, ErrStale) || !strings.HasPrefix(failed.Output, "Error: local-exec") {
			r.Errorf("got %v", err)
		}
	})
	log := applyLog{out: io.Discard}
	log.stdout([]byte("a.b: Creating...\n"))
	if log.stderr([]byte(words)); log.refusedAsStale() {
		t.Error("a provider's error passed for a stale plan")
	}
}

func TestCancelledApplySavesTheState(t *testing.T) {
	bothEngines(t, func(r *rig) {
		s := r.plan(provisioned("echo started; exec sleep 30"))
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		var out strings.Builder
		err := s.Apply(ctx, lineWriter(func(line []byte) {
			if out.Write(line); strings.HasSuffix(string(line), ": started\n") {
				cancel()
			}
		}))
		_, saved := r.writes.Load("/states/app.tfstate")
		if !errors.Is(err, context.Canceled) || !saved || strings.Count(out.String(), "Interrupt received") != 1 || strings.Contains(out.String(), "Two interrupts") {
			r.Errorf("got %v, state saved %v:\n%s", err, saved, &out)
		}
	})
}

func TestErroredState(t *testing.T) {
	bothEngines(t, func(r *rig) {
		s := r.plan(commit{"main.tf": oneResource})
		r.refuseState.Store(true)
		wantError(r, s.Apply(r.Context(), io.Discard), layout.ErroredState)
		if state := must(s.ErroredState()); !strings.Contains(string(state), "terraform_data") {
			r.Errorf("got %q", state)
		}
	})
}

func TestUnformatted(t *testing.T) {
	bothEngines(t, func(r *rig) {
		const good, bad = "locals {\n  # note\n  a = <<X\ntext\nX\n}\n", "locals {\na=1\n}\n"
		crlf := strings.NewReplacer("\n", "\r\n").Replace
		s := must(r.open(commit{"good.tf": good, "crlf.tf": crlf(good), "bom.tf": "\ufeff" + good, "bad.tf": bad, "bad-crlf.tf": crlf(bad), "sub/bad.tf": bad}))
		if got := must(s.Unformatted(r.Context())); !slices.Equal(got, []string{"envs/app/bad-crlf.tf", "envs/app/bad.tf"}) {
			r.Errorf("got %q", got)
		}
		_, err := must(r.open(commit{"main.tf": "locals {"})).Unformatted(r.Context())
		wantError(r, err, "main.tf line 1")
	})
}

func TestTheJobsEnvironmentStaysOut(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "job-secret")
	t.Setenv("TF_VAR_a", "job-secret")
	r := newRig(t, registry.Terraform)
	var out strings.Builder
	check(r.plan(provisioned("echo [$GITHUB_TOKEN$TF_VAR_a$AWS_REGION $AWS_DEFAULT_REGION]")).Apply(t.Context(), &out))
	if !strings.Contains(out.String(), "[us-east-1 us-east-1]") {
		t.Error(out.String())
	}
}

func TestProviderInstallation(t *testing.T) {
	dir := t.TempDir()
	const credentials = "\ufeffcredentials \"example.com\" {\r\n token = \"job-secret\"\r\n}\r\nplugin_cache_dir = \"/job-secret\"\r\n"
	writeFiles(dir, commit{"none": credentials, "own": credentials + "provider_installation {\r\n filesystem_mirror { path = \"/plugins\" }\r\n}"})
	for _, c := range []struct{ file, mirror, want string }{
		{"", "", "direct"}, {dir + "/none", "https://example.com/p", `"https://example.com/p/"`}, {dir + "/own", "https://example.com", "/plugins"},
	} {
		t.Setenv("TF_CLI_CONFIG_FILE", c.file)
		got := string(must(providerInstallation(registry.Mirror{Providers: c.mirror})))
		if !strings.HasPrefix(got, "provider_installation {") || !strings.Contains(got, c.want) || strings.Contains(got, "job-secret") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	r := offline(t)
	for _, name := range []string{".terraform/environment", layout.ErroredState} {
		_, err := r.open(commit{name: ""})
		wantError(t, err, "must not be committed")
	}
	r.binary.Version = "1.9.8"
	_, err := r.open(commit{"main.tf": ""})
	wantError(t, err, "dynamodb_table")
	r.workspace.State = registry.State{DynamoDBTable: "locks", KMSKey: registry.NoKMSKey}
	got := string(must(must(r.open(commit{"main.tf": ""})).backend.s3Block()))
	if !strings.Contains(got, `"locks"`) || strings.Contains(got, "use_lockfile") || strings.Contains(got, "kms_key_id") {
		t.Error(got)
	}
}
