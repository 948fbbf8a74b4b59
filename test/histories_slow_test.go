//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/test/histories"
)

// TestGreenMeansLiveWithTerraform plays the starts of the histories that internal/progress plays on a model.
func TestGreenMeansLiveWithTerraform(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playInLab(t, histories.Generate(seed, 6)) })
	}
}

// Few short histories reach a mode's rarer paths, so these seeds are chosen for the path that each is named after.
func TestPromisesHoldUnderEveryModeWithTerraform(t *testing.T) {
	t.Parallel()
	for path, seed := range map[string]uint64{
		"green with a dependent that waits": 5195, "two stages by one merge": 14960, "two stages by one deliver": 5442,
		"two stages around an untouched one": 14214, "a merge that stops at a failed stage": 7856, "a command that stops at a failed stage": 611,
		"an emergency past an earlier stage": 4290, "green taken back by emergency": 14024, "green taken back by deliver": 1207,
		"not green for want of push": 8642, "a replacement": 9555, "a destroy": 11367,
	} {
		t.Run(path, func(t *testing.T) {
			if playInLab(t, histories.GenerateWithModes(seed, 6))[path] == 0 {
				t.Errorf("seed %d does not reach that path", seed)
			}
		})
	}
}

// A reopened pull request has its lock again, so the merge of another would be refused.
func TestReopeningTakesBackGreenFromAMerge(t *testing.T) {
	reached := playInLab(t, histories.History{
		Setup: histories.Setup{Modes: []histories.Mode{{AfterMerge: true, Emergency: true}}},
		Steps: []histories.Step{
			{Kind: histories.Open, Pull: 1, Item: "a"}, {Kind: histories.Emergency, Pull: 1, By: histories.OnCall}, {Kind: histories.Close, Pull: 1},
			{Kind: histories.Open, Pull: 2, Item: "b"}, {Kind: histories.Approve, Pull: 2}, {Kind: histories.Reopen, Pull: 1},
		},
	})
	if reached["green taken back by reopen"] == 0 {
		t.Error("it was never green")
	}
}

func playInLab(t *testing.T, history histories.History) histories.Coverage {
	t.Helper()
	t.Parallel()
	reached := histories.Coverage{}
	player := &historyPlayer{rig: start(t, historyFiles(history), lab.Options{FirstCaller: history.FirstCaller})}
	if err := histories.Play(history, player.take, reached); err != nil {
		for _, job := range player.jobs {
			t.Logf("--- job %s: exit status %d\n%s", job.Name(), job.Exit, job.Log)
		}
		t.Fatal(err)
	}
	t.Log(reached)
	return reached
}

// itemsRoot makes one resource of each item. The broken one's condition cannot be known until the apply.
const itemsRoot = `variable "terms" {
  type = string
}

locals {
  files = [for name in fileset(path.module, "*.item") : trimspace(file("${path.module}/${name}"))]
}

resource "terraform_data" "item" {
  for_each = setsubtract(concat(local.files, [var.terms]), ["", "idle"])

  lifecycle {
    precondition {
      condition     = each.key == "broken" ? timestamp() == "" : true
      error_message = "This item is broken."
    }
  }
}
`

// historyFiles gives the roots, the registry, and a folder for each step that writes something.
func historyFiles(history histories.History) string {
	var text strings.Builder
	var terms [len(histories.Names)]histories.Item
	addRegistry := func(folder string) {
		_, registry, _ := strings.Cut(base, "-- central/registry.yaml --\n")
		teams, _, _ := strings.Cut(registry, "workspaces:\n")
		fmt.Fprintf(&text, "-- %s/registry.yaml --\n%s  on-call: {members: [%s]}\nworkspaces:\n", folder, teams, logins[histories.OnCall])
		for _, workspace := range history.Workspaces() {
			fmt.Fprintf(&text, "  %s: {team: app, dir: %[1]s, vars: {terms: %q}%s}\n", workspace, terms[workspace], modeFields(history.Modes[workspace], workspace))
		}
	}
	addRegistry("central")
	for _, workspace := range history.Workspaces() {
		fmt.Fprintf(&text, "-- repo/%s/items.tf --\n%s-- repo/%[1]s/backend.tf --\nterraform {\n  backend \"s3\" {}\n}\n", workspace, itemsRoot)
	}
	for i, step := range history.Steps {
		if step.Kind == histories.Edit {
			terms[step.Workspace] = step.Item
			addRegistry(stepFolder(i))
		} else if step.Item != histories.Absent {
			fmt.Fprintf(&text, "-- %s/%s --\n%s\n", stepFolder(i), itemFile(step), step.Item)
		}
	}
	return text.String()
}

func modeFields(mode histories.Mode, workspace histories.Workspace) (fields string) {
	if mode.Promoted {
		fields = fmt.Sprintf(", promote_from: [%s]", workspace-1)
	}
	if mode.Dependent {
		fields += fmt.Sprintf(", depends_on: [%s]", workspace-1)
	}
	if mode.AfterMerge {
		fields += ", apply: after_merge"
	}
	if mode.NoApprovals {
		fields += ", approvals: none"
	}
	if mode.Emergency {
		fields += ", emergency: on-call"
	}
	return fields
}

var logins = map[histories.Person]string{
	histories.Author: "app-dev", histories.Approver: "app-lead", histories.Outsider: "dns-dev", histories.OnCall: "pager", histories.Bot: "merger[bot]",
}

func stepFolder(index int) string { return fmt.Sprint("step", index) }

func itemFile(step histories.Step) string {
	return fmt.Sprintf("%s/%d.item", step.Workspace, step.Pull)
}

// historyPlayer takes a history's steps in the lab.
type historyPlayer struct {
	rig
	taken int
	// jobs are those of the last step taken.
	jobs []lab.Job
	// numbers are GitHub's for the history's pull requests, since drift issues use up some.
	numbers [1 + histories.MaxPulls]int
	// pushes has the event of each late merge.
	pushes [1 + histories.MaxPulls]githubsim.Event
}

func (p *historyPlayer) take(step histories.Step, world *histories.World) (seen histories.Seen) {
	if step.Kind == histories.Open {
		p.numbers[step.Pull] = step.Pull + len(p.GitHub.Issues())
	}
	number := p.numbers[step.Pull]
	if step.Method == histories.Queue {
		seen.QueueGreen = p.enqueue(number)
	}
	before := p.SoFar().Comments()
	switch {
	case step.Late:
		p.mergeLate(step)
	case step.Kind == histories.Deliver:
		check(p.t, p.Trigger(p.t.Context(), p.pushes[step.Pull]))
	case step.Lost:
		p.do("hold", p.line(step, world), "drop")
	default:
		p.do(p.line(step, world))
	}
	p.taken, p.jobs = p.taken+1, p.LastStep().Jobs
	for i := range world.Pulls {
		status, err := p.GitHub.Status(p.numbers[i+1], "rpp/apply")
		check(p.t, err)
		seen.Green[i+1] = status.State == "success"
	}
	// An edit of a comment notifies nobody, so only new ones count.
	added, sessions := p.SoFar().Comments()[len(before):], p.LastStep().Sessions
	for _, workspace := range world.Workspaces() {
		own, name := &seen.Workspaces[workspace], workspace.String()
		own.Live = p.resources(name)
		// An unlock takes the apply role too, to clear a lock that a failed apply may have left.
		mayApply := step.Kind != histories.Unlock || slices.ContainsFunc(p.LastStep().Calls, func(call traffic.Call) bool {
			return kindOf(call) == "PUT acme-tfstate/"+name+".tfstate"
		})
		for turn, session := range sessions {
			if session.RoleName() == name+"-apply" && mayApply {
				own.Applied, own.Turn = true, turn
			}
		}
		if own.Applied && step.Kind == histories.Emergency &&
			!slices.ContainsFunc(p.GitHub.Issues(), func(i githubsim.Issue) bool { return i.Open() && strings.Contains(i.Body, reasonAt(p.taken-1)) }) {
			p.fatalf("no issue tells the owners of the %s", step)
		}
		own.Commented = slices.ContainsFunc(added, func(c githubsim.Comment) bool { return c.Pull == number && strings.Contains(c.Body, "`"+name+"`") })
		own.HasIssue = slices.ContainsFunc(p.GitHub.Issues(), func(i githubsim.Issue) bool { return i.Open() && i.Title == "Drift in "+name })
	}
	p.readStates(&seen, len(world.Modes))
	return seen
}

func reasonAt(index int) string { return fmt.Sprintf("Outage %d is costing orders", index) }

// mergeLate keeps back the merge's push. A scenario's `release` would run both merges in one step.
func (p *historyPlayer) mergeLate(step histories.Step) {
	p.do("hold", "drop")
	var events []githubsim.Event
	var err error
	if ctx, by, number := p.t.Context(), logins[step.By], p.numbers[step.Pull]; step.Method == histories.Queue {
		events, err = p.GitHub.MergeByQueue(ctx, by, number)
	} else {
		events, err = p.GitHub.Merge(ctx, by, number, githubsim.MergeMethod(methodWord(step.Method)))
	}
	check(p.t, err)
	p.pushes[step.Pull] = events[len(events)-1]
}

func methodWord(method histories.Method) string {
	if method == histories.MergeCommit {
		return ""
	}
	return string(method)
}

func (p *historyPlayer) line(step histories.Step, world *histories.World) string {
	number, folder := p.numbers[step.Pull], stepFolder(p.taken)
	switch kind := step.Kind; {
	case kind == histories.Open, kind == histories.Direct:
		return fmt.Sprintf("%s app-dev %s", kind, folder)
	case kind == histories.Push && step.Item == histories.Absent:
		return fmt.Sprintf("remove app-dev %d %s", number, itemFile(step))
	case kind == histories.Push:
		return fmt.Sprintf("push app-dev %d %s", number, folder)
	case kind == histories.Update:
		return fmt.Sprint("update app-dev ", number)
	case kind == histories.Approve && !world.Pull(step.Pull).Merged:
		return fmt.Sprintf("review app-lead %d approve", number)
	case kind == histories.Approve:
		return fmt.Sprintf("comment app-lead %d 'rpp approve'", number)
	case kind == histories.Plan, kind == histories.Apply:
		return fmt.Sprintf("comment %s %d 'rpp %s'", logins[step.By], number, kind)
	case kind == histories.Unlock, kind == histories.Destroy:
		return fmt.Sprintf("comment app-dev %d 'rpp %s %s'", number, kind, step.Workspace)
	case kind == histories.Withdraw:
		return fmt.Sprintf("comment app-dev %d 'rpp plan %s'", number, step.Workspace)
	case kind == histories.Replace:
		return fmt.Sprintf("comment app-dev %d 'rpp replace %s terraform_data.item[%q]'", number, step.Workspace, step.Item)
	case kind == histories.Emergency:
		return fmt.Sprintf(`comment %s %d 'rpp emergency %s\n%s'`, logins[step.By], number, step.Workspace, reasonAt(p.taken))
	case kind == histories.Edit:
		return "publish " + folder
	case kind == histories.Drift:
		return "schedule"
	case kind == histories.Merge:
		return fmt.Sprintf("merge %d by %s %s", number, logins[step.By], methodWord(step.Method))
	}
	return fmt.Sprintf("%s %d", step.Kind, number)
}

// enqueue reports whether the merge queue's commit turns green.
func (p *historyPlayer) enqueue(number int) (green bool) {
	event, err := p.GitHub.Enqueue(p.t.Context(), number)
	check(p.t, err)
	check(p.t, p.Trigger(p.t.Context(), event))
	for _, status := range p.LastStep().Statuses {
		if status.Commit == event.Commit && status.Context == "rpp/apply" {
			green = status.State == "success"
		}
	}
	return green
}

// resources reads a workspace's state in S3.
func (p *historyPlayer) resources(name string) (items histories.Resources) {
	object, err := p.State(name)
	if check(p.t, err); object == nil {
		return nil
	}
	var state struct {
		Resources []struct {
			Instances []struct {
				Item histories.Item `json:"index_key"`
			}
		}
	}
	check(p.t, json.Unmarshal(object.Body, &state))
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			items = append(items, instance.Item)
		}
	}
	slices.Sort(items)
	return items
}

func (p *historyPlayer) readStates(seen *histories.Seen, workspaces int) {
	var status struct {
		Workspaces []struct{ Name, State string }
	}
	p.do("run status --format json")
	output, err := p.Output()
	check(p.t, err)
	if err := json.Unmarshal([]byte(output), &status); err != nil || len(status.Workspaces) != workspaces {
		p.fatalf("rpp status printed %s", output)
	}
	for _, workspace := range status.Workspaces {
		seen.Workspaces[slices.Index(histories.Names[:], workspace.Name)].State = workspace.State
	}
}
