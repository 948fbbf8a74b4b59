package pipeline

import (
	"context"

	"github.com/rpp-project/rpp/internal/role"
)

// initialise readies a fresh workdir for a plan, with all that the plan phase may reach.
func (j *Job) initialise(ctx context.Context, work *workdir, session *role.Session) error {
	work.endpoint.Serve(session)
	return work.Init(ctx)
}
