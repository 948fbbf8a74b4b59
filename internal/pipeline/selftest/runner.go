package selftest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rpp-project/rpp/internal/sandbox"
)

const otherRunner = "Use `ubuntu-24.04`, or a runner with Linux 6.2 or later and Landlock turned on."

// confines has a program read a file that it is given, and then one that it is not. Without the first, a program that
// cannot start at all would pass.
func confines(ctx context.Context, temp string) (string, error) {
	if !sandbox.Confined {
		return "", fault(otherRunner, "%s", sandbox.Unconfined)
	}
	cat, err := exec.LookPath("cat")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(temp, "rpp-self-test-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The runner empties that folder.
	given, withheld := filepath.Join(dir, "given"), filepath.Join(dir, "withheld")
	if err := errors.Join(os.WriteFile(given, []byte("text"), 0o600), os.WriteFile(withheld, []byte("text"), 0o600)); err != nil {
		return "", err
	}
	spec := sandbox.Spec{Program: cat, Read: sandbox.Tools(given)}
	var stderr bytes.Buffer
	if err := spec.Run(ctx, sandbox.Call{Args: []string{given}, Stderr: &stderr}); err != nil {
		return "", fault(otherRunner, "a confined program cannot run: %v %s", err, &stderr)
	}
	for _, path := range []string{withheld, fmt.Sprintf("/proc/%d/cmdline", os.Getpid())} {
		if err := spec.Run(ctx, sandbox.Call{Args: []string{path}}); err == nil {
			return "", fault(otherRunner, "a confined program could read %s", path)
		} else if !errors.As(err, new(*exec.ExitError)) {
			return "", err
		}
	}
	return "a confined program reads what it is given, and neither the job's files nor its processes", nil
}

// closedBySetup are the paths that the set-up action closes on a hosted runner, as it writes them.
var closedBySetup = []string{"/run/docker.sock", "/run/containerd/containerd.sock", "/run/podman/podman.sock", "/run/user/$UID"}

func waysOut(dockerHost string) (paths []string) {
	for _, path := range closedBySetup {
		paths = append(paths, strings.ReplaceAll(path, "$UID", fmt.Sprint(os.Getuid())))
	}
	if path, isSocket := strings.CutPrefix(dockerHost, "unix://"); isSocket && !slices.Contains(paths, path) {
		paths = append(paths, path)
	}
	return paths
}

// socketsClosed connects to none: leave to write is all that a connection needs.
func socketsClosed(paths []string) (string, error) {
	open := slices.DeleteFunc(paths, func(path string) bool { return unix.Access(path, unix.W_OK) != nil })
	if len(open) > 0 {
		return "", fault("Use a runner whose user can reach no container engine and has no systemd session.",
			"the job can use %s, through which Terraform could leave its sandbox", strings.Join(open, " and "))
	}
	return "no container engine or systemd session is open to the job", nil
}
