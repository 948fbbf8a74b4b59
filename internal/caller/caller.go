// Package caller reads the workflow with which a team's repository calls the pipeline.
package caller

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	// Folder holds every workflow that GitHub runs.
	Folder = ".github/workflows"
	// Path is the caller's usual place in a team's repository, and that of what it calls in the central one.
	Path = Folder + "/rpp.yml"
)

// Workflow is what rpp reads of one. The nodes know their lines.
type Workflow struct {
	On          yaml.Node
	Permissions yaml.Node
	Concurrency yaml.Node
	Jobs        map[string]Job
	// Events is On, in whichever of its three forms it was written.
	Events map[actions.EventName]Filters `yaml:"-"`
}

// Job is one job of a workflow.
type Job struct {
	Uses, If    string
	Concurrency yaml.Node
	Permissions yaml.Node
}

// Parse reads a workflow's file.
func Parse(text []byte) (Workflow, error) {
	w := Workflow{Events: map[actions.EventName]Filters{}}
	if err := yaml.Unmarshal(text, &w); err != nil {
		return w, err
	}
	if w.On.Kind == yaml.MappingNode {
		return w, w.On.Decode(w.Events)
	}
	var names words
	err := w.On.Decode(&names)
	for _, name := range names {
		w.Events[actions.EventName(name)] = Filters{}
	}
	return w, err
}

// Calls says whether the job calls the pipeline in that central repository, and at which ref.
func (j Job) Calls(central registry.Repo) (ref string, ok bool) {
	file, ref, _ := strings.Cut(j.Uses, "@")
	repo, ok := strings.CutSuffix(file, "/"+Path)
	return ref, ok && registry.NewRepo(repo) == central
}

// PermissionsOf gives a job's own permissions, which replace the workflow's, or else those.
func (w Workflow) PermissionsOf(job Job) yaml.Node {
	if job.Permissions.IsZero() {
		return w.Permissions
	}
	return job.Permissions
}

// Grants says whether a job has that access, read or write, to a scope.
func (w Workflow) Grants(job Job, scope, access string) bool {
	node := w.PermissionsOf(job)
	var has map[string]string
	_ = node.Decode(&has) // Anything but a map grants no single scope.
	return node.Value == "write-all" || has[scope] == "write" || has[scope] == access
}

// RunsOnPush says whether every push to the default branch starts some workflow of the tree that calls the pipeline.
func RunsOnPush(tree fs.FS, pipeline *registry.Pipeline, defaultBranch string) (bool, error) {
	files, err := fs.ReadDir(tree, Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("list the workflows: %w", err)
	}
	for _, file := range files {
		if !file.Type().IsRegular() || !slices.Contains([]string{".yml", ".yaml"}, path.Ext(file.Name())) {
			continue
		}
		text, err := fs.ReadFile(tree, path.Join(Folder, file.Name()))
		if err != nil {
			return false, fmt.Errorf("read a workflow: %w", err)
		}
		// GitHub runs no file that it cannot parse.
		if w, err := Parse(text); err == nil && w.calls(pipeline.Repo) && w.OnEveryPush(defaultBranch) {
			return true, nil
		}
	}
	return false, nil
}

func (w Workflow) calls(central registry.Repo) bool {
	for _, job := range w.Jobs {
		if _, ok := job.Calls(central); ok {
			return true
		}
	}
	return false
}

// HasInput says whether whoever starts the workflow by hand can give that input.
func (w Workflow) HasInput(name string) bool {
	var on struct {
		ByHand struct{ Inputs map[string]yaml.Node } `yaml:"workflow_dispatch"`
	}
	_ = w.On.Decode(&on) // Anything but a map has no inputs.
	_, ok := on.ByHand.Inputs[name]
	return ok
}

// OnEveryPush says whether every push to the branch starts the workflow.
func (w Workflow) OnEveryPush(branch string) bool {
	push, ok := w.Events[actions.Push]
	return ok && push.Selects(branch) && push.OfPaths() == nil
}
