package git

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A failed fetch is tried again after 200 ms, and once more after 600 ms.
const (
	fetchTries  = 3
	firstPause  = 200 * time.Millisecond
	pauseGrowth = 3
)

// ErrGone means that the server has no such commit, as after a force push.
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

// Fetch brings in the commits that are missing and the present tip of each branch, with their recent history and no
// tags. A question about history fetches as much more as its answer needs.
func (r *Repo) Fetch(ctx context.Context, remote Remote, commits []Hash, branches []string) error {
	r.history.Lock()
	defer r.history.Unlock()
	refspecs, err := r.refspecs(ctx, commits, branches)
	if err != nil || len(refspecs) == 0 {
		return err
	}
	r.history.remote, r.history.depth = &remote, max(r.history.depth, firstDepth)
	return r.fetch(ctx, refspecs)
}

// fetch needs the history's lock.
func (r *Repo) fetch(ctx context.Context, refspecs []string) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: pauseGrowth, MaxInterval: time.Second}
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, r.fetchOnce(ctx, *r.history.remote, refspecs) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(fetchTries), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (r *Repo) fetchOnce(ctx context.Context, remote Remote, refspecs []string) error {
	cmd := r.command(ctx,
		"-c", "http.followRedirects=false", // The token would go along.
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
		"-c", "credential.helper=",
		"-c", "fetch.unpackLimit=1", // A pack arrives whole or not at all, so a commit that is present is complete.
		"fetch", "--quiet", fmt.Sprint("--depth=", r.history.depth), "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin", "--", remote.URL)
	cmd.Env = append(cmd.Env, remote.environment()...)
	cmd.Stdin = strings.NewReader(strings.Join(refspecs, "\n") + "\n")
	_, err := output(ctx, cmd)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "upload-pack: not our ref"):
		return backoff.Permanent(fmt.Errorf("git fetch: %w", ErrGone))
	}
	return errors.New("git fetch: " + remote.redact(err.Error()))
}

func (r *Repo) refspecs(ctx context.Context, commits []Hash, branches []string) ([]string, error) {
	missing, err := r.missing(ctx, commits)
	if err != nil {
		return nil, err
	}
	refspecs := commitRefspecs(missing)
	for _, name := range branches {
		if name == "" || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c == ':' || c == '*' }) {
			return nil, fmt.Errorf("%q is not the name of a branch", name)
		}
		refspecs = append(refspecs, "+refs/heads/"+name+":"+branchRef(name))
	}
	return refspecs, nil
}

// commitRefspecs gives each commit a ref, which lets the next fetch tell the server what is here already.
func commitRefspecs(commits []Hash) (refspecs []string) {
	for _, commit := range commits {
		refspecs = append(refspecs, fmt.Sprintf("+%s:refs/rpp/commits/%[1]s", commit))
	}
	return refspecs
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
	if isExitOne(err) {
		return "", fmt.Errorf("branch %q has not been fetched", name)
	}
	return Hash(out), err
}
