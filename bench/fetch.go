package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rpp-project/rpp/internal/git"
)

const (
	historyCommits = 45_000
	// behindBy is how many pull requests were merged since the branch left its base.
	behindBy = 5
)

// longHistory writes the intricate repository's files, and then pull requests of two commits and a merge.
func longHistory() *bytes.Buffer {
	var s script
	var names, texts []string
	s.commit("main")
	eachIntricateFile(func(name, text string) {
		s.file(name, text)
		names, texts = append(names, name), append(texts, text)
	})
	edit := func(n int) {
		i := n * 7919 % len(names)
		s.file(names[i], fmt.Sprintf("%s\n# Revision %d\n", texts[i], n))
	}
	const merges = historyCommits / 3
	for n := range merges {
		if n == merges-behindBy {
			s.commit("branch", "from refs/heads/main")
			edit(3 * merges)
		}
		s.commit("topic", "from refs/heads/main")
		edit(2 * n)
		s.commit("topic")
		edit(2*n + 1)
		s.commit("main", "merge refs/heads/topic")
		edit(2 * n)
		edit(2*n + 1)
	}
	return &s.Buffer
}

type countedAnswer struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (c countedAnswer) Write(data []byte) (int, error) {
	c.sent.Add(int64(len(data)))
	return c.ResponseWriter.Write(data)
}

// fetchAgainstClone compares what a job does to find a pull request's merge base with a clone of its head alone.
func (b *bench) fetchAgainstClone(ctx context.Context) error {
	top, err := b.generated(ctx, "long-history", longHistory, "")
	if err != nil {
		return err
	}
	program, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	head, err := command(ctx, top, program, "rev-parse", "branch").Output()
	if err != nil {
		return err
	}
	var sent atomic.Int64
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + top, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { backend.ServeHTTP(countedAnswer{w, &sent}, r) }))
	defer server.Close()
	remote := git.Remote{URL: server.URL + "/.git"}
	into := func(fetch func(dir string) error) func() (sample, error) {
		return func() (sample, error) {
			dir, err := os.MkdirTemp("", "rpp-bench-")
			if err != nil {
				return sample{}, err
			}
			defer func() { _ = os.RemoveAll(dir) }()
			sent.Store(0)
			began := time.Now()
			err = fetch(filepath.Join(dir, "git"))
			return sample{wall: time.Since(began), megabytes: float64(sent.Load()) / 1e6}, err
		}
	}
	results, err := inTurn(5, into(func(dir string) error {
		// measure would add its own preparation to the yardstick's time.
		return command(ctx, ".", program, "clone", "--quiet", "--bare", "--depth=1", "--branch=branch", remote.URL, dir).Run()
	}), into(func(dir string) error {
		return fetchAsAJob(ctx, dir, remote, git.Hash(strings.TrimSpace(string(head))))
	}))
	if err != nil {
		return err
	}
	clone, job := results[0], results[1]
	fmt.Printf("A job's fetch, with %d commits: %.2f s and %.2f MB; a clone of depth 1: %.2f s and %.2f MB\n",
		historyCommits, job.wall.Seconds(), job.megabytes, clone.wall.Seconds(), clone.megabytes)
	b.figure("time against the clone", job.wall.Seconds()/clone.wall.Seconds(), 1.5, "times")
	b.figure("bytes against the clone", job.megabytes/clone.megabytes, 1.5, "times")
	return nil
}

func fetchAsAJob(ctx context.Context, dir string, remote git.Remote, head git.Hash) error {
	repo, err := git.Init(ctx, dir)
	if err != nil {
		return err
	}
	if err := repo.Fetch(ctx, remote, []git.Hash{head}, []string{"main"}); err != nil {
		return err
	}
	tip, err := repo.Branch(ctx, "main")
	if err == nil {
		_, err = repo.MergeBase(ctx, tip, head)
	}
	return err
}
