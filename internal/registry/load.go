package registry

import (
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// Load reads and validates the registry at path: a YAML file, or a folder of them. It reports every problem that it
// can find, in order of place. The registry is nil if any of them is an error.
func Load(path string) (*Registry, diag.List) { return newLoader().load(path) }

func (l *loader) load(path string) (*Registry, diag.List) {
	var registry *Registry
	if documents, readable := l.parse(path); readable && l.versionKnown(documents) {
		l.gather(documents)
		registry = l.build(documents[0].at)
	}
	found := l.problems.list()
	if found.HasErrors() {
		return nil, found
	}
	return registry, found
}

// loader holds one run of Load.
type loader struct {
	*checker
	// single holds the sections that a registry has once: pipeline and defaults.
	single map[string]entry
	// entries are what stands under workspaces, and workspaces the names that they make.
	repos, teams, environments, entries, workspaces section
	// made has a draft for each of those names.
	made []draft
	// teamDefaults says whether any team has defaults.
	teamDefaults  bool
	missingFields map[string]*missingField
	// values counts the workspaces' values, inherited ones included.
	values int
}

// section holds named entries from every file, in order. Names ignore case.
type section struct {
	entries []entry
	names   []string
	index   map[string]int
	// damaged says that part of it was refused, so a name may be unknown for that reason alone.
	damaged bool
}

func (s *section) find(name string) (entry, bool) {
	i, known := s.index[strings.ToLower(name)]
	if !known {
		return entry{}, false
	}
	return s.entries[i], true
}

func (s *section) add(e entry) {
	s.index[strings.ToLower(e.key.text)] = len(s.entries)
	s.entries, s.names = append(s.entries, e), append(s.names, e.key.text)
}

func newLoader() *loader {
	return &loader{
		checker: &checker{
			problems: &problems{shared: map[cause]*affectedWorkspaces{}},
			patterns: matcher{}, checked: map[use]*node{}, normalised: map[spelling]string{},
		},
		single:        map[string]entry{},
		missingFields: map[string]*missingField{},
	}
}

// parse reads every document. If one cannot be read, the rest are not checked: they would seem to lack what it defines.
func (l *loader) parse(path string) (documents []*node, readable bool) {
	var files reader
	yaml := parser{problems: l.problems}
	for _, file := range files.registryFiles(path) {
		if content, ok := files.read(file); ok {
			documents = append(documents, yaml.documents(file, content)...)
		}
	}
	l.found = append(l.found, files.found...)
	if yaml.values <= maxValues {
		l.placeholders = placeholdersOf(documents)
	}
	if yaml.broken || files.found.HasErrors() {
		for _, document := range documents {
			if yaml.values <= maxValues {
				l.validate(document, documentShape)
			}
		}
		return nil, false
	}
	if len(documents) == 0 {
		l.add(diag.Errorf(diag.Place{File: path}, "the registry is empty").
			WithFix("Write version: %s, then teams and workspaces, in a .yaml or .yml file.", formatVersion))
	}
	return documents, len(documents) > 0
}

// versionKnown is false for a newer format, whose other fields this rpp cannot check.
func (l *loader) versionKnown(documents []*node) bool {
	stated, known := false, true
	for _, document := range documents {
		version := document.get("version")
		stated = stated || version != nil || !document.is(mapping)
		if version.number() > 1 {
			l.add(diag.Errorf(version.at, "this is version %d of the registry's format, and this rpp reads version %s", version.number(), formatVersion).
				WithFix("Upgrade rpp, or write version: %s.", formatVersion))
			known = false
		}
	}
	if !stated {
		l.add(diag.Errorf(documents[0].at, "version is missing from the registry").WithFix("Start the file with version: %s.", formatVersion))
	}
	return known
}

// gather checks each document's values, and joins their sections.
func (l *loader) gather(documents []*node) {
	sections := map[string]*section{"repos": &l.repos, "teams": &l.teams, "environments": &l.environments, "workspaces": &l.entries}
	for _, document := range documents {
		for _, e := range l.validate(document, documentShape).fields() {
			switch first, again := l.single[e.key.text]; {
			case e.key.text == "version":
			case sections[e.key.text] != nil:
				l.join(sections[e.key.text], e.value)
			case again:
				l.add(givenTwice(e.key, first.key))
			default:
				l.single[e.key.text] = e
			}
		}
	}
}

func (l *loader) join(s *section, more *node) {
	if s.index == nil {
		s.index = make(map[string]int, len(more.entries))
	}
	s.damaged = s.damaged || more.is(refused)
	for _, e := range more.entries {
		if first, again := s.find(e.key.text); again {
			// Drafts of several repositories each declare the environments that they use.
			if s == &l.environments && e.key.text == first.key.text && (listsNothing(e.value) || listsNothing(first.value)) {
				s.entries[s.index[strings.ToLower(e.key.text)]].value = overlay(first.value, e.value)
				continue
			}
			l.add(givenTwice(e.key, first.key))
			continue
		}
		s.add(e)
	}
}

// build makes the registry from what is valid, and checks the rules that span fields and workspaces.
func (l *loader) build(source diag.Place) *Registry {
	registry := &Registry{
		Pipeline:   l.pipeline(),
		Repos:      l.repoSettings(),
		Teams:      l.buildTeams(),
		Workspaces: map[WorkspaceName]*Workspace{},
		Source:     source,
	}
	drafts, complete := l.drafts(registry.Repos)
	l.reportMissing()
	if !complete {
		return nil
	}
	l.made = drafts
	for _, d := range drafts {
		l.checkWorkspace(d, registry)
		switch {
		case !d.IsPattern():
			registry.Workspaces[d.Name] = d.Workspace
		case registry.Patterns == nil:
			registry.Patterns = map[WorkspaceName]*Workspace{d.Name: d.Workspace}
		default:
			registry.Patterns[d.Name] = d.Workspace
		}
	}
	l.checkStates(drafts)
	l.checkPatterns(drafts)
	roles := roleCheck{l.problems}
	roles.checkRoles(drafts, registry.Pipeline)
	roles.checkStateRoles(drafts, registry.Pipeline)
	l.checkOrganisation(drafts, registry.Pipeline)
	l.checkOrder(drafts)
	return registry
}
