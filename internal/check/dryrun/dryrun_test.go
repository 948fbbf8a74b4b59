package dryrun

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/engine"
	"github.com/rpp-project/rpp/internal/engine/planfile"
	"github.com/rpp-project/rpp/internal/engine/release"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

type commit struct{ fstest.MapFS }

func (c commit) Export(_ context.Context, dir string) error { return os.CopyFS(dir, fs.FS(c.MapFS)) }

func commitOf(code string) commit {
	if code == "" {
		return commit{fstest.MapFS{}}
	}
	return commit{fstest.MapFS{"app/main.tf": {Data: []byte(code)}}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// nothingMade is what a plan without modules or providers leaves.
func nothingMade(t *testing.T, o Options) planfile.Artifacts {
	root := t.TempDir()
	must(0, o.Head.Export(t.Context(), engine.CodeDir(root)))
	session := must(engine.Open(t.Context(), engine.Options{Binary: o.Binary, Workspace: o.Workspace, Root: root}))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_ = session.Init(ended) // It notes the export, and starts nothing.
	return must(session.PackArtifacts(nil))
}

func data(name, body string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n%s\n}\n", name, body)
}

func script(command string) string {
	return fmt.Sprintf("provisioner \"local-exec\" {\ncommand = %q\n}", command)
}

func TestRun(t *testing.T) {
	failing := data("bad", "input = 1\nlifecycle {\npostcondition {\ncondition = self.id == \"\"\nerror_message = \"No.\"\n}\n}")
	good, clock := data("good", ""), data("clock", "input = timestamp()")
	anyProgram := func(o *Options) { o.Workspace.Allow.Programs.Any = true }
	for _, test := range []struct {
		name, base, head string
		set              func(*Options)
		// want is the findings' rules and places, or else refusal is a part of the error.
		want, refusal, call string
	}{
		{name: "new root", head: good, call: "POST /moto-api/reset"},
		{name: "failed apply", base: good, head: good + failing, want: "error apply-failed app/main.tf:8"},
		{name: "head starts from the base's state", base: good, head: data("good", script("false")), set: anyProgram},
		{name: "CLI workspace", base: good, head: data("good", script("false")),
			set: func(o *Options) { anyProgram(o); o.Workspace.State.CLIWorkspace = "prod" }},
		{name: "head fixes the base", base: failing, head: good, want: "warning base-skipped "},
		{name: "both fail alike", base: failing, head: failing + good, refusal: "the base fails on the emulator in the same place"},
		{name: "base was unsettled", base: clock, head: clock + good, want: "warning base-unsettled app/main.tf:1"},
		{name: "unsettled output", head: `output "now" { value = uuid() }`, want: "error unsettled app/main.tf:1"},
		{name: "base has a provisioner", base: data("old", script("true")), head: good, want: "warning base-skipped "},
		{name: "listed commands checkAllowed no provisioner", head: data("a", script("true")), refusal: "counts as a program",
			set: func(o *Options) { o.Workspace.Allow.Programs.Commands = []string{"true"} }},
		{name: "emulator lacks a call", head: data("a", script("echo StatusCode: 501; false")), set: anyProgram, refusal: "lacks a call"},
		{name: "secret variable", head: "variable \"key\" {}\n" + data("a", script("test ${var.key} = "+placeholder)), set: func(o *Options) {
			anyProgram(o)
			o.Workspace.Secrets.Plan = map[string]registry.SecretARN{"TF_VAR_key": "arn"}
		}},
		{name: "remote state through a profile", refusal: "plans on AWS and not on the emulator", call: "as 222222222222",
			head: "data \"terraform_remote_state\" \"dns\" {\nbackend = \"s3\"\nconfig = { bucket = \"states\", key = \"dns\", profile = \"dns\" }\n}",
			set: func(o *Options) {
				o.Workspace.Allow.ReadState = []string{"s3://states/dns"}
				o.Workspace.Profiles = map[string]registry.ByPhase[registry.RoleARN]{"dns": {Apply: "arn:aws:iam::222222222222:role/dns"}}
			}},
		{name: "shared emulator is tidied", call: "GET /destroyed",
			head: data("a", "provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"test $AWS_ACCESS_KEY_ID != 111111111111 && curl $AWS_ENDPOINT_URL/destroyed\"\n}"),
			set:  func(o *Options) { anyProgram(o); o.Registry.Pipeline.Emulator.Kind = registry.OtherEmulator }},
		{name: "no emulator", head: good, set: func(o *Options) { o.Registry.Pipeline.Emulator = nil }, refusal: "names no emulator"},
	} {
		for program, kind := range map[string]registry.Engine{"terraform": registry.Terraform, "tofu": registry.OpenTofu} {
			t.Run(test.name+"/"+program, func(t *testing.T) {
				t.Parallel()
				testenv.Tool(t, program)
				var calls sync.Map
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					calls.Store(request.Method+" "+request.URL.Path, true)
					calls.Store("as "+request.Header.Get("X-Moto-Account-Id"), true)
					if request.URL.Path != "/moto-api/reset" {
						w.WriteHeader(http.StatusNotFound)
					}
				}))
				defer server.Close()
				o := Options{
					Registry: &registry.Registry{Pipeline: &registry.Pipeline{Emulator: &registry.Emulator{Kind: registry.Moto, URL: server.URL}}},
					Workspace: &registry.Workspace{
						Name: "app", Dir: "app", Engine: kind, State: registry.State{Region: "us-east-1", DynamoDBTable: "locks"},
						Roles: registry.ByPhase[registry.RoleARN]{Apply: "arn:aws:iam::111111111111:role/app"},
					},
					Binary: must(release.Find(t.Context(), release.Request{Engine: kind})),
					Base:   commitOf(test.base), Head: commitOf(test.head), Root: filepath.Join(t.TempDir(), "dry"),
				}
				if o.Installed = nothingMade(t, o); test.set != nil {
					test.set(&o)
				}
				found, err := Run(t.Context(), o)
				var got []string
				for _, d := range found {
					got = append(got, fmt.Sprintf("%s %s %s", d.Severity, d.Rule, d.Place))
				}
				if strings.Join(got, "; ") != test.want || (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
					t.Errorf("got %q and %v, want %q and %q\n%s", got, err, test.want, test.refusal, found)
				}
				if _, made := calls.Load(test.call); test.call != "" && !made {
					t.Errorf("the emulator saw no call %q", test.call)
				}
				t.Log(found, err)
			})
		}
	}
}

func TestContainerGetsLoopbackAndNoMount(t *testing.T) {
	cmd := container(t.Context(), &registry.Emulator{Kind: registry.LocalStack, Image: "image@sha256:00"}, "the-token\n")
	const want = "docker run --detach --quiet --security-opt no-new-privileges --publish 127.0.0.1:4566:4566 " +
		"--env DISABLE_EVENTS=1 --env SKIP_SSL_CERT_DOWNLOAD=1 --env LOCALSTACK_AUTH_TOKEN image@sha256:00"
	if got := strings.Join(cmd.Args, " "); got != want || !slices.Contains(cmd.Env, "LOCALSTACK_AUTH_TOKEN=the-token") {
		t.Errorf("got %s, or no token in its environment", got)
	}
}
