package git_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
)

func TestCheckout(t *testing.T) {
	c := gittest.New(t)
	head := c.Commit(gittest.Files{"a/é.tf": "", "b": ""})
	c.Git("remote", "add", "origin", "https://example.com/acme/infra")
	t.Setenv("GIT_DIR", t.TempDir())
	repo := must(git.Open(t.Context(), filepath.Join(c.Dir, "a")))
	if got := must(repo.TrackedFiles(t.Context())); !slices.Equal(got, []string{"a/é.tf", "b"}) {
		t.Errorf("tracked %q", got)
	}
	if got := must(repo.OriginURL(t.Context())); got != "https://example.com/acme/infra" {
		t.Errorf("origin %q", got)
	}
	if got := must(repo.Resolve(t.Context(), "main")); got != head {
		t.Errorf("main is %s, want %s", got, head)
	}
	for _, rev := range []string{"", "nothing", "--all", "^main", "main..main", "main:b"} {
		if got, err := repo.Resolve(t.Context(), rev); err == nil {
			t.Errorf("%q resolved to %s", rev, got)
		}
	}
	written := filepath.Join(t.TempDir(), "written")
	_, err := repo.Diff(t.Context(), git.Hash("--output="+written), head)
	if _, statErr := os.Stat(written); err == nil || statErr == nil {
		t.Error("an option was taken for a hash")
	}
}

func TestNothingHidesAChange(t *testing.T) {
	c := gittest.New(t)
	from := c.Commit(gittest.Files{".gitattributes": "* -diff\n", "a b.tf": "1\n2\n3\n4\n", "old": "moved\n", "mode": "x", "cut": "1\n2\n"})
	to := c.Commit(gittest.Files{
		"a b.tf": "1\n++ b/other\n2\n3\nx\ny\n", "old": gittest.Deleted, `é "q"`: "moved\n",
		"mode": gittest.Executable("x"), "cut": "1\n", "*": "\x00star\n",
	})
	repo := c.Open()
	if got, want := must(repo.Changed(t.Context(), from, to)), []string{"*", "a b.tf", "cut", "mode", "old", `é "q"`}; !slices.Equal(got, want) {
		t.Errorf("changed %q, want %q", got, want)
	}
	want := map[string][]git.LineRange{"a b.tf": {{First: 2, Last: 2}, {First: 5, Last: 6}}, `é "q"`: {{First: 1, Last: 1}}, "*": {{First: 1, Last: 1}}}
	if got := must(repo.AddedLines(t.Context(), from, to)); !reflect.DeepEqual(got, want) {
		t.Errorf("added %v, want %v", got, want)
	}
	if got := must(repo.Diff(t.Context(), from, to, "*")); !strings.Contains(got, "star") || strings.Contains(got, "moved") {
		t.Errorf("diff of one file:\n%s", got)
	}
}

func TestIsCleanMerge(t *testing.T) {
	c := gittest.New(t)
	start := c.Commit(gittest.Files{"f": "start\n"})
	from := func(parent git.Hash, files gittest.Files) git.Hash {
		c.Git("checkout", "--quiet", "--detach", string(parent))
		return c.Commit(files)
	}
	merge := func(treeOf git.Hash, parents ...git.Hash) git.Hash {
		args := []string{"commit-tree", "-m", "merge", string(treeOf) + "^{tree}"}
		for _, parent := range parents {
			args = append(args, "-p", string(parent))
		}
		return git.Hash(c.Git(args...))
	}
	before := from(start, gittest.Files{"f": "branch\n"})
	landed := from(start, gittest.Files{"g": "main\n"})
	base := from(landed, gittest.Files{"f": "main\n"})
	stranger := from(start, gittest.Files{"g": "main\n", "h": ""})
	both := from(before, gittest.Files{"g": "main\n"})
	more := from(both, gittest.Files{"h": ""})
	repo := c.Open()
	for name, test := range map[string]struct {
		after git.Hash
		want  bool
	}{
		"clean":             {merge(both, before, landed), true},
		"parents swapped":   {merge(both, landed, before), true},
		"adds a file":       {merge(more, before, landed), false},
		"drops the base":    {merge(before, before, landed), false},
		"another branch":    {merge(more, before, stranger), false},
		"resolved conflict": {merge(both, before, base), false},
		"three parents":     {merge(both, before, landed, stranger), false},
		"not from before":   {merge(both, both, landed), false},
		"no merge":          {both, false},
	} {
		if got, err := repo.IsCleanMerge(t.Context(), before, test.after, base); got != test.want || err != nil {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	if got := must(repo.MergeBase(t.Context(), before, base)); got != start {
		t.Errorf("merge base %s, want %s", got, start)
	}
	if _, err := repo.IsCleanMerge(t.Context(), before, git.Hash(strings.Repeat("1", 40)), base); err == nil {
		t.Error("a missing commit was read as no")
	}
}
