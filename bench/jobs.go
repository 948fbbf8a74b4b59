package main

import (
	"context"
	"fmt"
	"time"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

const (
	registeredWorkspaces = 2_000
	jobRounds            = 5
)

var jobKinds = []lab.JobKind{lab.Route, lab.Plan, lab.Apply, lab.Report}

// ownTime measures each job apart from git and Terraform, with the registry spread over twenty repositories.
func (b *bench) ownTime(ctx context.Context) error {
	return b.printJobs(ctx, registeredWorkspaces/20)
}

func (b *bench) ownTimeInMonorepo(ctx context.Context) error {
	return b.printJobs(ctx, registeredWorkspaces)
}

func (b *bench) printJobs(ctx context.Context, here int) error {
	wall, cpu, err := b.timeJobs(ctx, here)
	if err != nil {
		return err
	}
	fmt.Printf("rpp's own time, with %d of %d workspaces in the repository\n", here, registeredWorkspaces)
	for _, kind := range jobKinds {
		b.figure(fmt.Sprintf("%s (%d ms of processor)", kind, median(cpu[kind]).Milliseconds()), median(wall[kind]).Seconds()*1000, 300, "ms")
	}
	return nil
}

type jobTimes map[lab.JobKind][]time.Duration

// timeJobs takes pull requests, each for one workspace, from plan to apply. The first does not count.
func (b *bench) timeJobs(ctx context.Context, here int) (wall, cpu jobTimes, err error) {
	files := lab.Files{{Path: "central/registry.yaml", Data: []byte(registryOf(registeredWorkspaces, here))}}
	add := func(name, text string) { files = append(files, githubsim.File{Path: name, Data: []byte(text)}) }
	eachFile(moduleCalls(here), func(name, text string) { add("repo/"+name, text) })
	for round := range jobRounds + 1 {
		add(fmt.Sprintf("change-%d/%s/more.tf", round, folderOf(round)), queues("more", 1))
	}
	l, err := b.startTimed(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	defer l.close()

	wall, cpu = jobTimes{}, jobTimes{}
	for round := range jobRounds + 1 {
		pr := round + 1
		jobs, err := l.time(ctx,
			fmt.Sprintf("open dev-%d change-%[1]d", round), fmt.Sprintf("expect status %d rpp/plan success", pr),
			fmt.Sprintf("review lead-%d %d approve", round, pr),
			fmt.Sprintf("comment dev-%d %d 'rpp apply'", round, pr), fmt.Sprintf("expect status %d rpp/apply success", pr))
		if err != nil {
			return nil, nil, err
		}
		if round == 0 {
			continue
		}
		// Route and report run for the push and for the command. The slower one counts.
		slowest := map[lab.JobKind]timedJob{}
		for _, job := range jobs {
			if job.ownTime() > slowest[job.kind].ownTime() {
				slowest[job.kind] = job
			}
		}
		for kind, job := range slowest {
			wall[kind], cpu[kind] = append(wall[kind], job.ownTime()), append(cpu[kind], job.ownCPU())
		}
	}
	return wall, cpu, nil
}
