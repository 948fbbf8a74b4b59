package affected

import (
	"slices"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// trace is what a workspace's code reads.
type trace struct {
	// reads holds those of each module in turn.
	reads     [][]reads.Read
	exhausted bool
	// It holds at any commit that has these modules, and the same at each path that the tracer looked at.
	modules []version
	seen    map[string]git.Entry
}

func (s *snapshot) traced(ws *registry.Workspace, steps []*step, calls []tfcode.LocalCall) (*trace, error) {
	if unit := steps[0].unit; unit != nil {
		return unit.trace(s, steps)
	}
	var modules []version
	for _, at := range steps[1:] {
		modules = append(modules, s.versionOf(at.nodeKey))
	}
	if last := s.analysis.traces[ws]; last != nil && len(calls) == 0 && slices.Equal(last.modules, modules) && s.shows(last.seen) {
		return last, nil
	}
	files := s.watched()
	found := s.trace(files, ws, steps[1:], calls)
	if found.modules, found.seen = modules, files.seen; files.err == nil && len(calls) == 0 {
		s.analysis.traces[ws] = found
	}
	return found, files.err
}

func (s *snapshot) trace(files *watchedFS, ws *registry.Workspace, modules []*step, calls []tfcode.LocalCall) *trace {
	code := reads.Code{FS: files, Workspace: ws, Callers: map[string][]string{}, Calls: calls}
	code.Load = func(dir string) *tfcode.Module { return s.module(files, nodeKey{dir, ws.Engine}) }
	var signs reads.Signs
	for _, at := range modules {
		for _, file := range at.readers {
			found := s.signsOf(files, file)
			signs.Reads, signs.Passes = signs.Reads || found.Reads, signs.Passes || found.Passes
		}
		for _, edge := range at.edges {
			if edge.to.engine != "" && !slices.Contains(code.Callers[edge.to.dir], at.dir) {
				code.Callers[edge.to.dir] = append(code.Callers[edge.to.dir], at.dir)
			}
		}
	}
	found := &trace{}
	if !signs.Reads {
		return found
	}
	code.Root = modules[0].dir
	tracer, done := reads.NewTracer(code), 0
	for _, at := range modules {
		var parsed []*tfcode.File
		if signs.Passes && at.engine != "" {
			parsed = code.Load(at.dir).Files
		} else {
			for _, file := range at.readers {
				if s.signsOf(files, file).Reads {
					parsed = append(parsed, s.parsed(files, file.name)...)
				}
			}
		}
		for _, file := range parsed {
			tracer.Search(at.dir, file, signs.Passes)
		}
		found.reads, done = append(found.reads, tracer.Reads()[done:]), len(tracer.Reads())
	}
	found.exhausted = tracer.Exhausted()
	return found
}
