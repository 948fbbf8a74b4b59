// Package change reads a plan's JSON: what it would do, its digest, and the values to keep out of sight.
package change

import (
	"path"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// Resource is one managed object that an apply would touch.
type Resource struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	// Action is Move or Import only when nothing else happens to the object.
	Action    registry.Action `json:"action"`
	MovedFrom string          `json:"moved_from,omitempty"`
	Imported  bool            `json:"imported,omitempty"`
}

// Summary lists what an apply would do. It holds no attribute's value.
type Summary struct {
	Resources []Resource `json:"resources,omitempty"`
	// Outputs names the root outputs that change.
	Outputs []string `json:"outputs,omitempty"`
	// Invocations holds the addresses of the `action` blocks that would run.
	Invocations []string `json:"invocations,omitempty"`
}

// Counts totals a summary. A resource is in at most one of Add, Change, Destroy, Replace and Forget, and may be
// imported or moved as well.
type Counts struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Replace int `json:"replace"`
	Import  int `json:"import"`
	Move    int `json:"move"`
	Forget  int `json:"forget"`
}

// Empty reports whether there is nothing to apply.
func (s Summary) Empty() bool {
	return len(s.Resources)+len(s.Outputs)+len(s.Invocations) == 0
}

// Counts totals the resources.
func (s Summary) Counts() Counts {
	var c Counts
	totals := map[registry.Action]*int{
		registry.Create: &c.Add, registry.Update: &c.Change, registry.Delete: &c.Destroy,
		registry.Replace: &c.Replace, registry.Forget: &c.Forget,
	}
	for _, r := range s.Resources {
		if total := totals[r.Action]; total != nil {
			*total++
		}
		if r.does(registry.Import) {
			c.Import++
		}
		if r.does(registry.Move) {
			c.Move++
		}
	}
	return c
}

// Matches reports whether any one resource has both a type and an action that the rule names.
func (s Summary) Matches(rule registry.Escalation) bool {
	return slices.ContainsFunc(s.Resources, func(r Resource) bool {
		return (len(rule.Types) == 0 || slices.ContainsFunc(rule.Types, r.hasType)) &&
			(len(rule.Actions) == 0 || slices.ContainsFunc(rule.Actions, r.does))
	})
}

// hasType lets a broken pattern match, so that it asks for more approval and never for less.
func (r Resource) hasType(pattern string) bool {
	matched, err := path.Match(pattern, r.Type)
	return matched || err != nil
}

func (r Resource) does(action registry.Action) bool {
	return r.Action == action ||
		r.Action == registry.Replace && (action == registry.Create || action == registry.Delete) ||
		r.Imported && action == registry.Import ||
		r.MovedFrom != "" && action == registry.Move
}
