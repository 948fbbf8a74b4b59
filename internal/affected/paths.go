package affected

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// withReads adds a step for each module that reads paths. These belong to the workspace and not to the module's
// node, since a relative path starts at the root and a variable depends on the caller.
func (s *snapshot) withReads(ws *registry.Workspace, steps []*step, calls []tfcode.LocalCall) ([]*step, error) {
	if !slices.ContainsFunc(steps, func(at *step) bool { return len(at.readers) > 0 }) {
		return steps, nil
	}
	files := &watchedFS{Tree: s.tree}
	code := reads.Code{FS: files, Workspace: ws, Root: steps[1].dir, Callers: map[string][]string{}, Calls: calls}
	code.Load = func(dir string) *tfcode.Module { return s.module(files, nodeKey{dir, ws.Engine}) }
	passed := false
	for _, at := range steps[1:] {
		passed = passed || at.passes
		for _, edge := range at.edges {
			if edge.to.engine != "" && !slices.Contains(code.Callers[edge.to.dir], at.dir) {
				code.Callers[edge.to.dir] = append(code.Callers[edge.to.dir], at.dir)
			}
		}
	}
	tracer, done := reads.NewTracer(code), 0
	for _, at := range steps[1:] {
		var parsed []*tfcode.File
		if passed && at.engine != "" {
			parsed = code.Load(at.dir).Files
		} else {
			for _, name := range at.readers {
				parsed = append(parsed, s.parsed(files, name)...)
			}
		}
		for _, file := range parsed {
			tracer.Search(at.dir, file, passed)
		}
		n := &node{}
		for _, read := range tracer.Reads()[done:] {
			if err := s.addRead(n, read); err != nil {
				return nil, err
			}
		}
		done, steps = len(tracer.Reads()), append(steps, &step{node: n, from: at})
	}
	if tracer.Exhausted() {
		everything := dependency{prefix, "", "has more paths than can be traced, so every file counts"}
		steps = append(steps, &step{node: &node{unbounded: true, dependencies: []dependency{everything}}})
	}
	return steps, files.err
}

func (s *snapshot) addRead(n *node, read reads.Read) error {
	if read.Kind == reads.Unknown {
		n.unbounded = true
		return nil
	}
	how := "reads it at " + read.Place.String()
	name, start := read.Path, ""
	if read.Kind == reads.Prefix {
		name, start = path.Split(name)
	}
	// Terraform's functions tidy a path before they open it, and providers may not.
	for _, spelling := range slices.Compact([]string{path.Clean(name), name}) {
		target, err := s.follow(n, spelling)
		if err != nil {
			return err
		}
		if target == "" {
			continue
		}
		found := dependency{prefix, inside(target) + start, how}
		if read.Kind == reads.Pattern {
			found = dependency{glob, globEscaper.Replace(inside(target)) + read.Glob, how}
		}
		n.dependencies = append(n.dependencies, found, dependency{oneFile, target, how})
		if err := s.addLinksUnder(n, target, inside(target)+start, how, map[string]bool{}); err != nil {
			return err
		}
	}
	return nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// inside is the start of every path in a folder.
func inside(dir string) string {
	if dir == "." {
		return ""
	}
	return dir + "/"
}

// addLinksUnder depends on the links in a folder that is read, and all that they lead to.
func (s *snapshot) addLinksUnder(n *node, dir, start, how string, seen map[string]bool) error {
	if !s.linking[dir] {
		return nil
	}
	for entry := range s.tree.Walk(dir) {
		if entry.Mode != git.ModeLink || !strings.HasPrefix(entry.Path, start) || seen[entry.Path] {
			continue
		}
		seen[entry.Path] = true
		target, err := s.follow(n, entry.Path)
		if err == nil && target != "" {
			n.dependencies = append(n.dependencies, dependency{oneFile, target, how}, dependency{prefix, inside(target), how})
			err = s.addLinksUnder(n, target, "", how, seen)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// version names what is at a path, so that commits which agree share what was parsed.
type version struct {
	nodeKey
	hash git.Hash
}

func (s *snapshot) module(files *watchedFS, key nodeKey) *tfcode.Module {
	id := s.versionOf(key)
	module, ok := s.analysis.modules[id]
	if !ok {
		if module, _ = tfcode.LoadModule(files, key.dir, key.engine); files.err == nil { // The checks report bad code.
			keep(s.analysis.modules, id, module)
		}
	}
	return module
}

// parsed gives a file, unless it does not parse.
func (s *snapshot) parsed(files *watchedFS, name string) []*tfcode.File {
	resolved, _, err := s.resolve(name)
	files.note(err)
	entry, _ := s.tree.Entry(resolved)
	id := version{nodeKey{dir: name}, entry.Hash}
	file, ok := s.analysis.files[id]
	if !ok {
		if src, err := files.ReadFile(resolved); err == nil {
			file, _ = tfcode.ParseFile(name, src)
			keep(s.analysis.files, id, file)
		}
	}
	if file == nil {
		return nil
	}
	return []*tfcode.File{file}
}

// maxKept bounds the memory that syntax trees take.
const maxKept = 256

func keep[T any](kept map[version]T, id version, value T) {
	if len(kept) >= maxKept {
		clear(kept)
	}
	kept[id] = value
}

// watchedFS remembers a failure of git, which the readers of code would take for a file that is not there.
type watchedFS struct {
	*git.Tree
	err error
}

func (w *watchedFS) note(err error) {
	if w.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, git.ErrTooLarge) {
		w.err = err
	}
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	file, err := w.Tree.Open(name)
	w.note(err)
	return file, err
}

func (w *watchedFS) ReadFile(name string) ([]byte, error) {
	src, err := w.Tree.ReadFile(name)
	w.note(err)
	return src, err
}

func (w *watchedFS) ReadLink(name string) (string, error) {
	target, err := w.Tree.ReadLink(name)
	w.note(err)
	return target, err
}
