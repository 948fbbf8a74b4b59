package caller

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/registry"
)

// Use is one `uses` of a workflow or of a composite action.
type Use struct {
	Text string
	Line int
	// Job is the job that calls a reusable workflow. It is empty for a step's action.
	Job string
}

// Uses lists what a workflow or a composite action uses, in the file's order.
func Uses(text []byte) ([]Use, error) {
	type steps []struct{ Uses yaml.Node }
	var file struct {
		Jobs map[string]struct {
			Uses  yaml.Node
			Steps steps
		}
		Runs struct{ Steps steps }
	}
	if err := yaml.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	var uses []Use
	add := func(node yaml.Node, job string) {
		if value := cmp.Or(node.Alias, &node).Value; value != "" {
			uses = append(uses, Use{Text: value, Line: node.Line, Job: job})
		}
	}
	all := file.Runs.Steps
	for name, job := range file.Jobs {
		add(job.Uses, name)
		all = append(all, job.Steps...)
	}
	for _, step := range all {
		add(step.Uses, "")
	}
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text)) })
	return uses, nil
}

// AtOwnCommit says whether it has the form `$/PATH`.
func (u Use) AtOwnCommit() bool { return strings.HasPrefix(u.Text, "$/") }

// Target splits OWNER/NAME/PATH@REF. `./PATH` and `$/PATH` have only a path, and a container's image has nothing.
func (u Use) Target() (repo registry.Repo, path, ref string) {
	if u.AtOwnCommit() || strings.HasPrefix(u.Text, "./") {
		return "", u.Text[2:], ""
	} else if strings.HasPrefix(u.Text, "docker://") {
		return "", "", ""
	}
	name, ref, _ := strings.Cut(u.Text, "@")
	owner, rest, _ := strings.Cut(name, "/")
	name, path, _ = strings.Cut(rest, "/")
	return registry.NewRepo(owner + "/" + name), path, ref
}
