package affected

import (
	"bytes"
	"context"
	"iter"
	"path"
	"runtime"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// Code holds the outlines of a repository's files. It needs no registry, so it can be read while that loads.
type Code struct {
	repo     *git.Repo
	outlines map[outlineKey]*outline
	// texts holds the leads of the other files. Most have none, and are nil.
	texts map[git.Hash]*reads.Text
	// unitFiles holds the small files of Terragrunt's, which many units read.
	unitFiles map[git.Hash][]byte
	// parsedUnits holds those that ParseUnitsUntil got to.
	parsedUnits map[git.Entry]tgcode.Parsed
	// whole holds the trees of which every file has been outlined.
	whole map[git.Hash]bool
}

const maxKeptUnitFile = 64 << 10

func newCode(repo *git.Repo) *Code {
	return &Code{repo: repo, outlines: map[outlineKey]*outline{}, texts: map[git.Hash]*reads.Text{}, whole: map[git.Hash]bool{}, unitFiles: map[git.Hash][]byte{}}
}

// ReadCode reads all of the code at a commit. Make one Analysis from it.
func ReadCode(ctx context.Context, repo *git.Repo, commit git.Hash) (*Code, error) {
	tree, err := repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	code := newCode(repo)
	return code, code.readAll(ctx, tree)
}

// ParseUnitsUntil puts a wait to use, by parsing a commit's units until the wait is over.
func (c *Code) ParseUnitsUntil(ctx context.Context, commit git.Hash, over <-chan struct{}) {
	tree, err := c.repo.Tree(ctx, commit)
	if err != nil || len(c.unitFiles) == 0 {
		return // The analysis meets any error again.
	}
	c.parsedUnits = map[git.Entry]tgcode.Parsed{}
	for entry := range tree.Walk(".") {
		select {
		case <-over:
			return
		default:
		}
		if src := c.unitFiles[entry.Hash]; src != nil && isRegular(entry) && path.Base(entry.Path) == tfcode.UnitFile {
			c.parsedUnits[entry] = tgcode.Parse(entry.Path, src)
		}
	}
}

// readAll reads each file that is not yet known.
func (c *Code) readAll(ctx context.Context, tree *git.Tree) error {
	if c.whole[tree.Hash()] {
		return nil
	}
	err := c.read(ctx, tree, tree.Walk("."))
	c.whole[tree.Hash()] = err == nil
	return err
}

func (c *Code) read(ctx context.Context, tree *git.Tree, entries iter.Seq[git.Entry]) error {
	var files []git.Entry
	wanted := map[outlineKey]bool{}
	for entry := range entries {
		if !isRegular(entry) {
			continue
		}
		if !tfcode.IsCode(entry.Path) {
			if _, known := c.texts[entry.Hash]; !known && !isBinary(entry.Path) {
				c.texts[entry.Hash], files = reads.UnreadText, append(files, entry)
			}
		} else if key := keyOf(entry.Path, entry); c.outlines[key] == nil && !wanted[key] {
			wanted[key], files = true, append(files, entry)
		}
	}
	outlines, texts, wasRead := make([]*outline, len(files)), make([]*reads.Text, len(files)), make([]bool, len(files))
	contents := make([][]byte, len(files))
	var parsers sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	err := tree.ReadEach(ctx, files, tfcode.MaxFileSize, func(i int, src []byte) {
		if !tfcode.IsCode(files[i].Path) {
			texts[i], wasRead[i] = reads.TextOf(src), true
			if name := files[i].Path; path.Ext(name) == ".hcl" && path.Base(name) != ".terraform.lock.hcl" && len(src) <= maxKeptUnitFile {
				contents[i] = bytes.Clone(src)
			}
			return
		}
		if outlines[i] = skimmed(files[i].Path, src); outlines[i] != nil {
			return
		}
		slots <- struct{}{}
		src = bytes.Clone(src)
		parsers.Go(func() { outlines[i] = parseOutline(files[i].Path, src); <-slots })
	})
	parsers.Wait()
	if err != nil {
		return err
	}
	for i, file := range files {
		if outlines[i] != nil {
			c.outlines[keyOf(file.Path, file)] = outlines[i]
		} else if wasRead[i] {
			if c.texts[file.Hash] = texts[i]; contents[i] != nil {
				c.unitFiles[file.Hash] = contents[i]
			}
		}
	}
	return nil
}

func isRegular(entry git.Entry) bool {
	return entry.Mode == git.ModeFile || entry.Mode == git.ModeExecutable
}

// isBinary spares reading the largest files of a repository. One that it misses is read, and found to hold no text.
func isBinary(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".zip", ".jar", ".war", ".gz", ".tgz", ".bz2", ".xz", ".whl", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".pdf", ".mp4",
		".xlsx", ".docx", ".pptx", ".exe", ".dll", ".so", ".msi", ".rpm", ".deb", ".pyc", ".woff", ".woff2", ".ttf":
		return true
	}
	return false
}
