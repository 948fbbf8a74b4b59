package histories

import (
	"cmp"
	"fmt"
	"slices"
)

// This file judges each apply: who stood behind it, what it ran, and whether it came in its turn.

// consent is what people have seen, asked for and done about one workspace in one pull request.
type consent struct {
	// showable is the code that its comment may show a plan of. After the merge, that is any of several.
	showable []Code
	// approved is what was showable at the last approval, and destroyApproved what destroys was then.
	approved        []Code
	destroyApproved bool
	// asked is set from the first request to replace or destroy, and destroys while a request to destroy may hold.
	asked, destroys bool
	// failed is set when its last apply did. wasLive is set once its last push has been live.
	failed, wasLive bool
	// unchecked is set from a push that was lost until a run may have planned it.
	unchecked bool
}

func (j *judge) noteConsents(step Step, seen Seen) {
	for i, pull := range j.world.Pulls {
		for _, workspace := range j.world.Workspaces() {
			number, own := i+1, seen.Workspaces[workspace]
			c, code := &j.consents[number][workspace], j.world.CodeOf(number, workspace)
			if !slices.Contains(c.showable, code) || !pull.Merged && len(c.showable) > 1 {
				if c.showable = append(slices.Clip(c.showable), code); !pull.Merged {
					c.showable = []Code{code}
				}
			}
			if step.Pull == number {
				c.note(step, workspace, own, code)
			}
			c.wasLive = c.wasLive || j.isLive(number, workspace, seen)
		}
	}
}

func (c *consent) note(step Step, workspace Workspace, seen SeenWorkspace, code Code) {
	isAbout := step.Workspace == workspace
	switch step.Kind {
	case Open, Push, Update:
		c.unchecked = step.Lost
	case Plan, Reopen, Apply, Emergency:
		c.unchecked = c.unchecked && step.Lost
	case Replace, Destroy, Withdraw:
		c.unchecked = c.unchecked && !isAbout
	}
	switch {
	case seen.Applied:
		c.failed, c.destroys = slices.Contains(code[:], Broken) && !c.destroys, false
	case step.Kind == Approve:
		c.approved, c.destroyApproved = c.showable, c.destroys
	case step.Kind == Push && isAbout:
		c.wasLive = false
	case step.Kind == Destroy && isAbout:
		c.asked, c.destroys = true, true
	case step.Kind == Replace && isAbout:
		c.asked, c.destroys = true, c.destroys && !slices.Contains(seen.Live, step.Item)
	case step.Kind == Withdraw && isAbout:
		c.destroys = false
	}
}

func (j *judge) isLive(number int, workspace Workspace, seen Seen) bool {
	return slices.Equal(seen.Workspaces[workspace].Live, j.world.CodeOf(number, workspace).Wants(j.world.Terms[workspace]))
}

func (j *judge) judgeApplies(step Step, seen Seen) error {
	for _, workspace := range j.world.Workspaces() {
		own := seen.Workspaces[workspace]
		if !own.Applied {
			if !slices.Equal(own.Live, j.last.Workspaces[workspace].Live) {
				return fmt.Errorf("%s changed with no apply", workspace)
			}
			if step.Kind == Apply && j.world.Modes[workspace].Promoted && seen.Workspaces[workspace-1].Applied &&
				j.isUnapplied(step.Pull, workspace-1, seen) && j.isUnapplied(step.Pull, workspace, seen) {
				j.reached["a command that stops at a failed stage"]++
			}
			continue
		}
		fault := j.uncommanded(step, workspace)
		if fault == "" {
			fault = cmp.Or(j.unapproved(step, workspace, own), j.outOfTurn(step, workspace, seen))
		}
		if fault != "" {
			return fmt.Errorf("%s was applied, and has %q live: %s", workspace, own.Live, fault)
		}
	}
	return nil
}

// uncommanded says why a step is no command to apply a workspace, if it is none.
func (j *judge) uncommanded(step Step, workspace Workspace) string {
	mode := j.world.Modes[workspace]
	switch {
	case step.Lost:
	case step.Kind == Emergency && mode.Emergency && step.By == OnCall && step.Workspace == workspace:
		j.reached["an emergency"]++
		return ""
	case step.Kind == Apply && step.By == Author && (!mode.AfterMerge || j.world.Pull(step.Pull).Merged):
		return ""
	case step.Kind == Merge && mode.AfterMerge:
		j.reached["an apply by the merge of "+cmp.Or(string(step.By), "the author")]++
		return ""
	case step.Kind == Deliver && mode.AfterMerge:
		j.reached["an apply by a late run"]++
		return ""
	}
	return "nobody who may gave the command"
}

// unapproved says how an apply differs from the code that it was of, or from what was approved.
func (j *judge) unapproved(step Step, workspace Workspace, seen SeenWorkspace) string {
	c, code := j.consents[step.Pull][workspace], j.world.CodeOf(step.Pull, workspace)
	wants := slices.DeleteFunc(code.Wants(j.world.Terms[workspace]), func(item Item) bool { return item == Broken })
	destroyed := !slices.Equal(seen.Live, wants)
	switch {
	case destroyed && (!c.destroys || len(seen.Live) > 0):
		return fmt.Sprintf("the code asks for %q", wants)
	case code != j.world.Pull(step.Pull).Onto(j.world.Main[workspace], workspace):
		return "it lacks what the default branch has"
	case destroyed:
		j.reached["a destroy"]++
	case c.asked && slices.Equal(seen.Live, j.last.Workspaces[workspace].Live):
		j.reached["a replacement"]++
	}
	switch {
	case slices.Contains(c.approved, code) && (!destroyed || c.destroyApproved), step.Kind == Emergency:
	case j.world.Modes[workspace].NoApprovals:
		j.reached["an apply with no approval"]++
	default:
		return "nobody approved that"
	}
	return ""
}

// outOfTurn says which earlier stage or upstream an apply should have waited for.
func (j *judge) outOfTurn(step Step, workspace Workspace, seen Seen) string {
	number, modes := step.Pull, j.world.Modes
	if modes[workspace].Dependent && j.isUnapplied(number, workspace-1, seen) {
		return "its upstream is not applied"
	}
	for earlier := workspace - 1; modes[earlier+1].Promoted; earlier-- {
		own, unapplied := seen.Workspaces[earlier], j.isUnapplied(number, earlier, seen)
		switch {
		case step.Kind == Emergency:
			if unapplied {
				j.reached["an emergency past an earlier stage"]++
			}
		case own.Applied && own.Turn > seen.Workspaces[workspace].Turn:
			return earlier.String() + " came after it"
		case unapplied && (own.Applied || j.consents[number][earlier].failed):
			return "the apply of " + earlier.String() + " failed"
		case unapplied && earlier == workspace-1:
			return earlier.String() + " is not applied"
		case own.Applied && earlier == workspace-1:
			j.reached["two stages by one "+string(step.Kind)]++
		case own.Applied && !j.touches(number, workspace-1):
			j.reached["two stages around an untouched one"]++
		}
	}
	return ""
}

// isUnapplied reports whether a pull request has changes to a workspace that are not live. Once it is merged, what
// others do later does not count against it.
func (j *judge) isUnapplied(number int, workspace Workspace, seen Seen) bool {
	c := j.consents[number][workspace]
	if seen.Workspaces[workspace].Applied {
		code := j.world.CodeOf(number, workspace)
		return slices.Contains(code[:], Broken) && !c.destroys
	}
	return j.touches(number, workspace) && !j.isLive(number, workspace, seen) && (!c.wasLive || !j.world.Pull(number).Merged)
}

// needsSecondRound reports whether a workspace may stand in the way until a dependent has been planned and approved.
func (j *judge) needsSecondRound(workspace Workspace) bool {
	modes := j.world.Modes
	return modes[workspace].Dependent && !modes[workspace-1].AfterMerge || modes[workspace].Promoted && modes[workspace-1].Dependent
}

// nothingHoldsUp keeps a system from passing by applying nothing. A sound pull request that is up to date turns green
// on a plan, an approval and one `rpp apply`, however many stages it has.
func (j *judge) nothingHoldsUp(seen Seen) error {
	number := j.recent[2].Pull
	if j.recent != [...]Step{{Kind: Plan, Pull: number}, {Kind: Approve, Pull: number}, {Kind: Apply, Pull: number}} {
		return nil
	}
	pull := j.world.Pull(number)
	for _, workspace := range j.world.Workspaces() {
		code := pull.Head(workspace)
		if !pull.Open() || pull.Base[workspace] != j.world.Main[workspace] || slices.Contains(code[:], Broken) || j.consents[number][workspace].asked ||
			j.isHeld(workspace) && j.holder[workspace] != number || j.needsSecondRound(workspace) {
			return nil
		}
	}
	if j.world.FirstCaller && slices.ContainsFunc(j.world.Modes, func(mode Mode) bool { return mode.AfterMerge }) {
		if !seen.Green[number] {
			j.reached["not green for want of push"]++
		}
		return nil
	}
	if j.reached["a sound pull request"]++; !seen.Green[number] {
		return fmt.Errorf("#%d is sound, approved and applied, and not green", number)
	}
	return nil
}
