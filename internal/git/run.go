package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// maxOutput bounds what one command may print. A few small objects can describe a tree of billions of files.
const maxOutput = 256 << 20

// inherited are the only variables that git takes from this process: where programs are, and how to reach a server.
var inherited = []string{
	"PATH", "TMPDIR", "DEVELOPER_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH",
	"HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy",
}

var fixedEnvironment = []string{
	"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1",
	"GIT_OPTIONAL_LOCKS=0", "GIT_ATTR_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=https:http:file",
}

var fixedOptions = []string{
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.attributesFile=" + os.DevNull,
	"-c", "core.quotePath=true", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
}

func environment(extra ...string) []string {
	return slices.Concat(variables(inherited...), fixedEnvironment, extra)
}

// variables gives those of the named variables that are set, as NAME=value.
func variables(names ...string) []string {
	var set []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			set = append(set, name+"="+value)
		}
	}
	return set
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", r.top}, fixedOptions, args)...)
	cmd.Env = slices.Clone(r.env)
	cmd.WaitDelay = time.Second // A transport helper can outlive a killed git and hold its pipes.
	return cmd
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := output(ctx, r.command(ctx, args...))
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return out, nil
}

// line runs a command whose answer is one line.
func (r *Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list runs a command whose answer is a list with a NUL after each item.
func (r *Repo) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stdout cappedText
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.text.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case stdout.full:
		return "", fmt.Errorf("the answer is over the limit of %d MiB", maxOutput>>20)
	case stderr.Len() > 0:
		return "", fmt.Errorf("%s (%w)", bytes.TrimSpace(stderr.Bytes()), err)
	}
	return "", err
}

// isExitOne reports exit status 1, with which some commands answer "no". Their failures end with 128.
func isExitOne(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

type cappedText struct {
	text strings.Builder
	full bool
}

func (c *cappedText) Write(data []byte) (int, error) {
	if c.text.Len()+len(data) > maxOutput {
		c.full = true
		return 0, io.ErrShortWrite
	}
	return c.text.Write(data)
}
