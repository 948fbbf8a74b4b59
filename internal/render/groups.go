package render

import (
	"fmt"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// A grouping gives the name under which a resource is counted, when a line for each would be too many.
type grouping func(change.Resource) string

func byAddress(resource change.Resource) string { return resource.Address }

func byType(resource change.Resource) string { return resource.Type }

// byBlock gives the address with [*] for every index. A key is a quoted string, which may hold brackets.
func byBlock(resource change.Resource) string {
	var block strings.Builder
	var inIndex, inKey, escaped bool
	for _, c := range []byte(resource.Address) {
		switch {
		case escaped:
			escaped = false
		case inKey:
			escaped, inKey = c == '\\', c != '"'
		case inIndex:
			inKey, inIndex = c == '"', c != ']'
		case c == '[':
			inIndex = true
			block.WriteString("[*]")
		default:
			block.WriteByte(c)
		}
	}
	return block.String()
}

// group is some resources with one action. A group of one has its resource's address for a name.
type group struct {
	name  string
	count int
}

// times is what stands before the name, as in "12 × ".
func (g group) times() string {
	if g.count == 1 {
		return ""
	}
	return fmt.Sprintf("%d × ", g.count)
}

// groupsOf gathers the resources that have an action, in the plan's order.
func groupsOf(summary change.Summary, action registry.Action, by grouping) []group {
	var groups []group
	places := map[string]int{}
	for _, resource := range summary.Resources {
		if resource.Action != action {
			continue
		}
		name := by(resource)
		if at, known := places[name]; known {
			groups[at] = group{name, groups[at].count + 1}
		} else {
			places[name], groups = len(groups), append(groups, group{resource.Address, 1})
		}
	}
	return groups
}
