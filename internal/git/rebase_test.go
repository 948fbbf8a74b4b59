package git_test

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
)

func TestIsCleanRebase(t *testing.T) {
	c := gittest.New(t)
	stack := func(parent git.Hash, commits ...gittest.Files) git.Hash {
		c.Git("checkout", "--quiet", "--detach", string(parent))
		for _, files := range commits {
			c.Commit(files)
		}
		return c.Head()
	}
	run := func(at git.Hash, args ...string) git.Hash {
		stack(at)
		c.Git(args...)
		return c.Head()
	}
	first, second := gittest.Files{"f": "one\n"}, gittest.Files{"f": "two\n", "g": "two\n"}
	start := c.Commit(gittest.Files{"f": "start\n"})
	before := stack(start, first, second)
	early := stack(start, gittest.Files{"m": "early\n"})
	landed := stack(early, gittest.Files{"m": "landed\n"})
	picked := stack(landed, gittest.Files{"m": "later\n"}, first)
	squashed := stack(picked, second)
	child := stack(before, gittest.Files{"f": "three\n"})
	base := stack(squashed, gittest.Files{"f": "main\n"})
	stranger := stack(landed, gittest.Files{"h": ""})
	updated := stack(run(before, "merge", "--quiet", "--no-edit", string(early)), gittest.Files{"i": ""})
	twoSteps := stack(start, gittest.Files{"g": "draft\n"}, second)
	stacked := stack(twoSteps, gittest.Files{"f": "three\n"})
	rebase := func(branch, onto git.Hash) git.Hash { return run(branch, "rebase", "--quiet", string(onto)) }
	tests := map[string]struct {
		before, after git.Hash
		want          bool
	}{
		"several commits":        {before, rebase(before, landed), true},
		"drops an update":        {updated, rebase(updated, landed), true},
		"drops what has landed":  {child, rebase(child, picked), true},
		"off a squashed parent":  {stacked, run(stacked, "rebase", "--quiet", "--onto", string(squashed), string(twoSteps)), true},
		"off an unmerged parent": {stacked, stack(landed, gittest.Files{"f": "three\n"}), false},
		"adds a commit":          {before, stack(landed, first, second, gittest.Files{"h": ""}), false},
		"edits a commit":         {before, stack(landed, gittest.Files{"f": "other\n"}, second), false},
		"drops a commit":         {before, stack(landed, first), false},
		"drops every commit":     {before, landed, false},
		"squashes":               {before, stack(landed, second), false},
		"undoes the base":        {before, stack(landed, first, gittest.Files{"f": "two\n", "g": "two\n", "m": gittest.Deleted}), false},
		"another branch":         {before, rebase(before, stranger), false},
		"resolved conflict":      {stacked, stack(base, gittest.Files{"f": "three\n"}), false},
		"dropped in a conflict":  {stacked, base, false},
		"only rewords":           {before, run(before, "commit", "--quiet", "--amend", "-m", "Other words"), false},
		"goes back":              {rebase(before, landed), before, false},
	}
	repo := c.Open()
	for name, test := range tests {
		if got, err := repo.IsCleanRebase(t.Context(), test.before, test.after, base); got != test.want || err != nil {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	if _, err := repo.IsCleanRebase(t.Context(), git.Hash(strings.Repeat("1", 40)), landed, base); err == nil {
		t.Error("a missing commit was read as no")
	}
}
