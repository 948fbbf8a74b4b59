package affected

import (
	"io/fs"
	"slices"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// UnknownPaths warns of each place where a workspace's code reads a path of which nothing is known. A workspace with
// `watch` gets no warning: its owners have said what else it reads. Code that cannot be read is left to other checks.
func UnknownPaths(fsys fs.FS, ws *registry.Workspace) diag.List {
	if _, _, err := tfcode.Resolve(fsys, ws.Dir); err != nil || len(ws.Watch) > 0 {
		return nil
	}
	var warnings diag.List
	for _, read := range traceAll(fsys, ws).Reads() {
		if read.Kind == reads.Unknown {
			warnings = append(warnings, unknownPath(read.Place, ws))
		}
	}
	return warnings.Sorted()
}

func unknownPath(at diag.Place, ws *registry.Workspace) diag.Diagnostic {
	return diag.Warningf(at, "the path that is read here cannot be known, so a change to that file may not plan %s; `watch` can name it", ws.Name).
		WithFix("Add a pattern for it to the workspace's `watch` in the registry, or start the path with a fixed folder.")
}

// traceAll searches every file of a workspace's root and local modules.
func traceAll(fsys fs.FS, ws *registry.Workspace) *reads.Tracer {
	tree := tfcode.LoadTree(fsys, ws)
	root := tree.Root.Dir
	code := reads.Code{FS: fsys, Workspace: ws, Root: root, Callers: map[string][]string{}, Load: tree.Module, Calls: tree.LocalCalls()}
	dirs := []string{root}
	for _, call := range code.Calls {
		if call.Err != nil || call.Dir == root || slices.Contains(code.Callers[call.Dir], call.Caller) {
			continue
		}
		if code.Callers[call.Dir] = append(code.Callers[call.Dir], call.Caller); len(code.Callers[call.Dir]) == 1 {
			dirs = append(dirs, call.Dir)
		}
	}
	tracer := reads.NewTracer(code)
	for _, dir := range dirs {
		for _, file := range code.Load(dir).Files {
			tracer.Search(dir, file, false)
		}
	}
	return tracer
}
