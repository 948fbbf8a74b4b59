package gate

import (
	"maps"
	"slices"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// PlanID names one stored plan.
type PlanID string

// ShownPlan is one workspace's plan in a comment version.
type ShownPlan struct {
	ID     PlanID        `json:"id"`
	Head   Commit        `json:"head"`
	Digest change.Digest `json:"digest"`
}

// Revision is one version of the plan comment. The zero value is no comment.
type Revision struct {
	Comment int64         `json:"comment"`
	At      time.Time     `json:"at"`
	Text    change.Digest `json:"text"`
}

// RevisionOf identifies a comment as it stands.
func RevisionOf(comment Comment) Revision {
	return Revision{Comment: comment.ID, At: comment.Updated, Text: change.Hash([]byte(comment.Body))}
}

// Equal reports whether two revisions are one.
func (r Revision) Equal(other Revision) bool {
	return r.Comment == other.Comment && r.At.Equal(other.At) && r.Text == other.Text
}

// CommentVersion records that GitHub accepted a comment with these plans in it.
type CommentVersion struct {
	Revision Revision `json:"revision"`
	// Replaced is the comment as rpp found it. It is the only evidence, once overwritten, that nobody had edited it.
	Replaced Revision                             `json:"replaced,omitzero"`
	Plans    map[registry.WorkspaceName]ShownPlan `json:"plans"`
}

// CommentHistory is what a pull request's plan comment has shown.
type CommentHistory struct {
	// Versions are oldest first.
	Versions []CommentVersion
	// Unread counts the versions that are left out. With any, only the times in Covers can be asked about.
	Unread int
	Covers []time.Time
	// Live is the comment as it stands now.
	Live Revision
}

// MayBeHidden reports whether only its time tells the comment from the last comment version. Someone has then hidden it, or
// edited it and put the text back, or GitHub has stamped a new comment twice.
func (d CommentHistory) MayBeHidden() bool {
	if len(d.Versions) == 0 {
		return false
	}
	written := d.Versions[len(d.Versions)-1].Revision
	return d.Live.Comment == written.Comment && d.Live.Text == written.Text && !d.Live.At.Equal(written.At)
}

// LastEditedAt settles that doubt with the time of the comment's last edit, which is zero if it has had none.
func (d CommentHistory) LastEditedAt(edited time.Time) CommentHistory {
	if d.MayBeHidden() {
		if written := d.Versions[len(d.Versions)-1].Revision; !edited.After(written.At) {
			d.Live = written
		}
	}
	return d
}

// intact reports whether a comment version stayed as rpp wrote it until rpp replaced it. GitHub keeps only the time of the
// last edit, so an edit voids the whole comment version and not just the time after it.
func (d CommentHistory) intact(version CommentVersion) bool {
	return version.Revision.Equal(d.Live) ||
		slices.ContainsFunc(d.Versions, func(later CommentVersion) bool { return version.Revision.Equal(later.Replaced) })
}

// VisiblePlan is what a person saw of one workspace at one time.
type VisiblePlan struct {
	// Plan is the zero value when no plan was certainly on show.
	Plan ShownPlan
	// Altered is set when someone else edited or deleted the comment that showed it.
	Altered bool
}

// At gives what was on show at a time. When the comment was rewritten in that very second, either version may have
// been seen, and so both must show the same digest.
func (d CommentHistory) At(at time.Time, name registry.WorkspaceName) VisiblePlan {
	if d.Unread > 0 && !slices.ContainsFunc(d.Covers, at.Equal) {
		return VisiblePlan{}
	}
	var since time.Time
	var visible VisiblePlan
	for _, version := range d.Versions {
		if version.Revision.At.Before(at) {
			since, visible.Plan = version.Revision.At, version.Plans[name]
		}
	}
	for _, version := range d.Versions {
		if shown := version.Revision.At; !shown.Equal(since) && !shown.Equal(at) {
			continue
		}
		if version.Plans[name].Digest != visible.Plan.Digest {
			return VisiblePlan{}
		}
		visible.Altered = visible.Altered || !d.intact(version)
	}
	return visible
}

// Now gives what is on show now.
func (d CommentHistory) Now(name registry.WorkspaceName) VisiblePlan {
	if len(d.Versions) == 0 {
		return VisiblePlan{}
	}
	last := d.Versions[len(d.Versions)-1]
	return VisiblePlan{Plan: last.Plans[name], Altered: !d.intact(last)}
}

// Shows reports whether the comment is already this text, untouched, and recorded with these plans.
func (d CommentHistory) Shows(text string, plans map[registry.WorkspaceName]ShownPlan) bool {
	if len(d.Versions) == 0 {
		return false
	}
	last := d.Versions[len(d.Versions)-1]
	return last.Revision.Equal(d.Live) && d.Live.Text == change.Hash([]byte(text)) && maps.Equal(last.Plans, plans)
}
