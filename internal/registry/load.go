package registry

import (
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

const maxWorkspaces = 100_000

// Load reads and validates the registry at path: a YAML file, or a folder of them. It reports every problem that it
// can find, in order of place. The registry is nil if any of them is an error.
func Load(path string) (*Registry, diag.List) {
	l := newLoader()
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
	single                   map[string]entry
	repos, teams, workspaces section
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
	sections := map[string]*section{"repos": &l.repos, "teams": &l.teams, "workspaces": &l.workspaces}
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
			l.add(givenTwice(e.key, first.key))
			continue
		}
		s.index[strings.ToLower(e.key.text)] = len(s.entries)
		s.entries, s.names = append(s.entries, e), append(s.names, e.key.text)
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
	drafts, complete := l.drafts()
	l.reportMissing()
	if !complete {
		return nil
	}
	for _, d := range drafts {
		registry.Workspaces[d.Name] = d.Workspace
	}
	for _, d := range drafts {
		l.checkWorkspace(d, registry)
	}
	l.checkStates(drafts)
	l.checkRoles(drafts, registry.Pipeline)
	l.checkOrganisation(drafts, registry.Pipeline)
	l.checkOrder(drafts)
	return registry
}

// draft is a workspace with the nodes that it was made from, which know their places. A wrong value is empty in both.
type draft struct {
	*Workspace
	fields *node
}

func (l *loader) drafts() (drafts []draft, complete bool) {
	if all := l.workspaces.entries; len(all) > maxWorkspaces {
		l.add(diag.Errorf(all[maxWorkspaces].key.at, "the registry has %d workspaces, and the limit is %d", len(all), maxWorkspaces).
			WithFix("Split them between two installations."))
		return nil, false
	}
	for _, e := range l.workspaces.entries {
		fields := l.resolve(e, l.single["defaults"].value)
		if l.values > maxValues {
			l.add(diag.Errorf(e.key.at, "with its defaults filled in, the registry is too large: the limit is %d values", maxValues).
				WithFix("Move large default vars to var_files, and shorten long default lists."))
			return nil, false
		}
		drafts = append(drafts, draft{newWorkspace(e.key, fields), fields})
	}
	return drafts, true
}
