package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/actions"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/github"
	"github.com/rpp-project/rpp/internal/pipeline/job"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/render"
)

// Command reads the command that started the run from GitHub. The error is a gate.Refusals when there is none.
func (p *PullRequest) Command(ctx context.Context) (gate.Command, error) {
	if p.asMerged {
		return mergeCommand(ctx, p)
	}
	event := p.job.Runner.Event
	if event.Name != actions.IssueComment {
		return gate.Command{}, gate.Refuse(gate.BadCommand, "No comment started this run.", "Write the command as a comment.")
	}
	comments, err := p.conversation.all(ctx)
	if err != nil {
		return gate.Command{}, err
	}
	i := slices.IndexFunc(comments, func(comment gate.Comment) bool { return comment.ID == event.CommentID })
	// An edit in the second of the comment's making leaves its times equal, and only its text tells.
	if i < 0 || comments[i].Body != event.CommentBody {
		return gate.Command{}, gate.Refuse(gate.BadCommand, "The comment was edited or deleted, so it is not a command.", "Write a new comment.")
	}
	if err := p.conversation.checkEdits(ctx, comments[i:i+1]); err != nil {
		return gate.Command{}, err
	}
	// A pattern answers to any folder's name, and a slip of the keyboard must not become a workspace.
	var unlisted error
	command, refusals := gate.ParseCommand(comments[i], func(word string) bool {
		workspace, unknown := p.job.Workspace(word)
		if unknown != nil || workspace.Pattern == "" {
			return unknown == nil
		}
		known, err := Workspaces(ctx, p)
		if err == nil {
			known, err = job.WithLeftBehind(ctx, p.job, known, []*registry.Workspace{workspace})
		}
		unlisted = cmp.Or(unlisted, err)
		return slices.Contains(known, workspace)
	})
	if unlisted != nil {
		return gate.Command{}, unlisted
	} else if refusals != nil {
		return gate.Command{}, refusals
	}
	return command, nil
}

// CommentHistory gives the plan comment as it stands, and the versions that tell what it showed at some times.
func (p *PullRequest) CommentHistory(ctx context.Context, times ...time.Time) (gate.CommentHistory, error) {
	log, err := p.shown.Get(func() (*records.CommentLog, error) { return p.job.Records.CommentLog(ctx, p.Number) })
	if err != nil {
		return gate.CommentHistory{}, err
	}
	versions, err := log.Around(ctx, times...)
	if err != nil {
		return gate.CommentHistory{}, err
	}
	comments, err := p.conversation.all(ctx)
	if err != nil {
		return gate.CommentHistory{}, err
	}
	history, live := gate.CommentHistory{Versions: versions, Unread: log.Len() - len(versions), Covers: times}, planComment(comments, versions)
	if live == nil {
		return history, nil
	}
	history.Live = gate.RevisionOf(*live)
	if err := p.conversation.askEdits(ctx, []gate.Comment{*live}, func(gate.Comment) bool { return history.MayBeHidden() }); err != nil {
		return gate.CommentHistory{}, err
	}
	return history.LastEditedAt(p.conversation.edits[live.Node]), nil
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
