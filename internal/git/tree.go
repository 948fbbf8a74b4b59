package git

import (
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
)

// Mode is the kind of an entry, as git writes it.
type Mode string

// The modes that git knows.
const (
	ModeDir        Mode = "040000"
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeLink       Mode = "120000"
	ModeSubmodule  Mode = "160000"
)

// Entry is a file, link, folder or submodule of a tree. An fs.FileInfo of a Tree gives it as Sys.
type Entry struct {
	Path string // From the top of the repository, which is ".".
	Mode Mode
	Hash Hash
}

// Tree is the files of one commit, read without a checkout. It is an fs.FS that follows no link, and shows a
// submodule as an empty folder. It is safe for concurrent use.
type Tree struct {
	repo *Repo
	hash Hash
	// folders holds each folder's entries by name. A key is what path.Split gives: "" or "envs/prod/".
	folders           map[string][]Entry
	links, submodules []string
}

// Tree lists a commit's files, once for each commit. It refuses a tree that could not be checked out safely.
func (r *Repo) Tree(ctx context.Context, commit Hash) (*Tree, error) {
	if err := checkHashes(commit); err != nil {
		return nil, err
	}
	r.treesMu.Lock()
	load, ok := r.trees[commit]
	if !ok {
		load = sync.OnceValues(func() (*Tree, error) { return r.loadTree(ctx, commit) })
		r.trees[commit] = load
	}
	r.treesMu.Unlock()

	tree, err := load()
	if err != nil {
		r.treesMu.Lock()
		delete(r.trees, commit) // The commit may yet be fetched.
		r.treesMu.Unlock()
		return nil, fmt.Errorf("commit %.12s: %w", commit, err)
	}
	return tree, nil
}

func (r *Repo) loadTree(ctx context.Context, commit Hash) (*Tree, error) {
	hash, err := withCommits(ctx, r, []Hash{commit}, func() (string, error) { return r.line(ctx, "rev-parse", "--verify", string(commit)+"^{tree}") })
	if err != nil {
		return nil, err
	}
	records, err := r.list(ctx, "ls-tree", "-r", "-t", "-z", "--full-tree", hash)
	if err != nil {
		return nil, err
	}
	tree := &Tree{repo: r, hash: Hash(hash), folders: map[string][]Entry{"": nil}}
	for _, record := range records {
		about, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(about, " ")
		if err := tree.add(Entry{Path: name, Mode: Mode(mode), Hash: Hash(about[len(about)-len(hash):])}); err != nil {
			return nil, err
		}
	}
	for _, entries := range tree.folders {
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
		for i := 1; i < len(entries); i++ {
			if entries[i].Path == entries[i-1].Path {
				return nil, fmt.Errorf("the path %q is there twice: remove one", entries[i].Path)
			}
		}
	}
	return tree, nil
}

func (t *Tree) add(entry Entry) error {
	folder, name := path.Split(entry.Path)
	siblings, inFolder := t.folders[folder]
	if !inFolder || name == "" || name == "." || name == ".." || isGitFolder(name) {
		return fmt.Errorf("the path %q is not safe to check out: remove it", entry.Path)
	}
	t.folders[folder] = append(siblings, entry)
	if entry.Mode == ModeLink {
		t.links = append(t.links, entry.Path)
	}
	if entry.Mode == ModeSubmodule {
		t.submodules = append(t.submodules, entry.Path)
	}
	if entry.Mode == ModeDir {
		t.folders[entry.Path+"/"] = nil
	}
	return nil
}

// isGitFolder ignores case, as the file systems of macOS do.
func isGitFolder(name string) bool { return strings.EqualFold(name, ".git") }

// Hash is the tree's own hash, which covers every path, mode and byte in it.
func (t *Tree) Hash() Hash { return t.hash }

// Links lists the path of every link.
func (t *Tree) Links() []string { return slices.Clone(t.links) }

// Submodules lists the path of every submodule.
func (t *Tree) Submodules() []string { return slices.Clone(t.submodules) }

// Entry finds what is at a clean path.
func (t *Tree) Entry(name string) (Entry, bool) {
	if name == "." {
		return Entry{Path: name, Mode: ModeDir, Hash: t.hash}, true
	}
	folder, _ := path.Split(name)
	entries := t.folders[folder]
	at, found := slices.BinarySearchFunc(entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
	if !found {
		return Entry{}, false
	}
	return entries[at], true
}

// Entries yields what is directly in a folder, by name. It yields nothing for any other path.
func (t *Tree) Entries(dir string) iter.Seq[Entry] {
	if dir == "." {
		return slices.Values(t.folders[""])
	}
	return slices.Values(t.folders[dir+"/"])
}

// Walk yields everything under a folder, each folder before its content.
func (t *Tree) Walk(dir string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) { t.walk(dir, yield) }
}

func (t *Tree) walk(dir string, yield func(Entry) bool) bool {
	for entry := range t.Entries(dir) {
		if !yield(entry) || entry.Mode == ModeDir && !t.walk(entry.Path, yield) {
			return false
		}
	}
	return true
}
