package git_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
)

// tangle writes a history of four lines that now and then merge, far longer than the first fetch.
func tangle(t *testing.T, random *rand.Rand, size int) (*gittest.Checkout, []git.Hash) {
	c, marks := gittest.New(t), filepath.Join(t.TempDir(), "marks")
	var script strings.Builder
	tips := []int{1, 1, 1, 1}
	for n := 1; n <= size; n++ {
		line := random.IntN(len(tips))
		fmt.Fprintf(&script, "commit refs/heads/line%d\nmark :%d\ncommitter A <a@example.com> %d +0000\ndata 0\n", line, n, 1e9+n*60)
		if n > 1 {
			fmt.Fprintf(&script, "from :%d\n", tips[line])
		}
		// A merge of an old commit is a short cut into the part that is left out.
		if other := []int{tips[random.IntN(len(tips))], 1 + random.IntN(n)}[random.IntN(2)]; random.IntN(12) == 0 && other < n && other != tips[line] {
			fmt.Fprintf(&script, "merge :%d\n", other)
		}
		fmt.Fprintf(&script, "M 644 inline dir%d/file\ndata <<END\n%d\nEND\n", random.IntN(60), n)
		tips[line] = n
	}
	c.Pipe(script.String(), "fast-import", "--quiet", "--export-marks="+marks)
	commits := make([]git.Hash, size)
	for line := range strings.Lines(string(must(os.ReadFile(marks)))) {
		var n int
		var hash string
		must(fmt.Sscanf(line, ":%d %s", &n, &hash))
		commits[n-1] = git.Hash(hash)
	}
	return c, commits
}

func fetched(t *testing.T, from *gittest.Checkout, commits ...git.Hash) *git.Repo {
	t.Helper()
	repo := must(git.Init(t.Context(), t.TempDir()))
	if err := repo.Fetch(t.Context(), git.Remote{URL: "file://" + from.Dir}, commits, nil); err != nil {
		t.Fatal(err)
	}
	return repo
}

func isCut(repo *git.Repo) bool {
	_, err := os.Stat(filepath.Join(repo.Top(), "shallow"))
	return err == nil
}

func TestACutHistoryGivesTheAnswersOfTheWhole(t *testing.T) {
	t.Parallel()
	ctx, stayedCut := t.Context(), 0
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		c, commits := tangle(t, random, 900)
		whole := c.Open()
		for range 4 {
			a, b := commits[len(commits)-1-random.IntN(60)], commits[len(commits)-1-random.IntN([]int{60, 600}[random.IntN(2)])]
			dir := fmt.Sprint("dir", random.IntN(61))
			for name, ask := range map[string]func(*git.Repo) any{
				"MergeBase":    func(r *git.Repo) any { return must(r.MergeBase(ctx, a, b)) },
				"IsAncestor":   func(r *git.Repo) any { return must(r.IsAncestor(ctx, b, a)) },
				"FirstParents": func(r *git.Repo) any { return must(r.FirstParents(ctx, a, b, 100)) },
				"LastChange":   func(r *git.Repo) any { return must(r.LastChange(ctx, a, dir)) },
			} {
				here := []git.Hash{a, b}
				if name == "IsAncestor" {
					here = here[:1]
				}
				cut := fetched(t, c, here...)
				if got, want := fmt.Sprint(ask(cut)), fmt.Sprint(ask(whole)); got != want {
					t.Errorf("seed %d: %s of %s and %s is %s, want %s", seed, name, a, b, got, want)
				}
				if isCut(cut) {
					stayedCut++
				}
			}
		}
	}
	if stayedCut == 0 {
		t.Error("every question fetched the whole history")
	}
}

// longLine adds empty commits, more than the first fetch brings.
func longLine(c *gittest.Checkout) {
	branch := strings.TrimSpace(c.Git("symbolic-ref", "HEAD"))
	commit := "commit " + branch + "\ncommitter A <a@example.com> 2000000000 +0000\ndata 0\n"
	c.Pipe(commit+"from "+string(c.Head())+"\n"+strings.Repeat(commit, 70), "fast-import", "--quiet")
}

// With the older merge base, a branch that takes back a merged change would seem to change nothing.
func TestAMergeBaseBehindTheCutIsFound(t *testing.T) {
	t.Parallel()
	c := gittest.New(t)
	c.Commit(gittest.Files{"f": "1"})
	c.Git("switch", "-c", "topic")
	merged := c.Commit(gittest.Files{"f": "2"})
	c.Git("switch", "-c", "stacked")
	longLine(c)
	c.Git("switch", "topic")
	head := c.Commit(gittest.Files{"f": "1"})
	c.Git("switch", "main")
	c.Git("merge", "--no-ff", "--message=Merge", "stacked")
	if got := must(fetched(t, c, head, c.Head()).MergeBase(t.Context(), head, c.Head())); got != merged {
		t.Errorf("the merge base is %s, want %s", got, merged)
	}
}

func TestABranchNearItsBaseNeedsNoOldHistory(t *testing.T) {
	t.Parallel()
	c, ctx := gittest.New(t), t.Context()
	first := c.Commit(gittest.Files{"f": "1"})
	longLine(c)
	fork := c.Head()
	tip := c.Commit(gittest.Files{"g": "1"})
	c.Git("switch", "-c", "topic", string(fork))
	head := c.Commit(gittest.Files{"f": "2"})
	repo := fetched(t, c, head, tip)
	if must(repo.MergeBase(ctx, head, tip)) != fork || must(repo.IsAncestor(ctx, head, tip)) || !slices.Equal(must(repo.FirstParents(ctx, tip, fork, 100)), []git.Hash{tip}) {
		t.Error("an answer is wrong")
	}
	if _, err := repo.Resolve(ctx, string(first)); err == nil {
		t.Error("the first commit was fetched")
	}
	for _, gone := range []string{"0", "a"} {
		if must(repo.IsAncestor(ctx, git.Hash(strings.Repeat(gone, 40)), tip)) {
			t.Errorf("%s... is an ancestor", gone)
		}
	}
}

// A report job reads the commit that was planned, however many have landed since.
func TestACommitBehindTheCutCanStillBeRead(t *testing.T) {
	t.Parallel()
	c, ctx := gittest.New(t), t.Context()
	planned := c.Commit(gittest.Files{"app/f": "1"})
	longLine(c)
	tip := c.Commit(gittest.Files{"app/f": "2"})
	if _, has := must(fetched(t, c, tip).Tree(ctx, planned)).Entry("app/f"); !has {
		t.Error("its tree lacks the file")
	}
	if changed := must(fetched(t, c, tip).Changed(ctx, planned, tip)); !slices.Equal(changed, []string{"app/f"}) {
		t.Errorf("changed: %v", changed)
	}
	if last := must(fetched(t, c, tip).LastChange(ctx, planned, "app")); last != planned {
		t.Errorf("the last change is %s", last)
	}
}

func TestCatchingUpIsToldAcrossTheCut(t *testing.T) {
	t.Parallel()
	c, ctx := gittest.New(t), t.Context()
	c.Commit(gittest.Files{"f": "1"})
	c.Git("switch", "-c", "topic")
	before := c.Commit(gittest.Files{"f": "2"})
	c.Git("switch", "main")
	c.Commit(gittest.Files{"g": "1"})
	longLine(c)
	base := c.Head()
	c.Git("switch", "-c", "merged", "topic")
	c.Git("merge", "--message=Merge", "main")
	merged := c.Head()
	c.Git("switch", "-c", "rebased", "topic")
	c.Git("rebase", "main")
	rebased := c.Head()
	if !must(fetched(t, c, before, merged, base).IsCleanMerge(ctx, before, merged, base)) {
		t.Error("the merge is not taken for clean")
	}
	if !must(fetched(t, c, before, rebased, base).IsCleanRebase(ctx, before, rebased, base)) {
		t.Error("the rebase is not taken for clean")
	}
}
