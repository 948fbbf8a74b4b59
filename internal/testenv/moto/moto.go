// Package moto runs moto_server, an emulator of AWS, for the lab and the tests.
package moto

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// Program is moto's name on PATH.
	Program = "moto_server"
	// ManagedPolicies is the setting that gives each account AWS's own IAM policies, which take a while to load.
	ManagedPolicies = "MOTO_IAM_LOAD_MANAGED_POLICIES=true"
	// AccountHeader names the account that a call acts in. Without it, a key that moto did not issue is in 123456789012.
	AccountHeader = "X-Moto-Account-Id"
)

// listening is the line in which moto_server names the port that the system gave it.
var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

// Start starts an empty moto_server on loopback, with more NAME=VALUE settings. It writes its log in home, and stop
// waits for its end.
func Start(ctx context.Context, program, home string, settings ...string) (url string, stop func(), err error) {
	log, err := os.Create(filepath.Join(home, "log"))
	if err != nil {
		return "", nil, err
	}
	defer log.Close()
	// moto makes calls of its own: it posts to a topic's subscribers, and runs functions in Docker.
	deadEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "moto is kept to loopback", http.StatusForbidden)
	}))
	cmd := exec.CommandContext(ctx, program, "--host", "127.0.0.1", "--port", "0")
	cmd.Env = slices.Concat(Proxy(deadEnd.URL), settings, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "AWS_EC2_METADATA_DISABLED=true", "DOCKER_HOST=tcp://" + deadEnd.Listener.Addr().String(),
	})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		deadEnd.Close()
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
		deadEnd.Close()
	}
	if url, err = await(log.Name(), ended); err != nil {
		stop()
		return "", nil, err
	}
	return url, stop, nil
}

func await(log string, ended <-chan struct{}) (url string, err error) {
	deadline := time.After(2 * time.Minute)
	for {
		printed, err := os.ReadFile(log)
		if err != nil {
			return "", err
		}
		if match := listening.FindSubmatch(printed); match != nil {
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

// Proxy gives the variables that send the calls for every host but 127.0.0.1 to url. The AWS provider needs them beside
// AWS_ENDPOINT_URL: it calls S3 Control on a sub-domain of the endpoint, which only a proxy can reach.
func Proxy(url string) []string {
	env := []string{"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NO_PROXY=127.0.0.1"}
	// curl and git read http_proxy only in lower case.
	for _, variable := range env {
		env = append(env, strings.ToLower(variable))
	}
	return env
}
