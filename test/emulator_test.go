package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// The action's own script runs before the plan job. A script stands in for docker, and a server for the container.
func TestEmulatorActionStartsTheContainer(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "terraform")
	listener, err := net.Listen("tcp", "127.0.0.1:4566")
	if err != nil {
		t.Skipf("the emulator's port is taken: %v", err)
	}
	container := testenv.LocalStackStandIn(http.NotFoundHandler())
	check(t, container.Listener.Close())
	container.Listener = listener
	container.Start()
	defer container.Close()

	docker := folderOf(t, "docker", "#!/bin/sh\necho \"$* with $LOCALSTACK_AUTH_TOKEN\" >>\"$0.calls\"\n", 0o755)
	url, checksum := serveRelease(t)
	steps := folderOf(t, "rpp", fmt.Sprintf(`#!/bin/bash -e
[ "$2" != plan ] || PATH=%q:$PATH GITHUB_ACTION_PATH=%[2]q WORKSPACES=$4 bash %[2]q/start.sh
exec %q "$@"
`, docker, filepath.Join(initCentral(t, url, checksum), "actions/emulator"), rpp), 0o755)

	// The token is the model's key, which is a secret that the lab lets a plan job read.
	const arn = "arn:aws:secretsmanager:us-east-1:999999999999:secret:model-AbCdEf"
	image := "localstack/localstack@sha256:" + strings.Repeat("ab", 32)
	registry := strings.Replace(withDryRun("", ""), `moto, url: ""`, fmt.Sprintf("localstack, image: %q, token: %q", image, arn), 1)
	scenario := overBase(t, t.Name(), registry+"  model: "+reviewModels["openai"])
	l, err := lab.Start(t.Context(), scenario.Files, lab.Options{RPP: filepath.Join(steps, "rpp")})
	check(t, err)
	defer func() { check(t, l.Close()) }()

	r := rig{l, t}
	r.do("open dns-dev zone", "expect status 1 rpp/plan success",
		"open app-dev queue", "expect status 2 rpp/plan success", "! expect printed "+l.Model.Key())
	contains(t, "route's matrix", r.job("route").Outputs["plan"], `"emulator":true`)
	calls, err := os.ReadFile(filepath.Join(docker, "docker.calls"))
	check(t, err)
	if strings.Count(string(calls), "\n") != 1 || !strings.HasSuffix(string(calls), image+" with "+l.Model.Key()+"\n") {
		t.Errorf("want one container, for app, with the token:\n%s", calls)
	}
}
