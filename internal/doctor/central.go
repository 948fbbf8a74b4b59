package doctor

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const initCentral = "Run `rpp init` in the central repository, and push what it writes."

const upgradeCentral = "Set pipeline.release to this rpp, run `rpp init .` and merge. If init skips the file, delete it, run init again, and redo your edits."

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
	var today, has conditions
	template, err := fs.ReadFile(central.Files, caller.Path)
	if err == nil {
		err = yaml.Unmarshal(template, &today)
	}
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &has)
	}
	if err != nil {
		return diag.List{diag.Warningf(at, "it cannot be compared with the workflow that `rpp init` writes: %v", err).WithFix(upgradeCentral)}
	}
	if parts := today.differences(has); parts != nil {
		return diag.List{diag.Warningf(at, "it is out of date, or edited, in %s, so an event may start other jobs than this release needs", strings.Join(parts, " and ")).
			WithFix(upgradeCentral)}
	}
	return nil
}

// checkCentralNeeds finds what the registry's promotions and emergencies cannot do without. checkCentral reports a
// workflow that cannot be read.
func checkCentralNeeds(at diag.Place, text string, reg *registry.Registry) (found diag.List) {
	w, err := caller.Parse([]byte(text))
	if err != nil {
		return nil
	}
	stages := longestPromotion(reg)
	var missing []string
	for stage := 1; stage <= stages; stage++ {
		job := "apply"
		if stage > 1 {
			job += strconv.Itoa(stage)
		}
		if _, has := w.Jobs[job]; !has && stages > 1 {
			missing = append(missing, job)
		}
	}
	if missing != nil {
		found = append(found, diag.Errorf(at, "promote_from has a chain of %d stages, and it lacks the jobs that apply some: %s", stages, strings.Join(missing, ", ")).
			WithFix(upgradeCentral))
	}
	names := namesOf(reg.Declared(), hasEmergencyTeam)
	if names != nil && !w.Grants(w.Jobs["route"], "issues", "write") {
		found = append(found, diag.Errorf(at, "job route lacks `issues: write`, so it cannot tell the owners of an emergency in %s", firstFew(names)).
			WithFix(upgradeCentral))
	}
	return found
}

// longestPromotion counts the workspaces in the longest chain of promote_from, by stepping back until none is left.
func longestPromotion(reg *registry.Registry) (stages int) {
	for stage := reg.Declared(); len(stage) > 0; stages++ {
		var earlier []registry.WorkspaceName
		for _, workspace := range stage {
			earlier = append(earlier, workspace.PromoteFrom...)
		}
		slices.Sort(earlier)
		stage = nil
		for _, name := range slices.Compact(earlier) {
			stage = append(stage, cmp.Or(reg.Workspaces[name], reg.Patterns[name]))
		}
	}
	return stages
}
