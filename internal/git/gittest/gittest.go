// Package gittest builds real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
)

// Files maps paths to their content, or to what Link, Executable or Deleted gives.
type Files map[string]string

const (
	linkMark       = "\x00link:"
	executableMark = "\x00executable:"
)

// Deleted stands for the removal of a file or a folder.
const Deleted = "\x00deleted"

// Link stands for a link to target.
func Link(target string) string { return linkMark + target }

// Executable stands for a program with that content.
func Executable(content string) string { return executableMark + content }

// Checkout is a repository in a temporary folder. It starts on main.
type Checkout struct {
	Dir string
	t   testing.TB
}

// New makes an empty repository.
func New(t testing.TB) *Checkout {
	t.Helper()
	c := &Checkout{Dir: t.TempDir(), t: t}
	c.Git("init", "--quiet", "--template=", "--initial-branch=main")
	return c
}

// Git runs a command that must succeed, and gives its output.
func (c *Checkout) Git(args ...string) string {
	c.t.Helper()
	return c.Pipe("", args...)
}

// Pipe is Git with standard input.
func (c *Checkout) Pipe(input string, args ...string) string {
	c.t.Helper()
	identity := []string{"-c", "user.name=storage-dev", "-c", "user.email=storage-dev@example.com"}
	cmd := exec.CommandContext(c.t.Context(), "git", append(identity, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.Dir, strings.NewReader(input), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("git %q: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes the files over the present branch and commits them.
func (c *Checkout) Commit(files Files) git.Hash {
	c.t.Helper()
	for name, content := range files {
		if err := write(filepath.Join(c.Dir, name), content); err != nil {
			c.t.Fatal(err)
		}
	}
	c.Git("add", "--all")
	c.Git("commit", "--quiet", "--allow-empty", "--message=change")
	return c.Head()
}

// Head is the commit that is checked out.
func (c *Checkout) Head() git.Hash {
	c.t.Helper()
	return git.Hash(c.Git("rev-parse", "HEAD"))
}

// Open opens the repository until the test ends.
func (c *Checkout) Open() *git.Repo {
	c.t.Helper()
	repo, err := git.Open(c.t.Context(), c.Dir)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() {
		if err := repo.Close(); err != nil {
			c.t.Error(err)
		}
	})
	return repo
}

func write(path, content string) error {
	if err := os.RemoveAll(path); err != nil || content == Deleted {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if target, ok := strings.CutPrefix(content, linkMark); ok {
		return os.Symlink(target, path)
	}
	mode := os.FileMode(0o600)
	if program, ok := strings.CutPrefix(content, executableMark); ok {
		content, mode = program, 0o700
	}
	return os.WriteFile(path, []byte(content), mode)
}
