package affected

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// unit is what a Terragrunt unit's files say, without their syntax.
type unit struct {
	root *tgcode.Root
	// workspace is the root's.
	workspace *registry.Workspace
	paths     []tgcode.Path
	// unbounded says that it runs a program, or has a part that cannot be read.
	unbounded, downloads, unknownSource bool
	// code holds the outlines of the files that it lays over its module.
	code []namedOutline
	// node is what it adds to its workspace's, at any commit that has no link.
	node *node
	// It holds at any commit that has the same at each path that was looked at.
	seen   map[string]git.Entry
	readAt *snapshot
}

func (s *snapshot) unitOf(ws *registry.Workspace) (*unit, error) {
	if last := s.analysis.units[ws]; last != nil && (last.readAt == s || s.shows(last.seen)) {
		return last, nil
	}
	u, err := s.readUnit(ws)
	if err == nil {
		s.analysis.units[ws] = u
	}
	return u, err
}

// readUnits reads those that have not been read, side by side. An error comes again when the unit is asked for.
func (s *snapshot) readUnits(workspaces []*registry.Workspace) {
	read := make([]*unit, len(workspaces))
	var readers sync.WaitGroup
	var next atomic.Int64
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(read)); i = next.Add(1) - 1 {
				if ws := workspaces[i]; ws.Terragrunt && s.analysis.units[ws] == nil {
					if u, err := s.readUnit(ws); err == nil {
						read[i] = u
					}
				}
			}
		})
	}
	readers.Wait()
	for i, u := range read {
		if u != nil {
			s.analysis.units[workspaces[i]] = u
		}
	}
}

func (s *snapshot) readUnit(ws *registry.Workspace) (*unit, error) {
	files := s.watched()
	files.seen = make(map[string]git.Entry, 32)
	read, root := tgcode.Skim(files, ws)
	source := read.Source()
	u := &unit{
		root: root, workspace: root.ForChecks(ws), paths: slices.Concat(read.Paths, root.Paths), seen: files.seen, readAt: s,
		downloads: source.Package != "", unknownSource: !source.Known,
		unbounded: len(read.Commands)+len(read.Hooks())+len(read.Problems)+len(root.Problems) > 0 || root.UnknownCode,
	}
	for _, hook := range read.Hooks() {
		for _, word := range hook.Words {
			u.paths = append(u.paths, tgcode.Path{Name: path.Clean(word), At: tfcode.Place(hook.At)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(root.Files)) {
		if !tfcode.IsCode(name) {
			continue
		}
		src := root.Files[name].Content
		if from := root.Files[name].From; from != "" {
			src, _ = tfcode.ReadFile(files, from) // The checks report it, and a failure of git is in files.
		}
		file := quickOutline(name, src)
		u.code, u.unbounded = append(u.code, namedOutline{name, file}), u.unbounded || file.computedSource
	}
	if files.err != nil {
		return nil, files.err
	}
	var err error
	if len(s.linking) == 0 {
		u.node, err = s.unitNode(u, ws, ws.Dir)
	}
	return u, err
}

// addUnit makes a workspace's node depend on the unit's files, and lead to its module.
func (s *snapshot) addUnit(n *node, ws *registry.Workspace, dir string) error {
	u, err := s.unitOf(ws)
	if err != nil {
		return err
	}
	own := u.node
	if own == nil || len(s.linking) > 0 {
		if own, err = s.unitNode(u, ws, dir); err != nil {
			return err
		}
	}
	followed := *n
	*n = *own
	n.dependencies, n.unbounded = slices.Concat(followed.dependencies, own.dependencies), followed.unbounded || own.unbounded
	return nil
}

func (s *snapshot) unitNode(u *unit, ws *registry.Workspace, dir string) (*node, error) {
	n := &node{unit: u, unbounded: u.unbounded, downloads: u.downloads}
	return n, s.fillUnit(n, ws, dir)
}

func (s *snapshot) fillUnit(n *node, ws *registry.Workspace, dir string) error {
	u := n.unit
	n.edges = []edge{{to: nodeKey{u.root.Dir, ws.Engine}}}
	if u.root.Dir != dir {
		n.edges[0].how = "has the source " + u.root.Dir
		n.dependencies = append(n.dependencies, dependency{coverage: folder, path: dir})
		if err := s.addLinks(n, dir); err != nil {
			return err
		}
	}
	if u.unknownSource {
		n.dependencies = append(n.dependencies, dependency{folder, ".", "has a source that is computed"})
	}
	for _, looked := range u.paths {
		if err := s.addUnitPath(n, looked); err != nil {
			return err
		}
	}
	// Its values may lead to files, as those of a var file do.
	for _, file := range u.root.Files {
		if file.From != "" && len(tfcode.AutoVarFiles([]string{path.Base(file.From)})) > 0 {
			n.dependencies = append(n.dependencies, dependency{coverage: oneFile, path: file.From})
		}
	}
	for _, file := range u.code {
		n.leads.Add(file.leads)
		if n.downloads = n.downloads || file.downloads; file.mayRead {
			n.readers = append(n.readers, file)
		}
		for _, source := range file.sources {
			called, err := s.follow(n, path.Join(path.Dir(file.name), source))
			if err != nil {
				return err
			} else if called != "" {
				n.edges = append(n.edges, edge{nodeKey{called, ws.Engine}, "calls " + called})
			}
		}
	}
	return nil
}

func (s *snapshot) addUnitPath(n *node, looked tgcode.Path) error {
	switch {
	case looked.Name == "":
		n.unbounded = true
	case looked.Glob != "":
		return s.addRead(n, reads.Read{Kind: reads.Pattern, Path: looked.Name, Glob: looked.Glob, Place: looked.At})
	case fs.ValidPath(looked.Name):
		file, err := s.follow(n, looked.Name)
		how := ""
		if looked.At.File != looked.Name {
			how = "reads it at " + looked.At.String()
		}
		n.dependencies = append(n.dependencies, dependency{oneFile, file, how})
		return err
	}
	return nil
}

// runsProgram reports whether a file that the unit lays over its module does.
func (u *unit) runsProgram(s *snapshot) (bool, error) {
	files := s.watched()
	for _, file := range u.code {
		src, _ := tfcode.ReadFile(u.root.View(files), file.name)
		if parsed, problems := tfcode.ParseFile(file.name, src); problems.HasErrors() || parsed.MayRunProgram(src) {
			return true, files.err
		}
	}
	return false, files.err
}

// trace reads the root as it is laid out, so it shares nothing with other workspaces. All is put down to the root module.
func (u *unit) trace(s *snapshot, steps []*step) (*trace, error) {
	if !slices.ContainsFunc(steps, func(at *step) bool { return len(at.readers) > 0 }) {
		return &trace{}, nil
	}
	files := s.watched()
	tracer := traceAll(u.root.View(files), u.workspace)
	found := slices.Clone(tracer.Reads())
	for i, read := range found {
		found[i].Place = cmp.Or(u.root.Origins[read.Place.File].Place, read.Place)
	}
	return &trace{reads: [][]reads.Read{found}, exhausted: tracer.Exhausted()}, files.err
}

// UnknownInUnit is UnknownPaths for a unit's own files.
func UnknownInUnit(unit *tgcode.Unit, root *tgcode.Root) (warnings diag.List) {
	for _, looked := range slices.Concat(unit.Paths, root.Paths) {
		if looked.Name == "" && len(unit.Workspace.Watch) == 0 {
			warnings = append(warnings, unknownPath(looked.At, unit.Workspace))
		}
	}
	return warnings
}

func hasUnits(reg *registry.Registry, repo registry.Repo) bool {
	return slices.ContainsFunc(reg.DeclaredIn(repo), func(ws *registry.Workspace) bool { return ws.Terragrunt })
}
