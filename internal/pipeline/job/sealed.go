package job

import (
	"context"

	"github.com/rpp-project/rpp/internal/affected"
	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/git"
	"github.com/rpp-project/rpp/internal/registry"
)

// DigestInputs gives the inputs that a plan's digest covers: the head's, and those of the other commit whose code it
// runs, if there is one.
func (j *Job) DigestInputs(ctx context.Context, workspace *registry.Workspace, head affected.Inputs, code gate.Commit) (string, error) {
	if code == "" {
		return head.Hash, nil
	}
	if err := j.Git.Fetch(ctx, j.Remote(), []git.Hash{git.Hash(code)}, nil); err != nil {
		return "", err
	}
	inputs, err := j.Inputs(ctx, workspace, git.Hash(code), head.WholeTree)
	return string(change.Hash([]byte(head.Hash + " " + inputs.Hash))), err
}
