package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// MergeBase finds the best common ancestor of two commits.
func (r *Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	if err := checkHashes(a, b); err != nil {
		return "", err
	}
	out, err := r.line(ctx, "merge-base", string(a), string(b))
	if isExitOne(err) {
		return "", fmt.Errorf("commits %.12s and %.12s share no history: in a shallow clone, run `git fetch --unshallow`", a, b)
	}
	return Hash(out), err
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
	out, err := r.run(ctx, "rev-parse", string(after)+"^{tree}", string(after)+"^@")
	if err != nil {
		return false, err
	}
	names := strings.Fields(out)
	tree, parents := names[0], names[1:]
	at := slices.Index(parents, string(before))
	if len(parents) != 2 || at < 0 {
		return false, nil
	}
	if _, err := r.run(ctx, "merge-base", "--is-ancestor", parents[1-at], string(base)); err != nil {
		return false, ignoreExitOne(err)
	}
	merged, err := r.mergedTree(ctx, parents[0], parents[1])
	return merged == tree, err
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

// IsAncestor reports whether a commit is another, or in its history. One that is not here is not.
func (r *Repo) IsAncestor(ctx context.Context, commit, of Hash) (bool, error) {
	if err := checkHashes(commit, of); err != nil {
		return false, err
	}
	if missing, err := r.missing(ctx, []Hash{commit}); err != nil || len(missing) > 0 {
		return false, err
	}
	_, err := r.run(ctx, "merge-base", "--is-ancestor", string(commit), string(of))
	return err == nil, ignoreExitOne(err)
}

// FirstParents lists a commit and its first parents, newest first, up to a limit. It stops before the history of
// another commit, if one is given.
func (r *Repo) FirstParents(ctx context.Context, commit, until Hash, limit int) ([]Hash, error) {
	if err := checkHashes(commit, cmp.Or(until, commit)); err != nil {
		return nil, err
	}
	args := []string{"rev-list", "--first-parent", fmt.Sprint("--max-count=", limit), string(commit)}
	if until != "" {
		args = append(args, "^"+string(until))
	}
	out, err := r.run(ctx, args...)
	var commits []Hash
	for _, name := range strings.Fields(out) {
		commits = append(commits, Hash(name))
	}
	return commits, err
}

// LastChange gives the newest of a commit's first parents, or itself, that changed something under a folder. It may be empty.
func (r *Repo) LastChange(ctx context.Context, commit Hash, dir string) (Hash, error) {
	if err := checkHashes(commit); err != nil {
		return "", err
	}
	found, err := r.line(ctx, "rev-list", "--first-parent", "--max-count=1", string(commit), "--", dir)
	return Hash(found), err
}
