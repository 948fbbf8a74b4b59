package selftest

import (
	"context"
	"fmt"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/role"
	"github.com/rpp-project/rpp/internal/tfstate"
)

const deployIAM = "Apply the output of `rpp iam` again, the buckets' policies included."

func usesRecords(ctx context.Context, j *job.Job) (string, error) {
	// No pull request has this number, and no workspace this name, so both answers are "none" and not a denial.
	if _, err := j.Records.Routings(ctx, 0, "", j.Run); err != nil {
		return "", fault(deployIAM, "%v", err)
	}
	if _, err := j.Records.Lock(ctx, "."); err != nil {
		return "", fault(deployIAM, "%v", err)
	}
	if may, err := j.Records.MayWrite(ctx, records.Plans); err != nil {
		return "", err
	} else if !may {
		return "", fault(deployIAM, "a plan job may not store a plan")
	}
	if may, err := j.Records.MayWrite(ctx, records.Locks); err != nil {
		return "", err
	} else if may {
		return "", fault(deployIAM, "a plan job may write a lock, which only an apply job should")
	}
	return "a plan job may list, read and store a plan, and may not write a lock", nil
}

// workspaceRoles tries one workspace for each way to a state: a repository may have hundreds that share one.
func (t *test) workspaceRoles(ctx context.Context, j *job.Job) {
	type way struct {
		role, backend       registry.RoleARN
		bucket, key, onward string
	}
	workspaces, tried := j.Registry().In(j.Repo), map[way]bool{}
	// A pattern's roles reach the state of any folder, and the test writes none.
	for _, pattern := range j.Registry().PatternsIn(j.Repo) {
		if made := j.Registry().Workspace(pattern.InFolder("rpp-self-test").Name); made != nil {
			workspaces = append(workspaces, made)
		}
	}
	if len(workspaces) == 0 {
		t.check("plan role", func() (string, error) {
			return "", fault("Add one to the registry, and publish it.", "the registry has no workspace in %s", j.Repo)
		})
	}
	for _, workspace := range workspaces {
		further := iam.AssumableRoles(workspace, registry.Plan)
		if its := (way{workspace.Roles.Plan, workspace.State.Roles.Plan, workspace.State.Bucket, workspace.State.KMSKey, fmt.Sprint(further)}); !tried[its] && ctx.Err() == nil {
			tried[its] = true
			t.planRole(ctx, j, workspace, further)
		}
	}
}

func (t *test) planRole(ctx context.Context, j *job.Job, workspace *registry.Workspace, further []registry.RoleARN) {
	of := " of " + string(workspace.Name)
	var session *role.Session
	if !t.check("plan role"+of, func() (_ string, err error) {
		session, err = j.Access(workspace, "").Session(ctx)
		return "assumed " + string(workspace.Roles.Plan), err
	}) {
		return
	}
	for _, next := range further {
		t.check("further role"+of, func() (string, error) {
			if err := session.TryHop(ctx, next); err != nil {
				return "", fault(fmt.Sprintf("Have it trust %s, for `sts:AssumeRole` and `sts:SetSourceIdentity`. If it asks for an external id, only a plan can try it.",
					workspace.Roles.Plan), "%s: %v", next, err)
			}
			return "assumed " + string(next), nil
		})
	}
	state := tfstate.Open(session.StateConfig(), workspace.State)
	// A role that can reach nothing is denied the write too, and that would prove nothing.
	if !t.check("state"+of, func() (string, error) {
		if _, err := state.Serial(ctx); err != nil {
			return "", fault(deployIAM+" The state's KMS key must let the role decrypt.", "%v", err)
		}
		return "the plan role can read it, or see that there is none yet", nil
	}) {
		return
	}
	t.check("denied write"+of, func() (string, error) {
		scratch, may, err := state.MayWriteBeside(ctx)
		if may {
			return "", fault("Plan nothing until the platform team has found out why the session's policy does not hold.", "the plan role may write %s", scratch)
		}
		return "the plan role may not write " + scratch, err
	})
}
