package records

import (
	"context"
	"errors"

	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/registry"
)

// Standing is all that the records say of a workspace today. An auditor may read it.
type Standing struct {
	Live       Live
	Comparison Comparison
	Lock       LockVersion
}

// Standing reads at most four records and lists one key, however long the history.
func (r *Repo) Standing(ctx context.Context, workspace *registry.Workspace) (Standing, error) {
	live, err := r.Live(ctx, workspace.State)
	if err != nil {
		return Standing{}, err
	}
	comparison, err := r.Comparison(ctx, workspace.State)
	if err != nil {
		return Standing{}, err
	}
	lock, _, err := r.LockOfState(ctx, workspace.Name, live.Live)
	return Standing{Live: live.Live, Comparison: comparison, Lock: lock}, err
}

// LockOfState follows a state through a rename, until its first apply under the new name. It also gives the name that
// the lock lies under.
func (r *Repo) LockOfState(ctx context.Context, name registry.WorkspaceName, live Live) (LockVersion, registry.WorkspaceName, error) {
	own, err := r.Lock(ctx, name)
	if err != nil || own.Busy || !live.Exists() || live.Workspace == name {
		return own, name, err
	}
	earlier, err := r.Lock(ctx, live.Workspace)
	// The old name may have gone to another state since.
	if err != nil || earlier.LastApplier() != live.PullRequest {
		return own, name, err
	}
	return earlier, live.Workspace, nil
}

// CallFailed reports whether an error is of a call to S3, and not of what one record holds.
func CallFailed(err error) bool {
	return errors.As(err, new(smithy.APIError)) || errors.As(err, new(*smithy.OperationError))
}

// Denied reports whether S3 refused a call for want of a permission.
func Denied(err error) bool {
	answer, answered := errors.AsType[smithy.APIError](err)
	return answered && answer.ErrorCode() == "AccessDenied"
}
