package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// MergeBase finds the best common ancestor of two commits.
func (r *Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	base, err := r.mergeBase(ctx, a, b)
	if err == nil && base == "" {
		return "", fmt.Errorf("commits %.12s and %.12s share no history: in a shallow clone, run `git fetch --unshallow`", a, b)
	}
	return base, err
}

// mergeBase gives nothing for commits that share no history.
func (r *Repo) mergeBase(ctx context.Context, a, b Hash) (base Hash, err error) {
	if err := checkHashes(a, b); err != nil {
		return "", err
	}
	err = r.whenSure(ctx, []Hash{a, b}, func(cut cuts) (sure bool, err error) {
		base, sure, err = r.mergeBaseIn(ctx, cut, a, b)
		return sure, err
	})
	return base, err
}

// IsCleanMerge reports whether after merges before with an ancestor of base, and holds exactly what git makes of
// the two with no conflict. Such a commit adds nothing of its maker's. One that is not here gives ErrGone.
func (r *Repo) IsCleanMerge(ctx context.Context, before, after, base Hash) (bool, error) {
	if err := checkHashes(before, after, base); err != nil {
		return false, err
	}
	if missing, err := r.missing(ctx, []Hash{after}); err != nil || len(missing) > 0 {
		return false, cmp.Or(err, ErrGone)
	}
	var names []Hash
	if err := r.whenSure(ctx, []Hash{after}, func(cut cuts) (bool, error) {
		out, err := r.run(ctx, "rev-parse", string(after)+"^{tree}", string(after)+"^@")
		names = hashesIn(out)
		return !cut[after], err
	}); err != nil {
		return false, err
	}
	tree, parents := names[0], names[1:]
	at := slices.Index(parents, before)
	if len(parents) != 2 || at < 0 {
		return false, nil
	}
	if onBase, err := r.IsAncestor(ctx, parents[1-at], base); err != nil || !onBase {
		return false, err
	}
	var merged string
	err := r.whenSure(ctx, parents, func(cut cuts) (bool, error) {
		shared, sure, err := r.mergeBaseIn(ctx, cut, parents[0], parents[1])
		if err == nil && shared != "" {
			merged, err = r.mergedTree(ctx, string(parents[0]), string(parents[1]))
		}
		return sure, err
	})
	return Hash(merged) == tree, err
}

// mergedTree gives the tree of git's merge of two commits, or nothing when they conflict.
func (r *Repo) mergedTree(ctx context.Context, ours, theirs string) (string, error) {
	tree, err := r.line(ctx, "merge-tree", "--write-tree", "--no-messages", ours, theirs)
	if err != nil {
		return "", ignoreExitOne(err)
	}
	return tree, nil
}

func ignoreExitOne(err error) error {
	if isExitOne(err) {
		return nil
	}
	return err
}

// IsAncestor reports whether a commit is another, or in its history. One that is gone is not.
func (r *Repo) IsAncestor(ctx context.Context, commit, of Hash) (bool, error) {
	if err := checkHashes(commit, of); err != nil {
		return false, err
	}
	if _, err := r.fetchBehindCuts(ctx, commit); errors.Is(err, ErrGone) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	base, err := r.mergeBase(ctx, commit, of)
	return base == commit, err
}

// FirstParents lists a commit and its first parents, newest first, up to a limit. It stops before the history of
// another commit, if one is given.
func (r *Repo) FirstParents(ctx context.Context, commit, until Hash, limit int) (commits []Hash, err error) {
	about := []Hash{commit, cmp.Or(until, commit)}
	if err := checkHashes(about...); err != nil {
		return nil, err
	}
	args := []string{"rev-list", "--first-parent", fmt.Sprint("--max-count=", limit), string(commit)}
	if until != "" {
		args = append(args, "^"+string(until))
	}
	err = r.whenSure(ctx, about, func(cut cuts) (bool, error) {
		out, err := r.run(ctx, args...)
		if commits = hashesIn(out); len(commits) == 0 || len(cut) == 0 {
			return true, err
		}
		oldest := commits[len(commits)-1]
		if whole := len(commits) == limit || !cut[oldest]; !whole || until == "" {
			return whole, nil
		}
		// What comes after a commit cannot be in its history.
		_, err = r.run(ctx, "merge-base", "--is-ancestor", string(until), string(oldest))
		return err == nil, ignoreExitOne(err)
	})
	return commits, err
}

// LastChange gives the newest of a commit's first parents, or itself, that changed something under a folder. It may be empty.
func (r *Repo) LastChange(ctx context.Context, commit Hash, dir string) (found Hash, err error) {
	if err := checkHashes(commit); err != nil {
		return "", err
	}
	err = r.whenSure(ctx, []Hash{commit}, func(cut cuts) (bool, error) {
		out, err := r.line(ctx, "rev-list", "--first-parent", "--max-count=1", string(commit), "--", dir)
		found = Hash(out)
		return found != "" && !cut[found], err
	})
	return found, err
}
