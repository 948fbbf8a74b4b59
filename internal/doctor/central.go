package doctor

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
)

// conditions are the parts of the central workflow that say which events start which jobs, and which runs give way.
// The rest is a team's to edit, as its runners are.
type conditions struct {
	Concurrency map[string]string
	Jobs        map[string]struct{ If string }
}

// differences names the parts of today's that another workflow does not have.
func (today conditions) differences(other conditions) (parts []string) {
	same := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	if !maps.EqualFunc(today.Concurrency, other.Concurrency, same) {
		parts = append(parts, "its concurrency")
	}
	for _, name := range slices.Sorted(maps.Keys(today.Jobs)) {
		if !same(today.Jobs[name].If, other.Jobs[name].If) {
			parts = append(parts, "the `if` of job "+name)
		}
	}
	return parts
}

func checkCentral(at diag.Place, text string) diag.List {
	const fix = "Set pipeline.release to this rpp, run `rpp init .` and merge. If init skips the file, delete it, run init again, and redo your edits."
	var today, has conditions
	template, err := fs.ReadFile(central.Files, caller.Path)
	if err == nil {
		err = yaml.Unmarshal(template, &today)
	}
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &has)
	}
	if err != nil {
		return diag.List{diag.Warningf(at, "it cannot be compared with the workflow that `rpp init` writes: %v", err).WithFix(fix)}
	}
	if parts := today.differences(has); parts != nil {
		return diag.List{diag.Warningf(at, "it is out of date, or edited, in %s, so an event may start other jobs than this release needs", strings.Join(parts, " and ")).
			WithFix(fix)}
	}
	return nil
}
