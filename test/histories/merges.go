package histories

import (
	"fmt"
	"slices"
)

// This file judges green where a merge has work left to do.

// notLeftToMerge says why green is false for a workspace whose change is not live, unless the merge is to apply it.
func (j *judge) notLeftToMerge(number int, workspace Workspace) string {
	mode, pull, c := j.world.Modes[workspace], j.world.Pull(number), j.consents[number][workspace]
	switch code := pull.Head(workspace); {
	case !mode.AfterMerge:
		return "no merge applies it"
	case j.world.FirstCaller:
		return "the merge starts no run"
	case c.unchecked:
		return "no run has checked its code"
	case j.waitsForMerge(number, workspace):
		j.reached["green with a dependent that waits"]++
	case code != pull.Onto(j.world.Main[workspace], workspace):
		return "its plan lacks what the default branch has"
	case !mode.NoApprovals && !slices.Contains(c.approved, code):
		return "nobody approved its plan"
	case j.isHeld(workspace) && j.holder[workspace] != number:
		return "another pull request has the lock"
	}
	return ""
}

// waitsForMerge is the one exception to green means live: a workspace that depends on one that the merge will apply.
func (j *judge) waitsForMerge(number int, workspace Workspace) bool {
	if !j.world.Modes[workspace].Dependent {
		return false
	}
	upstream := workspace - 1
	c := j.consents[number][upstream]
	return j.world.Modes[upstream].AfterMerge && (c.asked || j.touches(number, upstream) && (!j.isLive(number, upstream, j.last) || j.waitsForMerge(number, upstream)))
}

// judgeMerge holds the run of a merge on green to what green promised.
func (j *judge) judgeMerge(step Step, seen Seen) error {
	onGreen := step.Kind == Merge && (seen.QueueGreen || step.Method != Queue && j.last.Green[step.Pull] && !j.excused[step.Pull])
	if step.Kind == Merge {
		for i := range j.world.Pulls {
			j.owed[i+1] = j.owed[i+1] && !j.overlap(i+1, step.Pull)
		}
		j.owed[step.Pull] = onGreen && step.Late && !slices.ContainsFunc(j.recent[2:], func(s Step) bool { return s.Late && j.overlap(s.Pull, step.Pull) })
	}
	switch {
	case onGreen:
		j.reached["a merge on green by "+string(step.Method)]++
		if err := j.mergeLeavesLive(step.Pull, seen); err != nil || step.Lost {
			return err
		}
	case step.Kind == Deliver && j.owed[step.Pull]:
		j.reached["a late run of a merge on green"]++
	default:
		if step.Kind == Merge && !step.Lost && !j.last.Green[step.Pull] {
			j.reached["a merge past the statuses"]++
		}
		return nil
	}
	return j.mergeHasApplied(step.Pull, seen)
}

// overlap reports whether the merge of one pull request may keep that of another from being applied.
func (j *judge) overlap(a, b int) bool {
	return slices.ContainsFunc(j.world.Workspaces(), func(workspace Workspace) bool {
		matters := j.world.Modes[workspace].AfterMerge || int(workspace)+1 < len(j.world.Modes) && j.world.Modes[workspace+1].Dependent
		return matters && (j.touches(a, workspace) || j.consents[a][workspace].asked) && (j.touches(b, workspace) || j.consents[b][workspace].asked)
	})
}

// mergeHasApplied allows a workspace to differ after the run only if its apply failed or an earlier stage's did, or
// if it waited for an upstream.
func (j *judge) mergeHasApplied(number int, seen Seen) error {
	var stopped bool
	for _, workspace := range j.world.Workspaces() {
		own, code := seen.Workspaces[workspace], j.world.Main[workspace]
		stopped = stopped && j.world.Modes[workspace].Promoted
		switch {
		case !j.world.Modes[workspace].AfterMerge, !own.Applied && !j.touches(number, workspace), j.matches(workspace, own):
		case own.Applied && slices.Contains(code[:], Broken):
			stopped = true
		case stopped:
			j.reached["a merge that stops at a failed stage"]++
		case !j.waitsForMerge(number, workspace):
			return fmt.Errorf("#%d was merged on green, and its run leaves %s with %q live and %q on the default branch", number, workspace, own.Live, j.world.Wants(workspace))
		}
	}
	return nil
}
