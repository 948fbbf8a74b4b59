package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// motoListening is the line in which moto_server names the port that the system gave it.
var motoListening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

// Moto starts an empty moto_server on loopback, and gives its URL. It ends with the test.
func Moto(t testing.TB) string {
	t.Helper()
	url, stop, err := StartMoto(t.Context(), Tool(t, "moto_server"), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

// StartMoto is Moto outside a test. It writes its log in home, and stop waits for its end.
func StartMoto(ctx context.Context, program, home string) (url string, stop func(), err error) {
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		return "", nil, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, program, "--host", "127.0.0.1", "--port", "0")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "AWS_EC2_METADATA_DISABLED=true"}
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It is killed, so its status says nothing.
		close(ended)
	}()
	stop = func() {
		_ = cmd.Process.Kill()
		<-ended
	}
	if url, err = awaitMoto(log.Name(), ended); err != nil {
		stop()
		return "", nil, err
	}
	return url, stop, nil
}

func awaitMoto(log string, ended <-chan struct{}) (url string, err error) {
	deadline := time.After(2 * time.Minute)
	for {
		printed, err := os.ReadFile(log)
		if err != nil {
			return "", err
		}
		if match := motoListening.FindSubmatch(printed); match != nil {
			return string(match[1]), nil
		}
		select {
		case <-ended:
			printed, _ = os.ReadFile(log)
			return "", fmt.Errorf("moto_server ended:\n%s", printed)
		case <-deadline:
			return "", fmt.Errorf("moto_server did not start:\n%s", printed)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// MotoProxy gives the variables that the AWS provider needs beside AWS_ENDPOINT_URL. It calls S3 Control on a
// sub-domain of the endpoint, which only a proxy can reach.
func MotoProxy(url string) []string {
	return []string{"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=127.0.0.1"}
}
