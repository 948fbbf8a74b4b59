package facts

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/memo"
	"github.com/rpp-project/rpp/internal/pipeline/job"
)

// conversation is a pull request's comments, read once.
type conversation struct {
	job         *job.Job
	pullRequest int
	comments    memo.Value[[]gate.Comment]
	verbs       memo.Map[int64, gate.Verb]
	parsed      memo.Map[gate.Verb, []gate.Command]
	// edits has GitHub's word on each comment that it was asked about.
	edits map[gate.NodeID]time.Time
}

func (c *conversation) all(ctx context.Context) ([]gate.Comment, error) {
	return c.comments.Get(func() ([]gate.Comment, error) { return c.job.GitHub.Comments(ctx, c.pullRequest) })
}

// askEdits asks, in one call, about those of the comments that GitHub has not yet answered for.
func (c *conversation) askEdits(ctx context.Context, comments []gate.Comment, inDoubt func(gate.Comment) bool) error {
	var doubtful []gate.NodeID
	for _, comment := range comments {
		if _, asked := c.edits[comment.Node]; !asked && inDoubt(comment) {
			doubtful = append(doubtful, comment.Node)
		}
	}
	edits, err := c.job.GitHub.LastEdits(ctx, doubtful...)
	if err == nil {
		maps.Copy(edits, c.edits)
		c.edits = edits
	}
	return err
}

// checkEdits marks the comments whose times differ though nobody edited them, as when one was hidden or slow to save.
func (c *conversation) checkEdits(ctx context.Context, comments []gate.Comment) error {
	err := c.askEdits(ctx, comments, gate.Comment.MayBeEdited)
	for i, comment := range comments {
		if edited, asked := c.edits[comment.Node]; asked {
			comments[i].NeverEdited = edited.IsZero()
		}
	}
	return err
}

// authentic keeps the commands that are certainly their authors' words, for where a command stands for a person. An edit
// in the second of a comment's making leaves its times equal, and only the run's own comment has a text to compare with.
func (c *conversation) authentic(ctx context.Context, commands []gate.Command) ([]gate.Command, error) {
	comments, err := c.all(ctx)
	if err != nil {
		return nil, err
	}
	event := c.job.Runner.Event
	if err := c.askEdits(ctx, comments, func(comment gate.Comment) bool {
		return (comment.ID != event.CommentID || comment.Body != event.CommentBody) &&
			slices.ContainsFunc(commands, func(command gate.Command) bool { return command.Comment == comment.ID })
	}); err != nil {
		return nil, err
	}
	edited := map[int64]bool{}
	for _, comment := range comments {
		edited[comment.ID] = !c.edits[comment.Node].IsZero()
	}
	return slices.DeleteFunc(slices.Clone(commands), func(command gate.Command) bool { return edited[command.Comment] }), nil
}

// authenticAsks is asks, for where one vouches for code or stands for a second person.
func (c *conversation) authenticAsks(ctx context.Context) ([]gate.Command, error) {
	asks, err := c.asks(ctx)
	if err != nil {
		return nil, err
	}
	return c.authentic(ctx, asks)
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
			found, _ := c.verbs.Get(comment.ID, func() (gate.Verb, error) {
				command, _ := gate.ParseCommand(gate.Comment{Body: comment.Body}, c.job.IsWorkspace)
				return command.Verb, nil
			})
			return found != verb
		})
		err = c.checkEdits(ctx, comments)
		return gate.Commands(comments, verb, c.job.IsWorkspace), err
	})
}
