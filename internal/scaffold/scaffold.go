// Package scaffold writes and upgrades a central repository.
package scaffold

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// Options say what to write, and where.
type Options struct {
	Dir string
	// Registry is a file or folder to copy in. Without one, the registry in Dir is used, or else a starter.
	Registry string
	// Owners go into a new CODEOWNERS.
	Owners []string
	// Templates is laid out as package central is.
	Templates fs.FS
}

// Action is what becomes of a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
	// Skip leaves alone a file that the team has edited, or a rule that it has deleted.
	Skip Action = "skip"
)

// Change is one file that is not as init would write it.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Missed marks a skipped file of which rpp has a newer version.
	Missed bool `json:"missed_upgrade,omitempty"`

	content []byte
	// optional files do not put the repository out of step.
	optional bool
}

// Plan is everything that a run of init would do.
type Plan struct {
	Changes []Change
	// Unfinished lists what only the team can put right. It does not stop Write.
	Unfinished diag.List

	dir           string
	before, after manifest
}

// Prepare works out the changes and writes nothing. The plan is nil if any diagnostic is an error.
func Prepare(options Options) (*Plan, diag.List) {
	before, err := readManifest(options.Dir)
	if err != nil {
		return nil, problem(err)
	}
	p := &Plan{dir: options.Dir, before: before, after: manifest{}}
	source, found := p.chooseRegistry(options)
	if found.HasErrors() {
		return nil, found
	}
	if err := p.planFiles(options, source); err != nil {
		return nil, append(found, problem(err)...)
	}
	slices.SortFunc(p.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return p, append(found, p.unusedOwners(options.Owners)...)
}

func (p *Plan) planFiles(options Options, source *source) error {
	own, starters, err := render(options, source)
	if err != nil {
		return err
	}
	maps.Copy(starters, source.rules)
	for name, content := range starters {
		if err := p.planStarter(name, content); err != nil {
			return err
		}
		delete(own, name)
	}
	for name, content := range own {
		if err := p.planOwn(name, content); err != nil {
			return err
		}
		if err := p.checkCalls(name, content, source.pipeline.Repo); err != nil {
			return err
		}
	}
	for name := range p.before {
		if own[name] == nil && starters[name] == nil && !inRegistry(name) {
			if err := p.planObsolete(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// planStarter writes a file once. From then on it is the team's.
func (p *Plan) planStarter(name string, content []byte) error {
	places := []string{name}
	if name == codeOwners {
		places = codeOwnersPlaces
	}
	for _, place := range places {
		if current, err := p.read(place); err != nil || current != nil {
			if current != nil && isRule(name) && digest(current) != digest(content) {
				p.Changes = append(p.Changes, Change{Path: name, Action: Skip})
			}
			return err
		}
	}
	p.Changes = append(p.Changes, Change{Path: name, Action: Create, content: content, optional: true})
	return nil
}

func (p *Plan) planOwn(name string, content []byte) error {
	current, err := p.read(name)
	if err != nil {
		return err
	}
	wanted, written := digest(content), p.before[name]
	p.after[name] = wanted
	switch {
	case current != nil && digest(current) == wanted:
	case current == nil && (written == "" || !isRule(name)):
		p.Changes = append(p.Changes, Change{Path: name, Action: Create, content: content})
	case current != nil && (digest(current) == written || name == settingsFile):
		p.Changes = append(p.Changes, Change{Path: name, Action: Update, content: content})
	default:
		if p.after[name] = written; written == "" {
			delete(p.after, name)
		}
		p.Changes = append(p.Changes, Change{Path: name, Action: Skip, Missed: current != nil && written != wanted})
	}
	return nil
}

// planObsolete deals with a file that an earlier init wrote and this one does not.
func (p *Plan) planObsolete(name string) error {
	current, err := p.read(name)
	if err != nil || current == nil {
		return err
	}
	action := Skip
	if digest(current) == p.before[name] {
		action = Remove
	}
	p.Changes = append(p.Changes, Change{Path: name, Action: action})
	return nil
}

// read gives nil for a file that does not exist.
func (p *Plan) read(name string) ([]byte, error) {
	content, err := os.ReadFile(p.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (p *Plan) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

// OutOfStep gives an error for each file that Write would change, and for whatever is unfinished.
func (p *Plan) OutOfStep() diag.List {
	if len(p.before) == 0 && slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Path == settingsFile && c.Action == Create }) {
		return diag.List{diag.Errorf(diag.Place{File: p.dir}, "this is not a central repository: init has written nothing here").
			WithFix("Name the central repository's folder, or run `rpp init` without --check.")}
	}
	var found diag.List
	for _, unfinished := range p.Unfinished {
		unfinished.Severity = diag.Error
		found = append(found, unfinished)
	}
	for _, change := range p.Changes {
		if change.Action != Skip && !change.optional {
			found = append(found, diag.Errorf(diag.Place{File: p.path(change.Path)},
				"this file is out of step with the registry or with this rpp: init would %s it", change.Action).
				WithFix("Run `rpp init .` with the rpp that pipeline.release names, and commit the result."))
		}
	}
	return found
}

// Write carries the plan out. It follows no link out of the folder.
func (p *Plan) Write() error {
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, change := range p.Changes {
		switch change.Action {
		case Create, Update:
			if err = root.MkdirAll(filepath.Dir(change.Path), 0o755); err == nil {
				err = root.WriteFile(change.Path, change.content, 0o644)
			}
		case Remove:
			err = root.Remove(change.Path)
			for dir := filepath.Dir(change.Path); dir != "." && root.Remove(dir) == nil; { // Only an empty folder goes.
				dir = filepath.Dir(dir)
			}
		}
		if err != nil {
			return err
		}
	}
	return p.after.write(root)
}

func isRule(name string) bool { return strings.HasPrefix(name, rulesFolder) }

func problem(err error) diag.List {
	var located diag.Diagnostic
	if errors.As(err, &located) {
		return diag.List{located}
	}
	return diag.List{diag.Errorf(diag.Place{}, "%v", err).WithFix("Check the path and its permissions.")}
}
