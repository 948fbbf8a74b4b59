package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/registry"
)

// workflowRun is a run in progress.
type workflowRun struct {
	*githubsim.Run
	lab    *Lab
	failed bool
}

func (l *Lab) runWorkflow(ctx context.Context, event githubsim.Event, jobs func(*workflowRun, context.Context) error) error {
	l.clock.Jump()
	run := &workflowRun{Run: l.GitHub.StartRun(event), lab: l}
	err := jobs(run, ctx)
	l.GitHub.FinishRun(run.Run, err == nil && !run.failed)
	return err
}

// grant issues a job's tokens, with the permissions that its central workflow gives it.
func (r *workflowRun) grant(kind JobKind, name string) (*githubsim.Grant, error) {
	text, err := fs.ReadFile(central.Files, kind.workflowFile())
	if err != nil {
		return nil, err
	}
	var workflow struct {
		Jobs map[JobKind]struct{ Permissions githubsim.Permissions }
	}
	if err := yaml.Unmarshal(text, &workflow); err != nil {
		return nil, err
	}
	return r.lab.GitHub.Grant(r.Run, githubsim.Permit{
		Job: name, Workflow: kind.workflow(), Permissions: workflow.Jobs[kind].Permissions,
	}), nil
}

// ApplyWaves names the apply jobs of rpp.yml in their order. Route has an output of each name.
func ApplyWaves() []string {
	waves := []string{string(Apply)}
	for stage := 2; stage <= registry.MaxStages; stage++ {
		waves = append(waves, fmt.Sprint(Apply, stage))
	}
	return waves
}

// central runs the jobs of rpp.yml.
func (r *workflowRun) central(ctx context.Context) error {
	route, err := r.job(ctx, Route, "")
	if err != nil {
		return err
	}
	if route.Exit == 0 {
		for _, wave := range ApplyWaves() {
			if err := r.matrix(ctx, Apply, route.Outputs[wave]); err != nil {
				return err
			}
		}
		if err := r.matrix(ctx, Plan, route.Outputs[string(Plan)]); err != nil {
			return err
		}
	}
	if route.Outputs["done"] == "true" {
		return nil
	}
	_, err = r.job(ctx, Report, "")
	return err
}

// matrix runs one job for each item of one of route's outputs.
func (r *workflowRun) matrix(ctx context.Context, kind JobKind, output string) error {
	if output == "" {
		return nil
	}
	var items []struct {
		Workspaces string `json:"workspaces"`
		Runner     string `json:"runner"`
	}
	if err := json.Unmarshal([]byte(output), &items); err != nil {
		return fmt.Errorf("route's output %q is not a matrix: %w", kind, err)
	}
	if len(items) > maxMatrixJobs {
		return errors.New("route asked for more jobs than a matrix can hold")
	}
	for _, item := range items {
		if _, err := r.job(ctx, kind, item.Workspaces, "RPP_RUNNER="+item.Runner); err != nil {
			return err
		}
	}
	return nil
}

const maxMatrixJobs = 256
