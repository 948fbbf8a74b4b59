package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	// OwnJobLimit is the most workspaces that each get a job of their own. Every job costs calls to GitHub, which are rationed.
	OwnJobLimit = 64
	// sharedJobs is how many jobs share more workspaces than that, unless there are more teams.
	sharedJobs = 48
	// matrixLimit is the most jobs that GitHub starts from one matrix.
	matrixLimit = 256
)

// Batch is one job of a matrix.
type Batch struct {
	Name string `json:"name"`
	// Workspaces are names, with spaces between them.
	Workspaces string `json:"workspaces"`
	// Emulator tells a plan job to start the dry run's emulator. The job asks the registry again.
	Emulator bool `json:"emulator"`
	// Runner chooses among pipeline.runners. The job asks the registry again.
	Runner registry.RunnerName `json:"runner"`
}

func newBatch(reg *registry.Registry, name string, workspaces []string) Batch {
	return Batch{Name: name, Workspaces: strings.Join(workspaces, " "), Emulator: startsEmulator(reg, workspaces), Runner: reg.Workspace(registry.WorkspaceName(workspaces[0])).Runner}
}

// Matrices are route's outputs. With Done set, report has nothing left to do.
type Matrices struct {
	Plan []Batch
	// Apply has the waves of apply jobs. Each starts when the one before it has ended.
	Apply [registry.MaxStages][]Batch
	Done  bool
}

// SetMatrices writes them for the workflow.
func (e *Env) SetMatrices(jobs Matrices) error {
	set := func(name string, matrix []Batch) error {
		encoded, err := json.Marshal(append([]Batch{}, matrix...))
		if err != nil {
			return err
		}
		return e.Runner.SetOutput(name, string(encoded))
	}
	failures := []error{set("plan", jobs.Plan), set("apply", jobs.Apply[0])}
	for i, wave := range jobs.Apply[1:] {
		failures = append(failures, set(fmt.Sprint("apply", i+2), wave))
	}
	return errors.Join(append(failures, e.Runner.SetOutput("done", strconv.FormatBool(jobs.Done)))...)
}

// SetApplies shares the applies out among waves and jobs.
func (m *Matrices) SetApplies(reg *registry.Registry, names []registry.WorkspaceName) (err error) {
	waves := progress.Waves(reg.Workspace, names)
	if len(waves) > len(m.Apply) {
		return fmt.Errorf("the applies have %d stages, and one run has %d", len(waves), len(m.Apply))
	}
	for i, wave := range waves {
		if m.Apply[i], err = Batches(reg, wave); err != nil {
			return err
		}
	}
	return nil
}

// crew is a team's workspaces on one runner.
type crew struct {
	team   registry.TeamName
	runner registry.RunnerName
}

// Batches shares workspaces out among jobs. Two teams never share one, nor do two runners.
func Batches(reg *registry.Registry, names []registry.WorkspaceName) ([]Batch, error) {
	var jobs []Batch
	byTeam := map[crew][]string{}
	for _, name := range names {
		jobs = append(jobs, newBatch(reg, string(name), []string{string(name)}))
		team := crew{reg.Workspace(name).Team, reg.Workspace(name).Runner}
		byTeam[team] = append(byTeam[team], string(name))
	}
	if len(names) <= OwnJobLimit {
		return jobs, nil
	}
	if len(byTeam) > matrixLimit {
		return nil, diag.Errorf(diag.Place{}, "the change affects workspaces of %d teams, counting one for each of its runners, and one run has jobs for %d", len(byTeam), matrixLimit).
			WithFix("Split the pull request, or name fewer workspaces in each command.")
	}
	jobs = nil
	spare := matrixLimit - len(byTeam)
	for _, team := range slices.SortedFunc(maps.Keys(byTeam), func(a, b crew) int { return cmp.Or(cmp.Compare(a.team, b.team), cmp.Compare(a.runner, b.runner)) }) {
		owned := byTeam[team]
		extra := min(spare, max(0, sharedJobs*len(owned)/len(names)-1))
		spare -= extra
		for part := range slices.Chunk(owned, (len(owned)+extra)/(extra+1)) {
			name := part[0]
			if len(part) > 1 {
				name = fmt.Sprintf("%s and %d more of %s", name, len(part)-1, team.team)
			}
			jobs = append(jobs, newBatch(reg, name, part))
		}
	}
	return jobs, nil
}
