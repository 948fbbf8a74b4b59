package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// maxRebased bounds the work of checking one rebase. A longer one is not taken for clean.
const maxRebased = 250

// IsCleanRebase reports whether after is what git makes of before, with no conflict, on a newer ancestor of base:
// commit by commit, the same trees. Such a push adds no change by the person who pushed.
func (r *Repo) IsCleanRebase(ctx context.Context, before, after, base Hash) (bool, error) {
	if err := checkHashes(before, after, base); err != nil {
		return false, err
	}
	onto, err := r.mergeBase(ctx, after, base)
	if err != nil || onto == "" {
		return false, err
	}
	// Commits that stay on their base were rewritten for some other reason.
	if shared, err := r.mergeBase(ctx, onto, before); err != nil || shared == "" || shared == onto {
		return false, err
	}
	if err := r.fetchWholeHistory(ctx, before, after); err != nil {
		return false, err
	}
	return r.isRebaseOnto(ctx, before, after, string(onto))
}

func (r *Repo) isRebaseOnto(ctx context.Context, before, after Hash, onto string) (bool, error) {
	made, err := r.steps(ctx, onto+".."+string(after))
	if err != nil || !isShortLine(made) {
		return false, err
	}
	// As git does, leave out merges and the commits that the base has already.
	originals, err := r.steps(ctx, "--no-merges", "--cherry-pick", "--right-only", onto+"..."+string(before))
	if err != nil || !isShortLine(originals) {
		return false, err
	}
	start, err := r.line(ctx, "rev-parse", onto+"^{tree}")
	if err != nil {
		return false, err
	}
	if clean, err := r.replays(ctx, start, originals, made); clean || err != nil {
		return clean, err
	}
	// With --onto, a stacked branch leaves behind its parent's commits, which a squash has put on the base.
	for i, original := range slices.Backward(originals) {
		if merged, err := r.mergedTree(ctx, onto, original.commit); err != nil {
			return false, err
		} else if merged == start {
			return r.replays(ctx, start, originals[i+1:], made)
		}
	}
	return false, nil
}

// step is one commit of a branch.
type step struct {
	commit, tree string
	parents      []string
}

func isShortLine(steps []step) bool {
	return len(steps) <= maxRebased && !slices.ContainsFunc(steps, func(s step) bool { return len(s.parents) != 1 })
}

// steps lists commits oldest first, and at most one more than maxRebased.
func (r *Repo) steps(ctx context.Context, selection ...string) ([]step, error) {
	out, err := r.run(ctx, append([]string{
		"rev-list", "--reverse", "--topo-order", fmt.Sprint("--max-count=", maxRebased+1), "--no-commit-header", "--format=%H %T %P",
	}, selection...)...)
	var steps []step
	for line := range strings.Lines(out) {
		names := strings.Fields(line)
		steps = append(steps, step{commit: names[0], tree: names[1], parents: names[2:]})
	}
	return steps, err
}

// replays reports whether picking the originals onto a tree gives the trees that were made. Empty commits do not count.
func (r *Repo) replays(ctx context.Context, start string, originals, made []step) (bool, error) {
	want, got := []string{start}, []string{start}
	for _, original := range originals {
		// merge-tree takes no merge base before git 2.40, so the tree so far gets a commit on the original's parent.
		ours, err := r.line(ctx, "-c", "user.name=rpp", "-c", "user.email=rpp@example.com",
			"commit-tree", "--no-gpg-sign", "-m", "Replay", "-p", original.parents[0], want[len(want)-1])
		if err != nil {
			return false, err
		}
		picked, err := r.mergedTree(ctx, ours, original.commit)
		if err != nil || picked == "" {
			return false, err
		}
		want = append(want, picked)
	}
	for _, s := range made {
		got = append(got, s.tree)
	}
	return slices.Equal(slices.Compact(got), slices.Compact(want)), nil
}
