package pipeline

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

// saveUnlessOvertaken drops the result if a newer run has planned the workspace since this job began.
func (p *planning) saveUnlessOvertaken(ctx context.Context) error {
	name := p.workspace.Name
	now, err := p.records.Ledger(ctx, p.pr.Number, p.pr.Head)
	if err != nil {
		return err
	}
	latest, err := now.Latest(ctx, name)
	if err != nil {
		return err
	}
	if latest != nil && latest.Run.ID > p.run.ID {
		// An old run that is started again does replace the results that it found.
		if known, err := p.ledger.Result(ctx, name, latest.ID); err != nil || known == nil {
			p.log.Printf("A newer run has planned %s, so this result is not kept.", name)
			return err
		}
	}
	return p.records.SaveResult(ctx, *p.result)
}

// superseded reports whether a newer run has taken on all of a routing's plans, and so owns the commit's statuses.
// Records that cannot be read say no: a status that fails is safer than one left running.
func (j *Job) superseded(ctx context.Context, own *records.Routing) bool {
	if j.records == nil {
		return false
	}
	routings, err := j.records.Routings(ctx, j.runner.Event.PullRequest)
	return err == nil && slices.ContainsFunc(routings, func(r *records.Routing) bool {
		return r.Run.ID > j.run.ID && r.Head == own.Head && covers(r.Plans, own.Plans)
	})
}

func covers(all, some []registry.WorkspaceName) bool {
	return !slices.ContainsFunc(some, func(name registry.WorkspaceName) bool { return !slices.Contains(all, name) })
}

// withdrawDuplicate empties the plan comment that this job posted, if another run posted the lasting one meanwhile.
func (p *pull) withdrawDuplicate(ctx context.Context, live int64) error {
	if p.posted == 0 || p.posted == live {
		return nil
	}
	_, err := p.hub.RewriteComment(ctx, p.posted, "A newer run's comment shows the plan.")
	p.posted = 0
	return err
}
