package pullrequest

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// announceEmergency comes before the applies, which refuse without its record.
func (r *router) announceEmergency(ctx context.Context, command gate.Command) {
	if len(r.routing.Applies) == 0 {
		return
	}
	if err := r.tellOwners(ctx, command); err != nil {
		r.refuseApplies(fmt.Errorf("the owners must be told first: %w", err))
	}
}

func (r *router) tellOwners(ctx context.Context, command gate.Command) error {
	settings, err := r.job.GitHub.Settings(ctx)
	if err != nil {
		return err
	}
	notice := render.Emergency{Command: command, PullRequest: r.pr.Number, Links: r.job.Links, Run: r.job.Run}
	record := records.Emergency{Commanded: command.At, Plans: map[registry.WorkspaceName]change.Digest{}}
	owners := map[registry.Login]bool{}
	for _, workspace := range r.job.Registry().Named(r.routing.Applies) {
		team, err := r.pr.Team(ctx, workspace.Team)
		if err != nil {
			return err
		}
		for _, member := range team.Members {
			owners[member] = true
		}
		plan := r.admitted[workspace.Name]
		notice.Plans, record.Plans[workspace.Name] = append(notice.Plans, plan), plan.Seal.Digest
	}
	notice.Owners = slices.Sorted(maps.Keys(owners))
	if settings.HasIssues {
		record.Issue, err = r.job.GitHub.AddIssue(ctx, github.Issue{Title: notice.Title(), Body: notice.Issue()})
	} else {
		_, err = r.job.GitHub.AddComment(ctx, r.pr.Number, notice.Comment())
	}
	if err == nil {
		r.routing.Emergency = record
	}
	return err
}
