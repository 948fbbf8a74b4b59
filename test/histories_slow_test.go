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
	"github.com/rpp-project/rpp/test/histories"
)

// TestGreenMeansLiveWithTerraform plays the starts of the histories that internal/progress plays on a model.
func TestGreenMeansLiveWithTerraform(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			steps, reached := histories.Generate(seed, 6), histories.Coverage{}
			player := &historyPlayer{rig: start(t, historyFiles(steps), lab.Options{})}
			if err := histories.Play(steps, player.take, reached); err != nil {
				for _, job := range player.jobs {
					t.Logf("--- job %s: exit status %d\n%s", job.Name(), job.Exit, job.Log)
				}
				t.Fatal(err)
			}
			t.Log(reached)
		})
	}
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
func historyFiles(steps []histories.Step) string {
	var text strings.Builder
	var terms [len(histories.Names)]histories.Item
	addRegistry := func(folder string) {
		_, registry, _ := strings.Cut(base, "-- central/registry.yaml --\n")
		teams, _, _ := strings.Cut(registry, "workspaces:\n")
		fmt.Fprintf(&text, "-- %s/registry.yaml --\n%sworkspaces:\n", folder, teams)
		for _, workspace := range histories.Workspaces {
			fmt.Fprintf(&text, "  %s: {team: app, dir: %[1]s, vars: {terms: %q}}\n", workspace, terms[workspace])
		}
	}
	addRegistry("central")
	for _, workspace := range histories.Workspaces {
		fmt.Fprintf(&text, "-- repo/%s/items.tf --\n%s", workspace, itemsRoot)
	}
	for i, step := range steps {
		if step.Kind == histories.Edit {
			terms[step.Workspace] = step.Item
			addRegistry(stepFolder(i))
		} else if step.Item != histories.Absent {
			fmt.Fprintf(&text, "-- %s/%s --\n%s\n", stepFolder(i), itemFile(step), step.Item)
		}
	}
	return text.String()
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
	if step.Lost {
		p.do("hold", p.line(step, world), "drop")
	} else {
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
	for _, workspace := range histories.Workspaces {
		own, name := &seen.Workspaces[workspace], workspace.String()
		own.Live = p.resources(name)
		for _, session := range sessions {
			own.Applied = own.Applied || step.Kind == histories.Apply && session.RoleName() == name+"-apply"
		}
		own.Commented = slices.ContainsFunc(added, func(c githubsim.Comment) bool { return c.Pull == number && strings.Contains(c.Body, "`"+name+"`") })
		own.HasIssue = slices.ContainsFunc(p.GitHub.Issues(), func(i githubsim.Issue) bool { return i.Open() && i.Title == "Drift in "+name })
	}
	p.readStates(&seen)
	return seen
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
		return fmt.Sprintf("comment app-dev %d 'rpp %s'", number, kind)
	case kind == histories.Unlock:
		return fmt.Sprintf("comment app-dev %d 'rpp unlock %s'", number, step.Workspace)
	case kind == histories.Edit:
		return "publish " + folder
	case kind == histories.Drift:
		return "schedule"
	case step.Method == histories.Squash, step.Method == histories.Rebase:
		return fmt.Sprintf("merge %d %s", number, step.Method)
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

func (p *historyPlayer) readStates(seen *histories.Seen) {
	var status struct {
		Workspaces []struct{ Name, State string }
	}
	p.do("run status --format json")
	output, err := p.Output()
	check(p.t, err)
	if err := json.Unmarshal([]byte(output), &status); err != nil || len(status.Workspaces) != len(histories.Names) {
		p.fatalf("rpp status printed %s", output)
	}
	for _, workspace := range status.Workspaces {
		seen.Workspaces[slices.Index(histories.Names[:], workspace.Name)].State = workspace.State
	}
}
