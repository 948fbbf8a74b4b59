// Package grants says, in words, what a change to the registry grants and takes away.
package grants

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/registry"
)

// Kind says which way a change goes.
type Kind string

// The kinds, the most important first.
const (
	// Grants gives someone or some code more than it had, or lifts a safeguard.
	Grants    Kind = "grants"
	TakesAway Kind = "takes_away"
	// Changes is neither, or rpp cannot say.
	Changes Kind = "changes"
)

// Kinds has them in order.
var Kinds = []Kind{Grants, TakesAway, Changes}

// Topic is what a change is about.
type Topic string

// The topics.
const (
	Pipeline   Topic = "pipeline"
	Owners     Topic = "owners"
	Approvals  Topic = "approvals"
	Roles      Topic = "roles"
	States     Topic = "states"
	Secrets    Topic = "secrets"
	Allow      Topic = "allow"
	Checks     Topic = "checks"
	Workspaces Topic = "workspaces"
	Settings   Topic = "settings"
)

var topics = []Topic{Pipeline, Owners, Approvals, Roles, States, Secrets, Allow, Checks, Workspaces, Settings}

// Change is one sentence, with every workspace and pattern of which it is true.
type Change struct {
	Kind       Kind                     `json:"kind"`
	Topic      Topic                    `json:"topic"`
	Text       string                   `json:"text"`
	Workspaces []registry.WorkspaceName `json:"workspaces"`
}

type sentence struct {
	kind  Kind
	topic Topic
	text  string
}

// Between lists the changes by kind and topic, and then those that reach the most workspaces first. It is never nil.
func Between(old, now *registry.Registry) []Change {
	reached := map[sentence][]registry.WorkspaceName{}
	for _, s := range installation(old, now) {
		reached[s] = []registry.WorkspaceName{}
	}
	names := map[registry.WorkspaceName]bool{}
	for _, workspace := range slices.Concat(old.Declared(), now.Declared()) {
		names[workspace.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		before, after := side{old, cmp.Or(old.Patterns[name], old.Workspace(name))}, side{now, cmp.Or(now.Patterns[name], now.Workspace(name))}
		for _, s := range slices.Concat(acrossPatterns(before, after), unignored(old, after)) {
			reached[s] = append(reached[s], name)
		}
	}
	changes := []Change{}
	for s, workspaces := range reached {
		changes = append(changes, Change{s.kind, s.topic, s.text, slices.Compact(workspaces)})
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind), slices.Index(topics, a.Topic)-slices.Index(topics, b.Topic),
			len(b.Workspaces)-len(a.Workspaces), cmp.Compare(a.Text, b.Text))
	})
	return changes
}

// side is a workspace in one of the two registries. It is nil where there is none of that name.
type side struct {
	reg *registry.Registry
	*registry.Workspace
}

func compare(old, now side) (said []sentence) {
	switch {
	case old.Workspace == nil:
		said = append(said, sentence{Grants, Workspaces, "is new, and " + now.approvals()})
	case now.Workspace == nil:
		// Its owners and roles go with it, and the rest would say nothing more.
		return []sentence{{TakesAway, Workspaces, "is removed: rpp no longer plans or applies it, and its resources stay"}}
	default:
		said = slices.Concat(approvals(old, now), settings(old.Workspace, now.Workspace))
	}
	had, has := old.holdings(), now.holdings()
	for h := range has {
		if !had[h] && (old.Workspace != nil || !h.safeguard) {
			said = append(said, h.gained())
		}
	}
	for h := range had {
		if !has[h] {
			said = append(said, h.lost())
		}
	}
	return said
}

func (s side) approvals() string {
	switch {
	case s.NoApprovals:
		return "needs no approval"
	case s.Approvals == 1:
		return "needs 1 approval"
	}
	return fmt.Sprintf("needs %d approvals", s.Approvals)
}

func approvals(old, now side) []sentence {
	count := func(s side) int {
		if s.NoApprovals {
			return 0
		}
		return s.Approvals
	}
	text := fmt.Sprintf("%s, where it needed %d", now.approvals(), count(old))
	switch {
	case count(now) < count(old):
		return []sentence{{Grants, Approvals, text}}
	case count(now) > count(old):
		return []sentence{{TakesAway, Approvals, text}}
	}
	return nil
}
