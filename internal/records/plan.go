package records

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// PlanFiles are a stored plan. The saved plan holds secrets in the clear.
type PlanFiles struct {
	Plan []byte
	// Made is the archive of downloaded modules, the provider lock file and the files that the plan made.
	Made []byte
	Text []byte
}

// eachFile works on the files of one plan at once.
func (r *Repo) eachFile(of *Result, files *PlanFiles, do func(key string, data *[]byte) error) error {
	prefix := fmt.Sprintf("%s%s/%s/", Plans.pullPrefix(r.name, of.PullRequest), of.Workspace, of.ID)
	var group errgroup.Group
	for name, data := range map[string]*[]byte{"plan.tfplan": &files.Plan, "made.tar.gz": &files.Made, "plan.txt": &files.Text} {
		group.Go(func() error { return do(prefix+name, data) })
	}
	return group.Wait()
}

// SavePlan stores the files of a result's plan.
func (r *Repo) SavePlan(ctx context.Context, of *Result, files PlanFiles) error {
	return r.eachFile(of, &files, func(key string, data *[]byte) error { return r.store.putOnce(ctx, key, *data) })
}

// LoadPlan reads them back. A plan that has expired gives ErrMissing.
func (r *Repo) LoadPlan(ctx context.Context, of *Result) (PlanFiles, error) {
	var files PlanFiles
	err := r.eachFile(of, &files, func(key string, data *[]byte) (err error) {
		*data, _, err = r.store.get(ctx, key)
		return err
	})
	return files, err
}
