package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/registry"
)

var appOwners = Team{Name: "app", Members: []registry.Login{"dev", "lead"}}

func TestTheNewestRequestHoldsUntilItIsAppliedOrEnded(t *testing.T) {
	replace, destroy := &Request{Verb: VerbReplace, Comment: 1}, &Request{Verb: VerbDestroy, Comment: 2}
	plan := &Request{Verb: VerbPlan, Comment: 3}
	for name, c := range map[string]struct {
		accepted, applied []*Request
		want              *Request
	}{
		"none":                     {},
		"an old run is run again":  {accepted: []*Request{destroy, replace}, want: destroy},
		"ended":                    {accepted: []*Request{destroy, plan, destroy}},
		"applied":                  {accepted: []*Request{replace, destroy}, applied: []*Request{destroy}},
		"other plans were applied": {accepted: []*Request{replace, destroy}, applied: []*Request{nil, replace}, want: destroy},
	} {
		if got := OpenRequest(c.accepted, c.applied); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestARequestLapsesWithItsCommentOrItsOwner(t *testing.T) {
	command := Command{Verb: VerbDestroy, By: "lead", Comment: 4, Names: []string{"app"}}
	request := command.Request()
	if why := request.Lapsed("app", []Command{command}, appOwners); why != "" {
		t.Error(why)
	}
	if why := request.Lapsed("app", nil, appOwners); !strings.Contains(why, "edited or deleted") {
		t.Errorf("with no comment: %q", why)
	}
	if why := request.Lapsed("app", []Command{command}, Team{Name: "app"}); !strings.Contains(why, "not in team") {
		t.Errorf("with no owner: %q", why)
	}
}

func TestOnlyAnOwnerAsksToReplaceOrDestroy(t *testing.T) {
	for _, verb := range []Verb{VerbPlan, VerbReplace, VerbDestroy} {
		for _, by := range []registry.Login{"lead", "writer", "on-call"} {
			decision := Plan(PlanFacts{
				Workspace: &registry.Workspace{Name: "app", PlanBy: registry.PlanByWriters}, PullRequest: PullRequest{Open: true},
				Owners: appOwners, EmergencyTeam: Team{Name: "sre", Members: []registry.Login{"on-call"}},
				Command: &Command{Verb: verb, By: by}, CommenterWrites: by == "writer",
			})
			if refused := slices.Contains(decision.Refusals.Codes(), NotOwner); refused != (verb != VerbPlan && by != "lead") {
				t.Errorf("%s by %s: got %v", verb, by, decision.Refusals)
			}
		}
	}
}

func TestWhoeverAskedNeedsASecondPerson(t *testing.T) {
	for _, c := range []struct {
		command   Command
		approvers []registry.Login
		refused   bool
	}{
		{Command{Verb: VerbApply, By: "lead"}, []registry.Login{"lead"}, true},
		{Command{Verb: VerbMerge, By: "lead"}, []registry.Login{"lead"}, true},
		{Command{Verb: VerbMerge}, []registry.Login{"lead"}, true},
		{Command{Verb: VerbApply, By: "dev"}, []registry.Login{"lead"}, false},
		{Command{Verb: VerbApply, By: "dev"}, []registry.Login{"dev"}, false},
		{Command{Verb: VerbApply, By: "lead"}, []registry.Login{"dev", "lead"}, false},
	} {
		facts := ApplyFacts{Owners: appOwners, Command: c.command, Plan: &StoredPlan{Request: &Request{Verb: VerbDestroy, By: "lead"}}}
		if got := facts.secondPerson(c.approvers, []registry.Login{"author"}); (got != nil) != c.refused {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAPlanMustBeOfTheRequestThatHolds(t *testing.T) {
	requests := []*Request{nil, {Verb: VerbReplace, Comment: 1}, {Verb: VerbReplace, Comment: 2}}
	for _, madeFor := range requests {
		for _, holds := range requests {
			if got := (ApplyFacts{Plan: &StoredPlan{Request: madeFor}, Request: holds}).otherRequest(); (got == nil) != (madeFor == holds) {
				t.Errorf("made for %+v, while %+v holds: got %v", madeFor, holds, got)
			}
		}
	}
}

func TestAnUnknownResourceGetsAWayForward(t *testing.T) {
	state := Instances{`module.m["k"].a_b.c[0]`: "", "a_b.Web": ""}
	for address, want := range map[change.Address]string{
		"a_b.web":                  "meant `a_b.Web`",
		"a_b.Web[0]":               "meant `a_b.Web`",
		"a_b.c[0]":                 "meant `module.m",
		"module.m":                 "Name each one",
		`module.m["k"].a_b.c`:      "Name each one",
		`module.m["k"].data.a_b.c`: "data source",
		"a_b.We":                   "must be applied first",
	} {
		_, missing := state.Find([]change.Address{address, "a_b.Web"})
		if got := state.Unknown(missing); len(got) != 1 || got[0].Code != UnknownResource || !strings.Contains(got.Error(), want) {
			t.Errorf("%s: got %v, want %q", address, got, want)
		}
	}
}
