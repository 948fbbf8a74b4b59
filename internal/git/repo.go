// Package git asks the real git program for what rpp needs. It uses no shell, runs no hook, never prompts, and
// never lets a name be taken as an option.
package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Hash is the full name of a git object, in lower-case hexadecimal.
type Hash string

// checkHashes keeps anything but a full hash away from git, which would read it as an option or an expression.
func checkHashes(hashes ...Hash) error {
	for _, hash := range hashes {
		if len(hash) != 40 && len(hash) != 64 || strings.Trim(string(hash), "0123456789abcdef") != "" {
			return fmt.Errorf("%q is not a full git hash", hash)
		}
	}
	return nil
}

// Repo is a repository on this machine. It is safe for concurrent use. Close it when done.
type Repo struct {
	top string
	env []string

	objects objectReader
	history history

	treesMu sync.Mutex
	trees   map[Hash]func() (*Tree, error)
}

func newRepo(dir string, env []string) *Repo {
	return &Repo{top: dir, env: env, trees: map[Hash]func() (*Tree, error){}}
}

// Open finds the checkout that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	// The user's own configuration is read, because only there can safe.directory vouch for a checkout.
	repo := newRepo(dir, environment(variables("HOME", "XDG_CONFIG_HOME")...))
	top, err := repo.line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("cannot open %q as a git checkout: %w", dir, err)
	}
	repo.top = top
	return repo, nil
}

// Init makes a bare repository in dir, which no configuration of the machine or the user reaches.
func Init(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	repo := newRepo(dir, environment("GIT_DIR="+dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull))
	if _, err := repo.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	return repo, nil
}

// Close ends the process that reads files. Trees of this repository cannot be read afterwards.
func (r *Repo) Close() error { return r.objects.close() }

// Top is the absolute path of the checkout's top folder, or of the bare repository.
func (r *Repo) Top() string { return r.top }

// OriginURL is the address of the remote named origin, as it is written in the configuration.
func (r *Repo) OriginURL(ctx context.Context) (string, error) {
	url, err := r.line(ctx, "config", "--get", "remote.origin.url")
	if isExitOne(err) {
		return "", fmt.Errorf("%s has no remote named origin", r.top)
	}
	return url, err
}

// TrackedFiles lists the files in a checkout's index, relative to its top.
func (r *Repo) TrackedFiles(ctx context.Context) ([]string, error) {
	files, err := r.list(ctx, "ls-files", "-z")
	return slices.Compact(files), err // A file in conflict is listed once for each side.
}

// Resolve finds the commit that a revision, such as a branch or HEAD~2, names.
func (r *Repo) Resolve(ctx context.Context, rev string) (Hash, error) {
	out, err := r.line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil && !isExitOne(err) {
		return "", err
	}
	if checkHashes(Hash(out)) != nil {
		return "", fmt.Errorf("%q names no commit in this repository: check the spelling, or fetch it", rev)
	}
	return Hash(out), nil
}

// IgnoredFiles lists what git ignores in a checkout. A folder that is ignored whole stands once, with a final slash.
func (r *Repo) IgnoredFiles(ctx context.Context) ([]string, error) {
	return r.list(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}
