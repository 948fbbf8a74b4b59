package doctor

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// callerPath is the caller's place in a team's repository, and that of what it calls in the central one.
const callerPath = ".github/workflows/rpp.yml"

// trigger is an event that the pipeline needs.
type trigger struct {
	event string
	// types are needed, and byDefault are GitHub's when none is given.
	types, byDefault []string
	// optional says what is lost without an event that not every repository needs.
	optional string
}

var (
	triggers = []trigger{
		{
			event: "pull_request", types: []string{"opened", "synchronize", "reopened", "edited", "ready_for_review"},
			byDefault: []string{"opened", "synchronize", "reopened"},
		},
		{event: "issue_comment", types: []string{"created"}, byDefault: []string{"created"}},
		{event: "merge_group", optional: "a merge queue would wait for ever"},
		{event: "schedule", optional: "drift goes unseen"},
	}
	permissions = map[string]string{
		"actions": "read", "contents": "read", "id-token": "write", "issues": "write", "pull-requests": "write", "statuses": "write",
	}
)

type workflow struct {
	On          yaml.Node
	Permissions yaml.Node
	Concurrency yaml.Node
	Jobs        map[string]job
}

type job struct {
	Uses, If    string
	Concurrency yaml.Node
	Permissions yaml.Node
}

// words is one word, or a list of them.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

type filters struct {
	Types   words
	Filters map[string]yaml.Node `yaml:",inline"`
}

// UnmarshalYAML ignores a list, which is what a schedule has.
func (f *filters) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return nil
	}
	type plain filters
	return node.Decode((*plain)(f))
}

func (w workflow) events() (map[string]filters, error) {
	events := map[string]filters{}
	if w.On.Kind == yaml.MappingNode {
		return events, w.On.Decode(events)
	}
	var names words
	err := w.On.Decode(&names)
	for _, name := range names {
		events[name] = filters{}
	}
	return events, err
}

func checkCaller(at diag.Place, text string, pipeline *registry.Pipeline) diag.List {
	var w workflow
	var events map[string]filters
	err := yaml.Unmarshal([]byte(text), &w)
	if err == nil {
		events, err = w.events()
	}
	if err != nil {
		return diag.List{diag.Errorf(at, "it cannot be read as a workflow: %v", err).WithFix("Replace it with the caller that `rpp init` wrote.")}
	}
	found := checkEvents(diag.Place{File: at.File, Line: w.On.Line}, events)
	short := strings.TrimPrefix(strings.TrimPrefix(pipeline.Ref, "refs/heads/"), "refs/tags/")
	want, called := string(pipeline.Repo)+"/"+callerPath+"@"+short, false
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		j := w.Jobs[name]
		file, ref, _ := strings.Cut(j.Uses, "@")
		repo, ok := strings.CutSuffix(file, "/"+callerPath)
		if !ok || registry.NewRepo(repo) != pipeline.Repo {
			continue
		}
		called = true
		if ref != short && ref != pipeline.Ref {
			found = append(found, diag.Errorf(at, "job %s calls the pipeline at %q, and the roles trust only %s", name, ref, pipeline.Ref).
				WithFix("Write `uses: %s`.", want))
		}
		if line := max(w.Concurrency.Line, j.Concurrency.Line); line > 0 {
			found = append(found, diag.Errorf(diag.Place{File: at.File, Line: line}, "concurrency can cancel an apply, or drop a command that waits").
				WithFix("Remove it: the central workflow has its own."))
		}
		if strings.Trim(j.If, "${} \n") != "always()" {
			found = append(found, diag.Warningf(at, "job %s does not always run, so a cancelled run may cut an apply short", name).
				WithFix("Give it `if: always()`."))
		}
		// A job's permissions replace the workflow's.
		if j.Permissions.IsZero() {
			j.Permissions = w.Permissions
		}
		found = append(found, checkPermissions(at, name, j.Permissions)...)
	}
	if !called {
		found = append(found, diag.Errorf(at, "no job calls the pipeline").WithFix("Add a job with `uses: %s`.", want))
	}
	return found
}

func checkEvents(at diag.Place, events map[string]filters) (found diag.List) {
	for _, t := range triggers {
		has, ok := events[t.event]
		if has.Types == nil {
			has.Types = t.byDefault
		}
		missing := slices.DeleteFunc(slices.Clone(t.types), func(kind string) bool { return slices.Contains(has.Types, kind) })
		switch {
		case !ok && t.optional != "":
			found = append(found, diag.Warningf(at, "it does not run on %s, so %s", t.event, t.optional).WithFix("Add %s under `on`.", t.event))
		case !ok:
			found = append(found, diag.Errorf(at, "it does not run on %s", t.event).
				WithFix("Add %s under `on`, with the types %s.", t.event, strings.Join(t.types, ", ")))
		case len(missing) > 0:
			found = append(found, diag.Errorf(at, "%s lacks the types %s", t.event, strings.Join(missing, ", ")).WithFix("Add them to its types."))
		}
		for _, filter := range slices.Sorted(maps.Keys(has.Filters)) {
			report := diag.Errorf
			if strings.HasPrefix(filter, "branches") {
				report = diag.Warningf
			}
			found = append(found, report(at, "%s has the filter %s, and a pull request that it leaves out gets no statuses", t.event, filter).
				WithFix("Remove the filter: rpp works out what a change affects."))
		}
	}
	return found
}

func checkPermissions(at diag.Place, name string, node yaml.Node) diag.List {
	at.Line = node.Line
	if node.Value == "write-all" {
		return diag.List{diag.Warningf(at, "job %s has every permission", name).WithFix("List those of the caller that `rpp init` wrote.")}
	}
	var has map[string]string
	_ = node.Decode(&has) // Anything but a map leaves out a permission that is needed.
	var missing []string
	for _, scope := range slices.Sorted(maps.Keys(permissions)) {
		if has[scope] != "write" && has[scope] != permissions[scope] {
			missing = append(missing, scope+": "+permissions[scope])
		}
	}
	if missing == nil {
		return nil
	}
	return diag.List{diag.Errorf(at, "job %s lacks permissions that the pipeline needs", name).
		WithFix("Add to its permissions: %s.", strings.Join(missing, ", "))}
}
