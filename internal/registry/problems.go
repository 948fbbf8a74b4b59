package registry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	// maxNamed is how many workspaces one message names.
	maxNamed = 10
	// maxQuoted is how many characters of a value a message repeats.
	maxQuoted = 200
	// maxComparisons bounds the search for "did you mean", which would otherwise be quadratic.
	maxComparisons = 200_000
)

// problems gathers diagnostics. One that many workspaces inherit is given once, with their names.
type problems struct {
	found       diag.List
	shared      map[cause]*affectedWorkspaces
	comparisons int
}

// cause identifies a problem apart from the workspace that has it.
type cause struct {
	at    diag.Place
	topic string
}

// affectedWorkspaces are the workspaces that have the problem at found[index].
type affectedWorkspaces struct {
	index int
	names []string
}

func (p *problems) add(d diag.Diagnostic) { p.found = append(p.found, d) }

// addFor reports a workspace's problem, unless another workspace has the same one from the same line.
func (p *problems) addFor(workspace WorkspaceName, topic string, d diag.Diagnostic) {
	key, name := cause{d.Place, topic}, string(workspace)
	if same := p.shared[key]; same != nil {
		switch {
		case same.names[len(same.names)-1] != name:
			same.names = append(same.names, name)
		case len(same.names) == 1 && d != p.found[same.index]:
			p.add(d)
		}
		return
	}
	p.shared[key] = &affectedWorkspaces{index: len(p.found), names: []string{name}}
	p.add(d)
}

func (p *problems) list() diag.List {
	found := slices.Clone(p.found)
	for _, same := range p.shared {
		if others := same.names[1:]; len(others) > 0 {
			found[same.index].Message += " (likewise " + firstFew(others) + ")"
		}
	}
	return found.Sorted()
}

// closest gives the candidate that was probably meant, or nothing.
func (p *problems) closest(typed string, candidates []string) string {
	if p.comparisons += len(candidates); p.comparisons > maxComparisons || len(typed) > maxQuoted {
		return ""
	}
	best, least := "", min(3, 1+len(typed)/3)+1
	for _, candidate := range candidates {
		if distance := levenshtein.Distance(strings.ToLower(typed), strings.ToLower(candidate), nil); distance < least {
			best, least = candidate, distance
		}
	}
	return best
}

// suggest gives "did you mean" if there is a likely candidate, and then the general advice.
func (p *problems) suggest(typed string, candidates []string, advice string) string {
	if meant := p.closest(typed, candidates); meant != "" {
		return fmt.Sprintf("Did you mean %s? %s", quote(meant), advice)
	}
	return advice
}

// firstFew names the first few, and counts the rest.
func firstFew(names []string) string {
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}

// quote shows a user's text on one line, cut short.
func quote(value string) string {
	if len(value) > maxQuoted {
		return strconv.Quote(strings.ToValidUTF8(value[:maxQuoted], "")) + "..."
	}
	return strconv.Quote(value)
}

// plain shows a name as it is, unless it needs quoting.
func plain(name string) string {
	if quoted := quote(name); len(quoted) != len(name)+2 || name == "" || strings.ContainsAny(name, " :") {
		return quoted
	}
	return name
}
