package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

const (
	// Up to this many workspaces, each has a job of its own. Every job costs calls to GitHub, which are rationed.
	ownJobLimit = 64
	// matrixLimit is the most jobs that GitHub starts from one matrix.
	matrixLimit = 256
)

// batch is one job of a matrix.
type batch struct {
	Name string `json:"name"`
	// Workspaces are names, with spaces between them.
	Workspaces string `json:"workspaces"`
	// Emulator tells a plan job to start the dry run's emulator. The job asks the registry again.
	Emulator bool `json:"emulator"`
}

func newBatch(reg *registry.Registry, name string, workspaces []string) batch {
	return batch{Name: name, Workspaces: strings.Join(workspaces, " "), Emulator: startsEmulator(reg, workspaces)}
}

// matrices are route's outputs. With done set, report has nothing left to do.
type matrices struct {
	plan, apply []batch
	done        bool
}

func (j *Job) setMatrices(jobs matrices) error {
	set := func(name string, matrix []batch) error {
		encoded, err := json.Marshal(append([]batch{}, matrix...))
		if err != nil {
			return err
		}
		return j.runner.SetOutput(name, string(encoded))
	}
	return errors.Join(set("plan", jobs.plan), set("apply", jobs.apply), j.runner.SetOutput("done", strconv.FormatBool(jobs.done)))
}

// batches shares workspaces out among jobs. Two teams never share one.
func batches(reg *registry.Registry, names []registry.WorkspaceName) ([]batch, error) {
	var jobs []batch
	byTeam := map[registry.TeamName][]string{}
	for _, name := range names {
		jobs = append(jobs, newBatch(reg, string(name), []string{string(name)}))
		team := reg.Workspaces[name].Team
		byTeam[team] = append(byTeam[team], string(name))
	}
	if len(names) <= ownJobLimit {
		return jobs, nil
	}
	if len(byTeam) > matrixLimit {
		return nil, diag.Errorf(diag.Place{}, "the change affects workspaces of %d teams, and one run has jobs for %d", len(byTeam), matrixLimit).
			WithFix("Split the pull request, or name fewer workspaces in each command.")
	}
	jobs = nil
	spare := matrixLimit - len(byTeam)
	for _, team := range slices.Sorted(maps.Keys(byTeam)) {
		owned := byTeam[team]
		extra := min(spare, max(0, ownJobLimit*len(owned)/len(names)-1))
		spare -= extra
		for part := range slices.Chunk(owned, (len(owned)+extra)/(extra+1)) {
			name := part[0]
			if len(part) > 1 {
				name = fmt.Sprintf("%s and %d more of %s", name, len(part)-1, team)
			}
			jobs = append(jobs, newBatch(reg, name, part))
		}
	}
	return jobs, nil
}
