package records

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Notice is one write to a drift issue. Only a notice makes an issue rpp's own: any workflow can post as the same bot.
type Notice struct {
	versioned
	// ID is shared by the notices before and after an issue is opened.
	ID        string                 `json:"id"`
	Workspace registry.WorkspaceName `json:"workspace"`
	// Issue is zero for one that is about to be opened.
	Issue int `json:"issue"`
	// Content is the hash of what the issue shows, and Gist that of the part worth a notification. A closing has neither.
	Content change.Digest `json:"content,omitempty"`
	Gist    change.Digest `json:"gist,omitempty"`
	// Body is the hash of the text itself.
	Body change.Digest `json:"body,omitempty"`
}

// SaveNotice records a write that GitHub has accepted, or an issue that it is about to be asked for.
func (r *Repo) SaveNotice(ctx context.Context, notice Notice) error {
	return write(ctx, r.store, fmt.Sprintf("%s%s/%d.%s.json", Issues.Prefix(r.name), notice.Workspace, notice.Issue, notice.ID), notice)
}

// Notices is what rpp has written to a repository's issues.
type Notices struct {
	// Open holds the last notice of each issue that is still open, the oldest issue first. One that does not describe
	// its issue in full, as after a person's edit, has no Content.
	Open map[registry.WorkspaceName][]*Notice
	// Times holds when S3 took each write's last notice, oldest first.
	Times map[registry.WorkspaceName][]time.Time
}

// Notices lists every notice, and reads those of the open issues, which are given with the hashes of their bodies.
func (r *Repo) Notices(ctx context.Context, open map[int]change.Digest) (Notices, error) {
	listed, err := r.store.listByWorkspace(ctx, Issues.Prefix(r.name))
	if err != nil {
		return Notices{}, err
	}
	notices := Notices{Open: map[registry.WorkspaceName][]*Notice{}, Times: map[registry.WorkspaceName][]time.Time{}}
	last := map[int]object{}
	var wanted []object
	for name, objects := range listed {
		for _, item := range withoutSettled(objects) {
			notices.Times[name] = append(notices.Times[name], item.modified)
			if issue, _ := noticeName(item); issue == 0 {
				wanted = append(wanted, item)
			} else if open[issue] != "" {
				last[issue] = item
			}
		}
	}
	all, err := readAll[Notice](ctx, r.store, slices.AppendSeq(wanted, maps.Values(last)))
	if err != nil {
		return Notices{}, err
	}
	byIssue, unsettled := map[int]*Notice{}, map[change.Digest]Notice{}
	for _, notice := range all {
		if notice.Issue == 0 {
			unsettled[notice.Body] = *notice
		} else {
			byIssue[notice.Issue] = notice
		}
	}
	for _, issue := range slices.Sorted(maps.Keys(open)) {
		notice := byIssue[issue]
		if announced, found := unsettled[open[issue]]; notice == nil && found {
			notice = &Notice{Workspace: announced.Workspace, Issue: issue, Gist: announced.Gist}
		}
		if notice == nil {
			continue
		}
		if notice.Body != open[issue] {
			notice.Content = ""
		}
		notices.Open[notice.Workspace] = append(notices.Open[notice.Workspace], notice)
	}
	return notices, nil
}

// withoutSettled drops each notice of an issue to come whose number was then recorded.
func withoutSettled(objects []object) []object {
	numbered := map[string]bool{}
	for _, item := range objects {
		if issue, id := noticeName(item); issue != 0 {
			numbered[id] = true
		}
	}
	return slices.DeleteFunc(objects, func(item object) bool {
		issue, id := noticeName(item)
		return issue == 0 && numbered[id]
	})
}

func noticeName(item object) (issue int, id string) {
	number, id, _ := strings.Cut(path.Base(item.key), ".")
	issue, _ = strconv.Atoi(number) // SaveNotice wrote it.
	return issue, id
}
