package git_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/git/gittest"
)

// must unwraps a call that the test needs to succeed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTreeIsAFileSystem(t *testing.T) {
	c := gittest.New(t)
	files := gittest.Files{"a.tf": "1", "a/b/c": "2\r\n", "a-b": "", `été "1".tf`: "3"}
	tree := must(c.Open().Tree(t.Context(), c.Commit(files)))
	if err := fstest.TestFS(tree, "a.tf", "a/b/c", "a-b", `été "1".tf`); err != nil {
		t.Error(err)
	}
	if want := c.Git("rev-parse", "HEAD^{tree}"); string(tree.Hash()) != want {
		t.Errorf("hash %s, want %s", tree.Hash(), want)
	}
	var readers sync.WaitGroup
	for name, want := range files {
		readers.Go(func() {
			for range 50 {
				if got, err := tree.ReadFile(name); string(got) != want || err != nil {
					t.Errorf("%s: %q, %v", name, got, err)
				}
			}
		})
	}
	readers.Wait()
}

func TestTreeFollowsNoLinkAndNoReplacement(t *testing.T) {
	c := gittest.New(t)
	commit := c.Commit(gittest.Files{"d/f": "reviewed", "file": gittest.Link("d/f"), "dir": gittest.Link("d")})
	c.Git("replace", string(commit), string(c.Commit(gittest.Files{"d/f": "other"})))
	tree := must(c.Open().Tree(t.Context(), commit))
	for _, name := range []string{"file", "dir/f"} {
		if data, err := tree.ReadFile(name); err == nil {
			t.Errorf("read %q through %s", data, name)
		}
	}
	if target := must(fs.ReadLink(tree, "file")); target != "d/f" {
		t.Errorf("target %q", target)
	}
	if got := must(tree.ReadFile("d/f")); string(got) != "reviewed" {
		t.Errorf("read %q", got)
	}
}

func TestExportIsExact(t *testing.T) {
	c := gittest.New(t)
	c.Commit(gittest.Files{"d/a.tf": "$Id$ $Format:%H$\n", "run": gittest.Executable("x"), "out": gittest.Link("../x")})
	commit := c.Commit(gittest.Files{".gitattributes": "*.tf ident eol=crlf export-subst\nrun export-ignore\n"})
	tree, dir := must(c.Open().Tree(t.Context(), commit)), filepath.Join(t.TempDir(), "new")
	if err := tree.Export(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	out := os.DirFS(dir)
	got := fmt.Sprintf("%q %v %v %s %d", must(fs.ReadFile(out, "d/a.tf")), must(fs.Stat(out, "d/a.tf")).Mode(),
		must(fs.Stat(out, "run")).Mode(), must(fs.ReadLink(out, "out")), len(must(fs.ReadDir(out, "."))))
	if want := `"$Id$ $Format:%H$\n" -rw-r--r-- -rwxr-xr-x ../x 4`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if tree.Export(t.Context(), dir) == nil {
		t.Error("a second export replaced the first")
	}
}

func TestUnsafeTreesAreRefused(t *testing.T) {
	c := gittest.New(t)
	blob := c.Pipe("x", "hash-object", "-w", "--stdin")
	folder := "040000 tree " + c.Pipe("100644 blob "+blob+"\tconfig\n", "mktree")
	for _, listing := range []string{
		folder + "\t..", folder + "\t.", folder + "\t.git", folder + "\t.GIT", "120000 blob " + blob + "\td\n" + folder + "\td",
	} {
		commit := git.Hash(c.Git("commit-tree", "-m", "odd", c.Pipe(listing+"\n", "mktree")))
		if _, err := c.Open().Tree(t.Context(), commit); err == nil || !strings.Contains(err.Error(), "remove") {
			t.Errorf("%q: %v", listing, err)
		}
	}
}

func BenchmarkExport(b *testing.B) {
	c, files := gittest.New(b), gittest.Files{}
	for i := range 16000 {
		files[fmt.Sprintf("envs/%d/%d.tf", i/8, i%8)] = fmt.Sprintln("#", i%100)
	}
	tree := must(c.Open().Tree(b.Context(), c.Commit(files)))
	for b.Loop() {
		if err := tree.Export(b.Context(), b.TempDir()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestALargeExportIsWhole(t *testing.T) {
	c, files := gittest.New(t), gittest.Files{}
	for i := range 700 {
		// Names on both sides of "m" make the export leave a folder and come back to it.
		name := fmt.Sprintf("%d/%s-%d.tf", i%7, []string{"a", "m/n", "z"}[i%3], i)
		files[name] = name
	}
	commit, dir := c.Commit(files), t.TempDir()
	if err := must(c.Open().Tree(t.Context(), commit)).Export(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	for name := range files {
		if got := string(must(fs.ReadFile(os.DirFS(dir), name))); got != name {
			t.Errorf("%s holds %q", name, got)
		}
	}
}
