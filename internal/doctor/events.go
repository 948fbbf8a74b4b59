package doctor

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/diag"
)

// trigger is an event, or some of its types, that the pipeline runs on.
type trigger struct {
	event actions.EventName
	types []string
	// without says what is lost without it. A trigger that has no such text is required.
	without string
}

var (
	triggers = []trigger{
		{event: actions.PullRequest, types: []string{"opened", "synchronize", "reopened", "edited", "ready_for_review"}},
		{event: actions.PullRequest, types: []string{"closed"}, without: "a pull request that is closed unmerged is not told that its apply is live"},
		{event: actions.PullRequestReview, types: []string{"submitted", "dismissed"}, without: "the comment and the statuses lag behind the reviews"},
		{event: actions.Push, without: "a merge takes no false success back, and what it leaves unapplied waits for a drift run"},
		{event: actions.IssueComment, types: []string{"created"}},
		{event: actions.MergeGroup, without: "a merge queue would wait for ever"},
		{event: actions.Schedule, without: "drift goes unseen"},
	}
	// defaultTypes are GitHub's when a workflow gives none. Any other event then has all of its types.
	defaultTypes = map[actions.EventName][]string{actions.PullRequest: {"opened", "synchronize", "reopened"}}
)

// centralFirst is there because an earlier release's jobs fail on an event that they do not know.
const centralFirst = "If the central repository is of an earlier release, upgrade it first."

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

func (w workflow) events() (map[actions.EventName]filters, error) {
	events := map[actions.EventName]filters{}
	if w.On.Kind == yaml.MappingNode {
		return events, w.On.Decode(events)
	}
	var names words
	err := w.On.Decode(&names)
	for _, name := range names {
		events[actions.EventName(name)] = filters{}
	}
	return events, err
}

func checkEvents(at diag.Place, events map[actions.EventName]filters, defaultBranch string) (found diag.List) {
	for _, t := range triggers {
		has, ok := events[t.event]
		if has.Types == nil {
			has.Types = defaultTypes[t.event]
		}
		missing := slices.DeleteFunc(slices.Clone(t.types), func(kind string) bool { return ok && (has.Types == nil || slices.Contains(has.Types, kind)) })
		switch types := strings.Join(missing, ", "); {
		case !ok && missing == nil:
			found = append(found, t.lacking(at, "it does not run on "+string(t.event), "Add "+string(t.event)+" under `on`."))
		case !ok:
			found = append(found, t.lacking(at, "it does not run on "+string(t.event), "Add "+string(t.event)+" under `on`, with the types "+types+"."))
		case len(missing) > 0:
			found = append(found, t.lacking(at, string(t.event)+" lacks the types "+types, "Add them to its types."))
		case t.event == actions.Push:
			found = append(found, has.checkPush(at, t, defaultBranch)...)
		}
	}
	for _, event := range []actions.EventName{actions.PullRequest, actions.IssueComment, actions.MergeGroup} {
		for _, filter := range slices.Sorted(maps.Keys(events[event].Filters)) {
			report := diag.Errorf
			if strings.HasPrefix(filter, "branches") {
				report = diag.Warningf
			}
			found = append(found, report(at, "%s has the filter %s, and a pull request that it leaves out gets no statuses", event, filter).
				WithFix("Remove the filter: rpp works out what a change affects."))
		}
	}
	return found
}

func (t trigger) lacking(at diag.Place, fault, fix string) diag.Diagnostic {
	if t.without == "" {
		return diag.Errorf(at, "%s", fault).WithFix("%s", fix)
	}
	return diag.Warningf(at, "%s, so %s", fault, t.without).WithFix("%s %s", fix, centralFirst)
}

// checkPush finds the filters that leave out some push to the default branch.
func (f filters) checkPush(at diag.Place, t trigger, branch string) (found diag.List) {
	has := func(name string) bool { _, ok := f.Filters[name]; return ok }
	// A filter of tags alone turns every branch off.
	runs := !has("tags") && !has("tags-ignore")
	if has("branches") {
		runs = f.selects("branches", branch)
	} else if has("branches-ignore") {
		runs = !f.selects("branches-ignore", branch)
	}
	if !runs {
		found = append(found, diag.Warningf(at, "the filters of push leave out the default branch, %s, so %s", branch, t.without).
			WithFix("Give push `branches: [%q]` as its only filter.", branch))
	}
	for _, filter := range []string{"paths", "paths-ignore"} {
		if has(filter) {
			found = append(found, diag.Warningf(at, "push has the filter %s, and where that leaves a push out, %s", filter, t.without).
				WithFix("Remove the filter: rpp works out what a change affects."))
		}
	}
	return found
}

// In GitHub's patterns, ?, + and [] mean what they do in a regular expression.
var patternPart = regexp.MustCompile(`\\.|\*\*/?|\[[^\]]*\]|.`)

// selects reads a filter as GitHub does: the last pattern that matches decides. One that cannot be read matches nothing.
func (f filters) selects(filter, branch string) (selected bool) {
	var patterns words
	node := f.Filters[filter]
	_ = node.Decode(&patterns) // Anything else has no pattern.
	for _, text := range patterns {
		text, negated := strings.CutPrefix(text, "!")
		expression := patternPart.ReplaceAllStringFunc(text, func(part string) string {
			switch {
			case part == "**/":
				return "(.*/)?"
			case part == "**":
				return ".*"
			case part == "*":
				return "[^/]*"
			case strings.ContainsAny(part[:1], "?+["):
				return part
			}
			return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
		})
		if matches, _ := regexp.MatchString("^"+expression+"$", branch); matches {
			selected = !negated
		}
	}
	return selected
}
