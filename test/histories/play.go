package histories

import (
	"fmt"
	"slices"
	"strings"
)

// System is rpp, or a model of it. It takes a step, after which the world is as given, and says what can then be seen.
type System func(Step, *World) Seen

// Seen is what anyone can see after a step.
type Seen struct {
	// Green is set at each pull request's number while its head's `rpp/apply` is a success.
	Green [1 + MaxPulls]bool
	// QueueGreen is the same for the merge queue's commit of this step.
	QueueGreen bool
	Workspaces [len(Names)]SeenWorkspace
}

// SeenWorkspace is the part about one workspace.
type SeenWorkspace struct {
	// Live is what its state holds.
	Live Resources
	// State is the word of `rpp status`.
	State string
	// Applied is set when this step ran an apply of it, and Commented when it added a comment that names it to the
	// step's pull request.
	Applied, Commented bool
	// Turn is the place of that apply among the step's.
	Turn int
	// HasIssue is set while its drift issue is open.
	HasIssue bool
}

// Coverage counts what histories have reached, so that a test can tell that it has tested something.
type Coverage map[string]int

// Play takes a system through a history, and gives the first breach of a promise.
func Play(history History, system System, reached Coverage) error {
	j, steps := &judge{reached: reached, world: World{Setup: history.Setup}}, history.Steps
	for i, step := range steps {
		before := j.world.Main
		j.world.take(step)
		if err := j.judge(step, before, system(step, &j.world)); err != nil {
			var story strings.Builder
			for _, step := range steps[:i+1] {
				fmt.Fprint(&story, "\n\t", step)
			}
			return fmt.Errorf("%w, with %+v, after:%s", err, history.Setup, &story)
		}
	}
	return nil
}

type judge struct {
	world   World
	reached Coverage
	last    Seen
	// applier is the pull request that last ran an apply, and holder the same until an unlock.
	applier, holder [len(Names)]int
	failed          [len(Names)]bool
	// unheard is set from a lost event or a registry edit until the next drift run, and excused for each pull request
	// that was green by then.
	unheard bool
	excused [1 + MaxPulls]bool
	// seemsClosed is set for a pull request whose reopening was lost. A drift run leaves alone what it holds.
	seemsClosed [1 + MaxPulls]bool
	consents    [1 + MaxPulls][len(Names)]consent
	// owed is set for a late merge on green, until another merge overlaps it.
	owed [1 + MaxPulls]bool
	// recent are the last three steps, oldest first.
	recent [3]Step
}

func (j *judge) judge(step Step, before [len(Names)]Code, seen Seen) error {
	if err := j.judgeApplies(step, seen); err != nil {
		return err
	}
	if err := j.judgeMerge(step, seen); err != nil {
		return err
	}
	j.note(step, seen)
	if err := j.nothingHoldsUp(seen); err != nil {
		return err
	}
	// Anyone may merge what is green, so it need not happen to be a fault.
	for i, pull := range j.world.Pulls {
		if number := i + 1; pull.Open() && seen.Green[number] && !j.excused[number] {
			if err := j.mergeLeavesLive(number, seen); err != nil {
				return err
			}
		}
	}
	for _, workspace := range j.world.Workspaces() {
		own := seen.Workspaces[workspace]
		j.reached[own.State]++
		if fault := j.falseState(step, workspace, own); fault != "" {
			return fmt.Errorf("%s shows as %s, with %q live and %q on the default branch: %s", workspace, own.State, own.Live, j.world.Wants(workspace), fault)
		}
		if !j.matches(workspace, own) && !j.isReported(step, workspace, before[workspace], own) {
			return fmt.Errorf("nobody is told that %s has %q live and %q on the default branch", workspace, own.Live, j.world.Wants(workspace))
		}
	}
	j.last = seen
	return nil
}

func (j *judge) note(step Step, seen Seen) {
	j.recent = [...]Step{j.recent[1], j.recent[2], step}
	j.noteConsents(step, seen)
	disturbs := step.Lost || step.Kind == Edit
	j.unheard = disturbs || j.unheard && step.Kind != Drift
	for i, pull := range j.world.Pulls {
		number := i + 1
		// No run looks at a closed one, so its success lasts until it is reopened.
		j.excused[number] = seen.Green[number] && (disturbs || j.excused[number] && (step.Kind != Drift || !pull.Open()))
		if pull.Open() && j.last.Green[number] && !seen.Green[number] && step.Pull != number {
			j.reached["green taken back by "+string(step.Kind)]++
		}
	}
	if step.Kind == Reopen {
		j.seemsClosed[step.Pull] = step.Lost
	}
	if step.Kind == Unlock && !step.Lost {
		j.holder[step.Workspace] = 0
	}
	for _, workspace := range j.world.Workspaces() {
		if !seen.Workspaces[workspace].Applied {
			continue
		}
		if j.world.Pull(step.Pull).Merged {
			j.reached["an apply after the merge"]++
		}
		j.applier[workspace], j.holder[workspace], j.failed[workspace] = step.Pull, step.Pull, j.consents[step.Pull][workspace].failed
	}
}

// mergeLeavesLive checks each workspace that a pull request changes, or was the last to apply.
func (j *judge) mergeLeavesLive(number int, seen Seen) error {
	pull := j.world.Pull(number)
	for _, workspace := range j.world.Workspaces() {
		live, merged := seen.Workspaces[workspace].Live, pull.Onto(j.world.Main[workspace], workspace).Wants(j.world.Terms[workspace])
		if !j.touches(number, workspace) || slices.Equal(live, merged) {
			continue
		}
		if fault := j.notLeftToMerge(number, workspace); fault != "" {
			return fmt.Errorf("#%d is green, and its merge leaves %s with %q live and %q on the default branch: %s", number, workspace, live, merged, fault)
		}
	}
	return nil
}

func (j *judge) touches(number int, workspace Workspace) bool {
	return j.world.Pull(number).Own[workspace] != Absent || j.applier[workspace] == number
}

func (j *judge) matches(workspace Workspace, seen SeenWorkspace) bool {
	return slices.Equal(seen.Live, j.world.Wants(workspace))
}

// isHeld reports whether an open pull request has the lock, so that a drift run makes no plan.
func (j *judge) isHeld(workspace Workspace) bool {
	return j.holder[workspace] != 0 && j.world.Pull(j.holder[workspace]).Open()
}

// falseState says why the word of `rpp status` is untrue, if it is.
func (j *judge) falseState(step Step, workspace Workspace, seen SeenWorkspace) string {
	applier, matches := &Pull{Merged: true}, j.matches(workspace, seen)
	if j.applier[workspace] != 0 {
		applier = j.world.Pull(j.applier[workspace])
	}
	switch state := seen.State; {
	case state == "failed" && !j.failed[workspace]:
		return "the last apply did not fail"
	case j.unheard:
	case !matches && (state == "current" || state == "unknown"):
		return "they differ"
	case matches && state != "current" && step.Kind == Drift && !j.isHeld(workspace):
		return "a drift run has just found them the same"
	case state == "ahead" && !applier.Open():
		return "no open pull request applied it"
	case state == "abandoned" && !applier.Closed && !j.seemsClosed[j.applier[workspace]]:
		return "no closed pull request applied it"
	case !matches && applier.Closed && state != "abandoned" && state != "failed" && (step.Kind == Close && applier.number == step.Pull ||
		step.Kind == Drift && j.last.Workspaces[workspace].State == "abandoned"):
		return "a closed pull request applied it"
	case state == "drifted" && j.applier[workspace] != 0:
		return "nothing changed it but rpp"
	}
	return ""
}

// isReported says whether a step that leaves a workspace different from the default branch has told whom it must.
func (j *judge) isReported(step Step, workspace Workspace, before Code, seen SeenWorkspace) bool {
	isApplier := step.Pull != 0 && j.applier[workspace] == step.Pull
	switch {
	case step.Lost:
	case step.Kind == Merge && (isApplier || before != j.world.Main[workspace]), step.Kind == Close && isApplier:
		return seen.Commented || step.Kind == Close && j.unheard
	case step.Kind == Deliver && j.world.Pull(step.Pull).Own[workspace] != Absent:
		return seen.Commented
	case step.Kind == Direct && step.Workspace == workspace, step.Kind == Drift && !j.isHeld(workspace):
		return seen.HasIssue
	}
	return true
}
