package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"io"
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
	maxAnswer     = 1 << 20

	localStackHealth = "/_localstack/health"
)

var kinds = map[registry.EmulatorKind]struct{ port, health, reset string }{
	registry.LocalStack: {"4566", localStackHealth, "/_localstack/state/reset"},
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
	if !await(ctx, func() bool {
		status, _, _ := call(ctx, http.MethodGet, address(emulator)+kinds[emulator.Kind].health, "")
		return status == http.StatusOK
	}) {
		return diag.Errorf(diag.Place{}, "%s did not answer within %.0f minutes", emulator.Image, startTime.Minutes()).
			WithFix("Check `pipeline.emulator`. A LocalStack newer than 4.14.0 stops at once without a valid `token`.")
	}
	return nil
}

// container mounts nothing: with the engine's socket, unreviewed code could own the runner through the emulator.
func container(ctx context.Context, emulator *registry.Emulator, token string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "docker", "run", "--detach", "--quiet", "--security-opt", "no-new-privileges",
		"--publish", startedAt+":"+kinds[emulator.Kind].port)
	if emulator.Kind == registry.LocalStack {
		// It would report each call to its makers, and fetch a certificate that plain HTTP does not need.
		cmd.Args = append(cmd.Args, "--env", "DISABLE_EVENTS=1", "--env", "SKIP_SSL_CERT_DOWNLOAD=1")
	}
	if token != "" {
		// By name only, since any process can read another's arguments.
		cmd.Args = append(cmd.Args, "--env", tokenVariable)
		cmd.Env = append(os.Environ(), tokenVariable+"="+strings.TrimSpace(token))
	}
	cmd.Args = append(cmd.Args, emulator.Image)
	return cmd
}

// prepare proves that the emulator answers, and empties it if rpp knows how.
func prepare(ctx context.Context, emulator *registry.Emulator, own *claim) error {
	// A run that has lost LocalStack must not restart it under the run that has it now.
	if err := own.check(ctx); err != nil {
		return err
	}
	method, reset := http.MethodHead, kinds[emulator.Kind].reset
	if reset != "" {
		method = http.MethodPost
	}
	status, _, err := call(ctx, method, address(emulator)+reset, "")
	switch {
	case err == nil && reset == "":
		return nil
	case emulator.Kind == registry.LocalStack && status == http.StatusNotFound: // Only the licensed editions have the reset.
		return own.restart(ctx)
	}
	return emptyingError(reset, status, err)
}

// emptyingError words what went wrong with a call that empties the emulator, if anything did.
func emptyingError(path string, status int, err error) error {
	if err != nil {
		return diag.Errorf(diag.Place{}, "the emulator does not answer: %v", err).
			WithFix("Read the log of the job's emulator step, or check `pipeline.emulator.url`. Only GitHub's own runners start an `image`.")
	}
	if status/100 != 2 {
		return diag.Errorf(diag.Place{}, "the emulator could not be emptied: %s answered %d", path, status).WithFix("Check `pipeline.emulator.kind`.")
	}
	return nil
}

// await tells whether ready came true within the time that an emulator has to start.
func await(ctx context.Context, ready func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	for !ready() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(250 * time.Millisecond):
		}
	}
	return true
}

func call(ctx context.Context, method, url, body string) (status int, answer []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response.StatusCode, answer, err
}
