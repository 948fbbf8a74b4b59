package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/caller"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

var permissions = map[string]string{
	"actions": "read", "contents": "read", "id-token": "write", "issues": "write", "pull-requests": "write", "statuses": "write",
}

// checkCaller takes the names of the repository's workspaces that a merge applies.
func checkCaller(at diag.Place, text, defaultBranch string, pipeline *registry.Pipeline, afterMerge []string) diag.List {
	w, parseErr := caller.Parse([]byte(text))
	uses, usesErr := usesIn(at, text)
	if err := cmp.Or(parseErr, usesErr); err != nil {
		return diag.List{diag.Errorf(at, "it cannot be read as a workflow: %v", err).WithFix("Replace it with the caller that `rpp init` wrote.")}
	}
	found := checkEvents(diag.Place{File: at.File, Line: w.On.Line}, w.Events, defaultBranch, afterMerge)
	if !w.HasInput("self-test") {
		found = append(found, diag.Warningf(diag.Place{File: at.File, Line: w.On.Line}, "workflow_dispatch lacks the input self-test, so nobody can start the self-test").
			WithFix("Copy it from the caller that `rpp init` wrote. %s", centralFirst))
	}
	for _, u := range uses {
		found = append(found, checkRef(u, pipeline)...)
	}
	want, called := pipeline.RepoAsSpelled()+"/"+caller.Path+"@"+shortRef(pipeline), false
	for _, name := range slices.Sorted(maps.Keys(w.Jobs)) {
		j := w.Jobs[name]
		if _, ok := j.Calls(pipeline.Repo); !ok {
			continue
		}
		called = true
		if line := max(w.Concurrency.Line, j.Concurrency.Line); line > 0 {
			found = append(found, diag.Errorf(diag.Place{File: at.File, Line: line}, "concurrency can cancel an apply, or drop a command that waits").
				WithFix("Remove it: the central workflow has its own."))
		}
		if strings.Trim(j.If, "${} \n") != "always()" {
			found = append(found, diag.Warningf(at, "job %s does not always run, so a cancelled run may cut an apply short", name).
				WithFix("Give it `if: always()`."))
		}
		found = append(found, checkPermissions(at, w, name)...)
	}
	if !called {
		found = append(found, diag.Errorf(at, "no job calls the pipeline").WithFix("Add a job with `uses: %s`.", want))
	}
	return found
}

func checkPermissions(at diag.Place, w caller.Workflow, name string) diag.List {
	node := w.PermissionsOf(w.Jobs[name])
	at.Line = node.Line
	if node.Value == "write-all" {
		return diag.List{diag.Warningf(at, "job %s has every permission", name).WithFix("List those of the caller that `rpp init` wrote.")}
	}
	var missing []string
	for _, scope := range slices.Sorted(maps.Keys(permissions)) {
		if !w.Grants(w.Jobs[name], scope, permissions[scope]) {
			missing = append(missing, scope+": "+permissions[scope])
		}
	}
	if missing == nil {
		return nil
	}
	return diag.List{diag.Errorf(at, "job %s lacks permissions that the pipeline needs", name).
		WithFix("Add to its permissions: %s.", strings.Join(missing, ", "))}
}
