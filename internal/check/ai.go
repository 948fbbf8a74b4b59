package check

import (
	"context"

	"github.com/rpp-project/rpp/internal/check/ai"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// AI names the model's review.
const AI Name = ai.Name

// aiReview asks the organisation's model about the change.
var aiReview = Check{
	Name: AI, When: OnPlan, NeedsPullRequest: true, Mode: func(c registry.Checks) registry.CheckMode { return c.AI },
	Run: func(ctx context.Context, s *Subject) (diag.List, error) {
		diff, err := s.PullRequest.Diff(ctx)
		if err != nil {
			return nil, err
		}
		return ai.Review(ctx, ai.Request{
			Model: s.Registry.Pipeline.Model, AWS: s.PullRequest.ModelCredentials(), Workspace: s.Workspace,
			Diff: diff, Plan: s.Plan.Text, Summary: s.Plan.Summary, Secrets: s.Secrets,
		})
	},
}
