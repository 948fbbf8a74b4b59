package affected

import (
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
	found, err := s.traced(ws, steps, calls)
	if err != nil {
		return nil, err
	}
	for i, module := range found.reads {
		n := &node{}
		for _, read := range module {
			if err := s.addRead(n, read); err != nil {
				return nil, err
			}
		}
		steps = append(steps, &step{node: n, from: steps[1+i]})
	}
	if found.exhausted {
		everything := dependency{prefix, "", "has more paths than can be traced, so every file counts"}
		steps = append(steps, &step{node: &node{unbounded: true, dependencies: []dependency{everything}}})
	}
	return steps, nil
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
