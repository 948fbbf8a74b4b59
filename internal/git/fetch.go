package git

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
)

// retryPauses are the waits before the second and the third try of a fetch.
var retryPauses = []time.Duration{200 * time.Millisecond, 600 * time.Millisecond}

// ErrGone is git's own word that there is no such commit, as after a forced push.
var ErrGone = errors.New("the commit is gone")

// Remote is a repository to fetch from. Token may be empty.
type Remote struct{ URL, Token string }

func (r Remote) credentials() string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + r.Token))
}

// environment carries the token, since any user can read a command line and a file outlives the fetch.
func (r Remote) environment() []string {
	if r.Token == "" {
		return nil
	}
	return []string{
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=http.extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic " + r.credentials(),
	}
}

// redact hides the token: git repeats what a server says, and a server may repeat a request.
func (r Remote) redact(text string) string {
	if r.Token == "" {
		return text
	}
	return strings.NewReplacer(r.credentials(), "***", r.Token, "***").Replace(text)
}

// Fetch brings in the commits that are missing and the present tip of each branch, with their history and no tags.
func (r *Repo) Fetch(ctx context.Context, remote Remote, commits []Hash, branches []string) error {
	refspecs, err := r.refspecs(ctx, commits, branches)
	if err != nil || len(refspecs) == 0 {
		return err
	}
	err = r.fetchOnce(ctx, remote, refspecs)
	for _, pause := range retryPauses {
		if err == nil || errors.Is(err, ErrGone) {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		err = r.fetchOnce(ctx, remote, refspecs)
	}
	return err
}

func (r *Repo) fetchOnce(ctx context.Context, remote Remote, refspecs []string) error {
	cmd := r.command(ctx,
		"-c", "http.followRedirects=false", // The token would go along.
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
		"-c", "credential.helper=",
		"-c", "fetch.unpackLimit=1", // A pack arrives whole or not at all, so a commit that is present is complete.
		"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin", "--", remote.URL)
	cmd.Env = append(cmd.Env, remote.environment()...)
	cmd.Stdin = strings.NewReader(strings.Join(refspecs, "\n") + "\n")
	_, err := output(ctx, cmd)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "upload-pack: not our ref"):
		return fmt.Errorf("git fetch: %w", ErrGone)
	}
	return errors.New("git fetch: " + remote.redact(err.Error()))
}

func (r *Repo) refspecs(ctx context.Context, commits []Hash, branches []string) ([]string, error) {
	missing, err := r.missing(ctx, commits)
	if err != nil {
		return nil, err
	}
	var refspecs []string
	for _, commit := range missing {
		// The ref lets the next fetch tell the server what is here already.
		refspecs = append(refspecs, fmt.Sprintf("+%s:refs/rpp/commits/%[1]s", commit))
	}
	for _, name := range branches {
		if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c == ':' || c == '*' }) {
			return nil, fmt.Errorf("%q is not the name of a branch", name)
		}
		refspecs = append(refspecs, "+refs/heads/"+name+":"+branchRef(name))
	}
	return refspecs, nil
}

func (r *Repo) missing(ctx context.Context, commits []Hash) ([]Hash, error) {
	if err := checkHashes(commits...); err != nil || len(commits) == 0 {
		return nil, err
	}
	cmd := r.command(ctx, "cat-file", "--batch-check")
	cmd.Stdin = requests(commits)
	out, err := output(ctx, cmd)
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	var missing []Hash
	for line := range strings.Lines(out) {
		if hash, ok := strings.CutSuffix(line, " missing\n"); ok {
			missing = append(missing, Hash(hash))
		}
	}
	return missing, nil
}

// branchRef is where a fetched branch is kept. Hashing the name leaves nothing in it that git could read as a revision.
func branchRef(name string) string {
	return fmt.Sprintf("refs/rpp/branches/%x", sha256.Sum256([]byte(name)))
}

// Branch is the tip of a branch when it was last fetched.
func (r *Repo) Branch(ctx context.Context, name string) (Hash, error) {
	out, err := r.line(ctx, "rev-parse", "--verify", "--quiet", branchRef(name))
	if saidNo(err) {
		return "", fmt.Errorf("branch %q has not been fetched", name)
	}
	return Hash(out), err
}
