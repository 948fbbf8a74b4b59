package records

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/registry"
)

// Routing is what a route job set in motion. From it, report knows which jobs owe a result.
type Routing struct {
	versioned
	PullRequest int         `json:"pull_request"`
	Run         Run         `json:"run"`
	Head        gate.Commit `json:"head"`
	// Merged is set when the pull request was merged, so that Head is a commit of the default branch.
	Merged bool `json:"merged,omitempty"`
	// Verb and By are the command's, if there was one.
	Verb    gate.Verb                `json:"verb,omitempty"`
	By      registry.Login           `json:"by,omitempty"`
	Plans   []registry.WorkspaceName `json:"plans,omitempty"`
	Applies []registry.WorkspaceName `json:"applies,omitempty"`
	// Answered holds what route could answer by itself.
	Answered []Attempt `json:"settled,omitempty"`
	// Request is a command that asks for the plans of Named by their names, and that route accepted for them.
	Request *gate.Request            `json:"request,omitempty"`
	Named   []registry.WorkspaceName `json:"named,omitempty"`
	// Amends is set when it replaces its run's first routing: a plan job has refused what route could not judge.
	Amends bool `json:"amends,omitempty"`
	// Emergency is set once the owners have been told of one.
	Emergency Emergency `json:"emergency,omitzero"`
}

// Emergency is what the owners were told of an `rpp emergency`.
type Emergency struct {
	// Commanded is when the comment was written.
	Commanded time.Time `json:"commanded"`
	// Issue is zero when they were told on the pull request.
	Issue int                                      `json:"issue,omitempty"`
	Plans map[registry.WorkspaceName]change.Digest `json:"plans"`
}

// A routing is labelled with its head, and with whether it matters once that head is past.
const (
	lasting = "lasting"
	passing = "passing"
)

// SaveRouting records what a run will do.
func (r *Repo) SaveRouting(ctx context.Context, routing Routing) error {
	life := passing
	if routing.Request != nil || routing.Amends || routing.Merged || routing.Emergency.Plans != nil {
		life = lasting
	}
	return write(ctx, r.store, Runs.pullPrefix(r.name, routing.PullRequest)+labelled(routing.Run.NewID(), string(routing.Head), life), routing)
}

// Routings lists what a pull request's runs set in motion, in the order of the runs. It has every routing of one head
// and of one run, every request and emergency, and all since the merge. It may leave out the others.
func (r *Repo) Routings(ctx context.Context, pullRequest int, head gate.Commit, run Run) ([]*Routing, error) {
	objects, err := r.store.list(ctx, Runs.pullPrefix(r.name, pullRequest))
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(item object) bool {
		labels := labelsOf(item.key, 2)
		return labels != nil && labels[1] == passing && labels[0] != string(head) && !strings.HasPrefix(path.Base(item.key), run.idPrefix())
	})
	routings, err := readAll[Routing](ctx, r.store, objects)
	if err != nil {
		return nil, err
	}
	amended := map[Run]bool{}
	for _, routing := range routings {
		amended[routing.Run] = amended[routing.Run] || routing.Amends
	}
	return slices.DeleteFunc(routings, func(routing *Routing) bool { return amended[routing.Run] && !routing.Amends }), nil
}
