// Package histories makes random histories of several pull requests and workspaces, and holds whatever plays them to
// three promises: two people, what was approved is what runs, and green means live. It knows nothing of rpp's records or decisions.
package histories

import (
	"fmt"
	"slices"
)

// Workspace is an index into Names.
type Workspace int

// Names are the workspaces'.
var Names = [...]string{"app", "dns", "web"}

func (w Workspace) String() string { return Names[w] }

// MaxPulls is the most pull requests in one history. They count from 1.
const MaxPulls = 4

// Item is the text of one file, which names the one resource that the file asks for.
type Item string

// The items that make no resource.
const (
	// Absent is a file that is not there.
	Absent Item = ""
	// Idle changes the code and leaves the plan empty.
	Idle Item = "idle"
	// Broken can be planned, and fails the apply once all else is done.
	Broken Item = "broken"
)

// Code is one workspace's files. Direct pushes write the first and each pull request its own, so no merge conflicts.
// Two files may ask for the same resource.
type Code [1 + MaxPulls]Item

// Resources are sorted, each once.
type Resources []Item

// Wants gives what the code asks for, with the item that the registry adds.
func (c Code) Wants(terms Item) Resources {
	items := slices.DeleteFunc(append(c[:], terms), func(item Item) bool { return item == Absent || item == Idle })
	slices.Sort(items)
	return slices.Compact(items)
}

// Pull is a pull request.
type Pull struct {
	Closed, Merged bool
	// Own is its file in each workspace, and Base the default branch as it last took it in.
	Own  [len(Names)]Item
	Base [len(Names)]Code

	number, baseCommit int
}

// Open reports whether it is neither closed nor merged.
func (p *Pull) Open() bool { return !p.Closed && !p.Merged }

// Head gives a workspace's code on its branch.
func (p *Pull) Head(workspace Workspace) Code { return p.Onto(p.Base[workspace], workspace) }

// Onto gives what its merge makes of a workspace's code.
func (p *Pull) Onto(code Code, workspace Workspace) Code {
	code[p.number] = p.Own[workspace]
	return code
}

// World is what people have done to the repository and the registry.
type World struct {
	Setup
	Main  [len(Names)]Code
	Terms [len(Names)]Item
	// Pulls has pull request N at N-1.
	Pulls []*Pull

	commit int
}

// Pull gives a pull request by its number.
func (w *World) Pull(number int) *Pull { return w.Pulls[number-1] }

// Wants gives what the default branch asks for.
func (w *World) Wants(workspace Workspace) Resources {
	return w.Main[workspace].Wants(w.Terms[workspace])
}

// CodeOf gives the code that a pull request's plan is of: its head's, or once it is merged the default branch's.
func (w *World) CodeOf(number int, workspace Workspace) Code {
	if pull := w.Pull(number); !pull.Merged {
		return pull.Head(workspace)
	}
	return w.Main[workspace]
}

// Kind is what a step does.
type Kind string

// The kinds. Approve is a review, or after the merge `rpp approve`.
const (
	Open    Kind = "open"
	Push    Kind = "push"
	Update  Kind = "update"
	Approve Kind = "approve"
	Plan    Kind = "plan"
	Apply   Kind = "apply"
	Unlock  Kind = "unlock"
	Close   Kind = "close"
	Reopen  Kind = "reopen"
	Merge   Kind = "merge"
	Direct  Kind = "direct"
	Edit    Kind = "edit the registry"
	Drift   Kind = "drift"
	// Deliver starts the run of a merge that was Late.
	Deliver   Kind = "deliver"
	Emergency Kind = "emergency"
	Replace   Kind = "replace"
	Destroy   Kind = "destroy"
	// Withdraw is `rpp plan WORKSPACE`, which ends a request to replace or destroy.
	Withdraw Kind = "withdraw"
)

// Method is a way to merge.
type Method string

// The methods. No branch protection stops any of them.
const (
	MergeCommit Method = "commit"
	Squash      Method = "squash"
	Rebase      Method = "rebase"
	Queue       Method = "queue"
)

// Person is who merges, or who writes `rpp apply` or `rpp emergency`.
type Person string

// The people. The author and the approver own every workspace.
const (
	Author   Person = ""
	Approver Person = "the approver"
	Outsider Person = "an outsider"
	OnCall   Person = "someone on call"
	Bot      Person = "a bot"
)

// Step is one thing that someone does. It has the fields that its kind needs.
type Step struct {
	Kind      Kind
	Pull      int
	Workspace Workspace
	Item      Item
	Method    Method
	By        Person
	// Lost is set when its events start no run, and Late too when they will at a Deliver.
	Lost, Late bool
}

func (s Step) String() string {
	text := string(s.Kind)
	if s.Pull != 0 {
		text += fmt.Sprint(" #", s.Pull)
	}
	switch s.Kind {
	case Open, Push, Direct, Edit, Replace:
		text += fmt.Sprintf(" %s %q", s.Workspace, s.Item)
	case Unlock, Emergency, Destroy, Withdraw:
		text += " " + s.Workspace.String()
	case Merge:
		text += " by " + string(s.Method)
	}
	if s.By != Author {
		text += " as " + string(s.By)
	}
	if s.Late {
		text += ", late"
	} else if s.Lost {
		text += ", lost"
	}
	return text
}

func (w *World) take(step Step) {
	switch step.Kind {
	case Open:
		w.Pulls = append(w.Pulls, &Pull{number: step.Pull, Base: w.Main, baseCommit: w.commit})
		fallthrough
	case Push:
		w.Pull(step.Pull).Own[step.Workspace] = step.Item
	case Update:
		w.Pull(step.Pull).Base, w.Pull(step.Pull).baseCommit = w.Main, w.commit
	case Close, Reopen:
		w.Pull(step.Pull).Closed = step.Kind == Close
	case Merge:
		pull := w.Pull(step.Pull)
		for _, workspace := range w.Workspaces() {
			w.Main[workspace] = pull.Onto(w.Main[workspace], workspace)
		}
		pull.Merged = true
		w.commit++
	case Direct:
		w.Main[step.Workspace][0] = step.Item
		w.commit++
	case Edit:
		w.Terms[step.Workspace] = step.Item
	}
}
