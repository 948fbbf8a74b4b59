package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	// startedAt is where a job's own container listens.
	startedAt     = "127.0.0.1:4566"
	tokenVariable = "LOCALSTACK_AUTH_TOKEN"
	startTime     = 3 * time.Minute
)

var kinds = map[registry.EmulatorKind]struct{ port, health, reset string }{
	registry.LocalStack: {"4566", "/_localstack/health", "/_localstack/state/reset"},
	registry.Moto:       {"5000", "/moto-api/", "/moto-api/reset"},
}

func address(emulator *registry.Emulator) string {
	return strings.TrimSuffix(cmp.Or(emulator.URL, "http://"+startedAt), "/")
}

// Start runs the emulator's container, and waits until it answers.
func Start(ctx context.Context, emulator *registry.Emulator, token string) error {
	if output, err := container(ctx, emulator, token).CombinedOutput(); err != nil {
		return fmt.Errorf("start %s: %w: %s", emulator.Image, err, output)
	}
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	for {
		if status, _ := call(ctx, http.MethodGet, address(emulator)+kinds[emulator.Kind].health); status == http.StatusOK {
			return nil
		}
		select {
		case <-ctx.Done():
			return diag.Errorf(diag.Place{}, "%s did not answer within %.0f minutes", emulator.Image, startTime.Minutes()).
				WithFix("Check `pipeline.emulator`. LocalStack stops at once without a valid `token`.")
		case <-time.After(time.Second):
		}
	}
}

// container mounts nothing: with the engine's socket, unreviewed code could own the runner through the emulator.
func container(ctx context.Context, emulator *registry.Emulator, token string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "docker", "run", "--detach", "--quiet", "--security-opt", "no-new-privileges",
		"--publish", startedAt+":"+kinds[emulator.Kind].port)
	if token != "" {
		// By name only, since any process can read another's arguments.
		cmd.Args = append(cmd.Args, "--env", tokenVariable)
		cmd.Env = append(os.Environ(), tokenVariable+"="+strings.TrimSpace(token))
	}
	cmd.Args = append(cmd.Args, emulator.Image)
	return cmd
}

// prepare proves that the emulator answers, and empties it if rpp knows how.
func prepare(ctx context.Context, emulator *registry.Emulator) error {
	method, reset := http.MethodHead, kinds[emulator.Kind].reset
	if reset != "" {
		method = http.MethodPost
	}
	status, err := call(ctx, method, address(emulator)+reset)
	if err != nil {
		return diag.Errorf(diag.Place{}, "the emulator does not answer: %v", err).
			WithFix("Read the log of the job's emulator step, or check `pipeline.emulator.url`. Only GitHub's own runners start an `image`.")
	}
	if reset != "" && status/100 != 2 {
		return diag.Errorf(diag.Place{}, "the emulator could not be emptied: %s answered %d", reset, status).WithFix("Check `pipeline.emulator.kind`.")
	}
	return nil
}

func call(ctx context.Context, method, url string) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
