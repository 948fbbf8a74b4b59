package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A fetch brings the newest generations of each commit. When a question needs more, it brings four times as many, and
// past lastDepth, all.
const (
	firstDepth  = 32
	depthGrowth = 4
	lastDepth   = 512
	// wholeHistory is git's own word for no limit.
	wholeHistory = math.MaxInt32
)

// history is how much of a fetched repository's past is here. Its lock keeps a fetch from cutting it under a question.
type history struct {
	sync.Mutex
	// remote is nil until something is fetched.
	remote *Remote
	depth  int
}

// cuts are the commits whose parents git was told to leave out. It takes them for first commits.
type cuts map[Hash]bool

// whenSure asks a question about some commits, and fetches more of their history until no missing part can change the answer.
func (r *Repo) whenSure(ctx context.Context, commits []Hash, ask func(cuts) (sure bool, _ error)) error {
	_, err := withCommits(ctx, r, commits, func() (struct{}, error) { return struct{}{}, r.deepenUntil(ctx, commits, ask) })
	return err
}

func (r *Repo) deepenUntil(ctx context.Context, commits []Hash, isSure func(cuts) (bool, error)) error {
	r.history.Lock()
	defer r.history.Unlock()
	for isWhole := false; ; isWhole = r.history.depth == wholeHistory {
		cut, err := r.cuts()
		if err != nil {
			return err
		}
		if sure, err := isSure(cut); err != nil || sure || len(cut) == 0 || isWhole {
			return err
		}
		r.history.deepen()
		if err := r.fetch(ctx, commitRefspecs(commits)); err != nil {
			return err
		}
	}
}

func (h *history) deepen() {
	if h.depth < lastDepth {
		h.depth *= depthGrowth
	} else {
		h.depth = wholeHistory
	}
}

// fetchBehindCuts brings in the commits that may be missing only because the history was cut, and reports whether there
// were any. Any other missing commit is gone.
func (r *Repo) fetchBehindCuts(ctx context.Context, commits ...Hash) (fetched bool, _ error) {
	missing, err := r.missing(ctx, commits)
	if err != nil || len(missing) == 0 {
		return false, err
	}
	r.history.Lock()
	defer r.history.Unlock()
	// A push event has zeros for the commit before a new branch.
	isZeros := func(commit Hash) bool { return strings.Trim(string(commit), "0") == "" }
	if cut, err := r.cuts(); err != nil || len(cut) == 0 || slices.ContainsFunc(missing, isZeros) {
		return false, cmp.Or(err, ErrGone)
	}
	err = r.fetch(ctx, commitRefspecs(missing))
	return err == nil, err
}

// withCommits asks once more, if a question failed and some of its commits were left out with the older history.
func withCommits[T any](ctx context.Context, r *Repo, commits []Hash, ask func() (T, error)) (T, error) {
	answer, err := ask()
	if err != nil {
		if fetched, _ := r.fetchBehindCuts(ctx, commits...); fetched {
			return ask()
		}
	}
	return answer, err
}

// fetchWholeHistory is for a question whose answer any part of the history could change. No later fetch cuts it again.
func (r *Repo) fetchWholeHistory(ctx context.Context, commits ...Hash) error {
	r.history.Lock()
	defer r.history.Unlock()
	cut, err := r.cuts()
	if r.history.depth = wholeHistory; err != nil || len(cut) == 0 {
		return err
	}
	return r.fetch(ctx, commitRefspecs(commits))
}

// cuts gives none for a user's own checkout, which rpp never fetches into.
func (r *Repo) cuts() (cuts, error) {
	if r.history.remote == nil {
		return nil, nil
	}
	listed, err := os.ReadFile(filepath.Join(r.top, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	cut := cuts{}
	for name := range strings.FieldsSeq(string(listed)) {
		cut[Hash(name)] = true
	}
	return cut, err
}

// mergeBaseIn gives the merge base that git sees, or none. It is the true one if it is the only one, and each commit
// that only one side has is here with its parents: all that is missing then lies behind it.
func (r *Repo) mergeBaseIn(ctx context.Context, cut cuts, a, b Hash) (_ Hash, sure bool, _ error) {
	out, err := r.run(ctx, "merge-base", "--all", string(a), string(b))
	bases := hashesIn(out)
	if len(bases) == 0 {
		return "", false, ignoreExitOne(err)
	}
	// No ancestor is better than one of the two.
	if base := bases[0]; len(cut) == 0 || len(bases) > 1 || base == a || base == b {
		return base, len(bases) == 1, nil
	}
	out, err = r.run(ctx, "rev-list", string(a)+"..."+string(b))
	return bases[0], !slices.ContainsFunc(hashesIn(out), func(commit Hash) bool { return cut[commit] }), err
}

func hashesIn(text string) (hashes []Hash) {
	for name := range strings.FieldsSeq(text) {
		hashes = append(hashes, Hash(name))
	}
	return hashes
}
