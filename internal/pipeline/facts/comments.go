package facts

import (
	"context"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/render"
)

func (p *PullRequest) allComments(ctx context.Context) ([]gate.Comment, error) {
	return p.comments.Get(func() ([]gate.Comment, error) { return p.job.GitHub.Comments(ctx, p.Number) })
}

// checkEdits marks the comments whose times differ though nobody edited them, as when one was hidden.
func (p *PullRequest) checkEdits(ctx context.Context, comments []gate.Comment) error {
	var doubtful []gate.NodeID
	for _, comment := range comments {
		if comment.MayBeEdited() {
			doubtful = append(doubtful, comment.Node)
		}
	}
	edits, err := p.job.GitHub.LastEdits(ctx, doubtful...)
	for i, comment := range comments {
		if edited, asked := edits[comment.Node]; asked {
			comments[i].NeverEdited = edited.IsZero()
		}
	}
	return err
}

// Command reads the command that started the run from GitHub. The error is a gate.Refusals when there is none.
func (p *PullRequest) Command(ctx context.Context) (gate.Command, error) {
	event := p.job.Runner.Event
	if event.Name != actions.IssueComment {
		return gate.Command{}, gate.Refuse(gate.BadCommand, "No comment started this run.", "Write the command as a comment.")
	}
	comments, err := p.allComments(ctx)
	if err != nil {
		return gate.Command{}, err
	}
	i := slices.IndexFunc(comments, func(comment gate.Comment) bool { return comment.ID == event.CommentID })
	// An edit in the second of the comment's making leaves its times equal, and only its text tells.
	if i < 0 || comments[i].Body != event.CommentBody {
		return gate.Command{}, gate.Refuse(gate.BadCommand, "The comment was edited or deleted, so it is not a command.", "Write a new comment.")
	}
	if err := p.checkEdits(ctx, comments[i:i+1]); err != nil {
		return gate.Command{}, err
	}
	command, refusals := gate.ParseCommand(comments[i], p.job.IsWorkspace)
	if refusals != nil {
		return gate.Command{}, refusals
	}
	return command, nil
}

// commands lists every good command with that verb so far.
func (p *PullRequest) commands(ctx context.Context, verb gate.Verb) ([]gate.Command, error) {
	return p.requests.Get(verb, func() ([]gate.Command, error) {
		comments, err := p.allComments(ctx)
		if err != nil {
			return nil, err
		}
		comments = slices.DeleteFunc(slices.Clone(comments), func(comment gate.Comment) bool {
			command, _ := gate.ParseCommand(gate.Comment{Body: comment.Body}, p.job.IsWorkspace)
			return command.Verb != verb
		})
		err = p.checkEdits(ctx, comments)
		return gate.Commands(comments, verb, p.job.IsWorkspace), err
	})
}

// CommentHistory gives every comment version, and the plan comment as it stands.
func (p *PullRequest) CommentHistory(ctx context.Context) (gate.CommentHistory, error) {
	return p.shown.Get(func() (gate.CommentHistory, error) {
		versions, err := p.job.Records.CommentVersions(ctx, p.Number)
		if err != nil {
			return gate.CommentHistory{}, err
		}
		comments, err := p.allComments(ctx)
		if err != nil {
			return gate.CommentHistory{}, err
		}
		history, live := gate.CommentHistory{Versions: versions}, planComment(comments, versions)
		if live == nil {
			return history, nil
		}
		if history.Live = gate.RevisionOf(*live); !history.MayBeHidden() {
			return history, nil
		}
		edits, err := p.job.GitHub.LastEdits(ctx, live.Node)
		if err != nil {
			return gate.CommentHistory{}, err
		}
		return history.LastEditedAt(edits[live.Node]), nil
	})
}

// planComment finds rpp's plan comment, or gives nil.
func planComment(comments []gate.Comment, versions []gate.CommentVersion) *gate.Comment {
	i := -1
	if len(versions) > 0 {
		i = slices.IndexFunc(comments, func(c gate.Comment) bool { return c.ID == versions[len(versions)-1].Revision.Comment })
	}
	if i < 0 {
		// A job may have died between posting the comment and recording it.
		i = slices.IndexFunc(comments, func(c gate.Comment) bool { return c.By == github.Self && strings.HasPrefix(c.Body, render.Marker) })
	}
	if i < 0 {
		return nil
	}
	return &comments[i]
}
