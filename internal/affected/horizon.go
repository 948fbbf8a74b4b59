package affected

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

// horizon bounds what a workspace's code can read, without parsing it. A change beyond it needs no tracing.
type horizon struct {
	*snapshot
	root string
	// reach holds the starts of the names at which a path out of the root may land.
	reach []string
}

// leading is a file that is not code, and from which a path could be built.
type leading struct {
	place
	*reads.Text
}

// place is a file, as a horizon is asked about it.
type place struct {
	name string
	// folded is the name in lower case, after a slash.
	folded string
	// linked says that a path of quite another name may lead to it or through it.
	linked bool
}

// survey is what all horizons in one commit share.
type survey struct {
	linkTargets map[string]bool
	leading     []leading
}

func (s *snapshot) surveyed(ctx context.Context) (err error) {
	if s.survey != nil {
		return nil
	}
	code := s.analysis.code
	if err := code.readAll(ctx, s.tree); err != nil {
		return err
	}
	targets := map[string]bool{}
	for _, link := range s.tree.Links() {
		target, _, err := s.resolve(link)
		if err != nil {
			return err
		}
		targets[target] = true
	}
	s.survey = &survey{linkTargets: targets}
	for entry := range s.tree.Walk(".") {
		if text := code.texts[entry.Hash]; text != nil && isRegular(entry) {
			s.leading = append(s.leading, leading{s.placeOf(entry.Path), text})
		}
	}
	return nil
}

func (s *snapshot) placeOf(name string) place {
	entry, _ := s.tree.Entry(name)
	at := place{name, "/" + strings.ToLower(name), entry.Mode == git.ModeLink || entry.Mode == git.ModeSubmodule || s.linkTargets["."]}
	for dir := name; dir != "." && len(s.linkTargets) > 0; dir = path.Dir(dir) {
		at.linked = at.linked || s.linkTargets[dir]
	}
	return at
}

// horizonOf needs the workspace's modules, and the survey.
func (s *snapshot) horizonOf(ws *registry.Workspace, modules []*step) horizon {
	h := horizon{snapshot: s, root: modules[1].dir}
	var leads, own reads.Leads
	for _, value := range ws.Vars {
		leads.Add(reads.LandingsIn(value))
	}
	if unit := modules[0].unit; unit != nil {
		ws = unit.workspace
		leads.Add(modules[0].leads)
	}
	for _, value := range ws.Env {
		leads.Add(reads.LandingsIn([]byte(value)))
	}
	for _, at := range modules[1:] {
		leads.Add(at.leads)
		if at.leads.Module && !strings.HasPrefix(at.dir+"/", inside(h.root)) {
			relative, _ := filepath.Rel(h.root, at.dir) // Both start at the top.
			own.Add(reads.LandingsIn([]byte(relative)))
		}
	}
	isVarFile := func(file leading) bool {
		return slices.ContainsFunc(modules[0].dependencies, func(d dependency) bool { return d.path == file.name })
	}
	// A file that can be read may hold more leads, by which further files can be read.
	taken := make([]bool, len(s.leading))
	for grown := true; grown; {
		if leads.Absolute {
			own.Add(reads.Leads{Landings: []string{strings.ToLower(h.root)}})
		}
		h.reach, grown = leads.Reach(own.Landings), false
		written := h.reach[:len(leads.Landings)]
		for i, file := range s.leading {
			if !taken[i] && (file.isLandedOn(written) || h.holds(file.place) && (file.linked || leads.Opens(file.name, file.Text)) || isVarFile(file)) {
				taken[i], grown = true, true
				leads.Add(file.Leads)
			}
		}
	}
	return h
}

func (h horizon) holds(file place) bool {
	isUnderRoot := h.root == "." || strings.HasPrefix(file.name, h.root) && strings.HasPrefix(file.name[len(h.root):], "/")
	return isUnderRoot || file.linked && (len(h.reach) > 0 || h.linking[h.root]) || file.isLandedOn(h.reach)
}

func (p place) isLandedOn(landings []string) bool {
	return slices.ContainsFunc(landings, func(start string) bool { return strings.Contains(p.folded, "/"+start) })
}

// mayRead reports whether a workspace's code could read one of the changed files that nothing has explained yet.
func (c *change) mayRead(ctx context.Context, s *snapshot, ws *registry.Workspace, modules []*step, explained map[string]bool) (bool, error) {
	if len(explained) == len(c.paths) || !slices.ContainsFunc(modules, func(at *step) bool { return len(at.readers) > 0 }) {
		return false, nil
	}
	if !c.many {
		return true, nil
	}
	if err := s.surveyed(ctx); err != nil {
		return false, err
	}
	if c.places[s] == nil {
		for _, file := range c.paths {
			c.places[s] = append(c.places[s], s.placeOf(file))
		}
	}
	h := s.horizonOf(ws, modules)
	return slices.ContainsFunc(c.places[s], func(file place) bool { return !explained[file.name] && h.holds(file) }), nil
}
