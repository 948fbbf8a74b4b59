package facts

import (
	"context"
	"slices"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/job"
)

// conversation is a pull request's comments, read once.
type conversation struct {
	job         *job.Job
	pullRequest int
	comments    memo.Value[[]gate.Comment]
	parsed      memo.Map[gate.Verb, []gate.Command]
}

func (c *conversation) all(ctx context.Context) ([]gate.Comment, error) {
	return c.comments.Get(func() ([]gate.Comment, error) { return c.job.GitHub.Comments(ctx, c.pullRequest) })
}

// checkEdits marks the comments whose times differ though nobody edited them, as when one was hidden.
func (c *conversation) checkEdits(ctx context.Context, comments []gate.Comment) error {
	var doubtful []gate.NodeID
	for _, comment := range comments {
		if comment.MayBeEdited() {
			doubtful = append(doubtful, comment.Node)
		}
	}
	edits, err := c.job.GitHub.LastEdits(ctx, doubtful...)
	for i, comment := range comments {
		if edited, asked := edits[comment.Node]; asked {
			comments[i].NeverEdited = edited.IsZero()
		}
	}
	return err
}

// asks lists every command that asks for a plan, of whatever kind.
func (c *conversation) asks(ctx context.Context) (all []gate.Command, err error) {
	for _, verb := range []gate.Verb{gate.VerbPlan, gate.VerbReplace, gate.VerbDestroy} {
		commands, err := c.commands(ctx, verb)
		if err != nil {
			return nil, err
		}
		all = append(all, commands...)
	}
	return all, nil
}

// commands lists every good command with that verb so far.
func (c *conversation) commands(ctx context.Context, verb gate.Verb) ([]gate.Command, error) {
	return c.parsed.Get(verb, func() ([]gate.Command, error) {
		comments, err := c.all(ctx)
		if err != nil {
			return nil, err
		}
		comments = slices.DeleteFunc(slices.Clone(comments), func(comment gate.Comment) bool {
			command, _ := gate.ParseCommand(gate.Comment{Body: comment.Body}, c.job.IsWorkspace)
			return command.Verb != verb
		})
		err = c.checkEdits(ctx, comments)
		return gate.Commands(comments, verb, c.job.IsWorkspace), err
	})
}
