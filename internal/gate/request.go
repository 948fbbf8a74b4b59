package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

// Request is an `rpp replace` or an `rpp destroy`, or the `rpp plan WORKSPACE` that ends one.
type Request struct {
	Verb      Verb             `json:"verb"`
	By        registry.Login   `json:"by"`
	Comment   int64            `json:"comment"`
	Addresses []change.Address `json:"addresses,omitempty"`
}

// IsRequest reports whether the verb asks for a plan that the code alone would not give.
func (v Verb) IsRequest() bool { return v == VerbReplace || v == VerbDestroy }

// Request is the command, as the records keep it.
func (c Command) Request() *Request {
	return &Request{Verb: c.Verb, By: c.By, Comment: c.Comment, Addresses: c.Addresses}
}

// ID is its comment's, or zero for no request.
func (r *Request) ID() int64 {
	if r == nil {
		return 0
	}
	return r.Comment
}

// Destroys reports whether there is a request, and it is an `rpp destroy`.
func (r *Request) Destroys() bool { return r != nil && r.Verb == VerbDestroy }

// OpenRequest gives the newest of a workspace's requests that were not refused, unless it has been applied or is an
// `rpp plan`. Comments give the order, so an old run that is started again changes nothing.
func OpenRequest(accepted, applied []*Request) *Request {
	if len(accepted) == 0 {
		return nil
	}
	newest := slices.MaxFunc(accepted, func(a, b *Request) int { return cmp.Compare(a.Comment, b.Comment) })
	if !newest.Verb.IsRequest() || slices.ContainsFunc(applied, func(done *Request) bool { return done.ID() == newest.Comment }) {
		return nil
	}
	return newest
}

// Lapsed says why an open request no longer holds, given the good commands with its verb that GitHub has now. It gives
// nothing while it does. An earlier request does not come back in its place.
func (r *Request) Lapsed(workspace registry.WorkspaceName, commands []Command, owners Team) string {
	stands := slices.ContainsFunc(commands, func(c Command) bool {
		return c.Comment == r.Comment && c.Mentions(workspace) && slices.Equal(c.Addresses, r.Addresses)
	})
	switch {
	case !stands:
		return fmt.Sprintf("The `rpp %s` of `%s` no longer holds, since its comment was edited or deleted.", r.Verb, r.By)
	case !owners.Has(r.By):
		return fmt.Sprintf("The `rpp %s` of `%s` no longer holds, since they are not in team `%s`.", r.Verb, r.By, owners.Name)
	}
	return ""
}

// otherRequest refuses a plan that was not made for the request that holds now.
func (f ApplyFacts) otherRequest() Refusals {
	switch {
	case f.Plan == nil || f.Plan.Spent || f.Plan.Request.ID() == f.Request.ID():
		return nil
	case f.Request != nil:
		return Refuse(PlanStale, fmt.Sprintf("This plan is not the one that `%s` asked for with `rpp %s`.", f.Request.By, f.Request.Verb),
			"Wait for that plan, or comment `rpp plan`.")
	}
	return Refuse(PlanStale, fmt.Sprintf("This plan is for an `rpp %s` that no longer holds: it was ended, edited or deleted, or its author is no owner.", f.Plan.Request.Verb),
		"Ask again in a new comment, or comment `rpp plan` for an ordinary plan.")
}

// Instances maps each managed instance in a state to the state's own spelling of it.
type Instances map[change.Address]change.Address

// Find gives the state's spelling of the addresses that it holds, and the others.
func (i Instances) Find(asked []change.Address) (found, missing []change.Address) {
	for _, address := range asked {
		if spelt, held := i[address]; held {
			found = append(found, spelt)
		} else {
			missing = append(missing, address)
		}
	}
	return found, missing
}

// Unknown refuses addresses that the state does not hold, each with the likeliest way forward.
func (i Instances) Unknown(missing []change.Address) (refusals Refusals) {
	for _, address := range missing[:min(len(missing), maxListed)] {
		var within, alike []change.Address
		for held := range i {
			if address.Contains(held) {
				within = append(within, held)
			} else if strings.EqualFold(string(held), string(address)) || strings.HasSuffix(string(held), "."+string(address)) ||
				held.Resource() == address.Resource() {
				alike = append(alike, held)
			}
		}
		slices.Sort(within)
		slices.Sort(alike)
		reason, next := "The state has no `%s`.", "Ask again, with the address as a plan shows it. A resource that is new or has moved must be applied first."
		switch {
		case address.IsData():
			reason, next = "`%s` is a data source, which every plan reads again.", "Name the resource that uses it, or comment `rpp plan`."
		case len(within) > 0:
			reason, next = "`%s` is not a single instance.", fmt.Sprintf("Name each one to replace. The state has %s.", listed(within, "and"))
		case len(alike) > 0:
			next = fmt.Sprintf("Ask again, if you meant %s.", listed(alike, "or"))
		}
		refusals = append(refusals, Refuse(UnknownResource, fmt.Sprintf(reason, address), next)...)
	}
	return refusals
}
