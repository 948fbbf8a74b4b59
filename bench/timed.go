package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rpp-project/rpp/bench/timing"
	"github.com/rpp-project/rpp/internal/lab"
)

// timedLab is a lab in which rpp, and the git and Terraform that it starts, each run under the stopwatch.
type timedLab struct {
	*lab.Lab
	dir   string
	inbox net.PacketConn
	runs  chan timing.Run
}

func (b *bench) startTimed(ctx context.Context, files lab.Files) (_ *timedLab, err error) {
	l := &timedLab{runs: make(chan timing.Run, 10_000)}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.dir, err = os.MkdirTemp("", "rpp-bench-"); err != nil {
		return nil, err
	}
	if l.inbox, err = new(net.ListenConfig).ListenPacket(ctx, "udp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	go l.collect()
	wrappers, err := l.installStopwatch(ctx, b.rpp)
	if err != nil {
		return nil, err
	}
	l.Lab, err = lab.Start(ctx, files, lab.Options{RPP: filepath.Join(wrappers, "rpp"), Env: []string{"PATH=" + wrappers + ":" + os.Getenv("PATH")}})
	return l, err
}

func (l *timedLab) installStopwatch(ctx context.Context, rpp string) (wrappers string, err error) {
	wrappers, programs, stopwatch := filepath.Join(l.dir, "wrappers"), filepath.Join(l.dir, "programs"), filepath.Join(l.dir, "stopwatch")
	build := command(ctx, ".", "go", "build", "-o", stopwatch,
		fmt.Sprintf("-ldflags=-X main.collector=%s -X 'main.programs=%s'", l.inbox.LocalAddr(), programs), "./bench/stopwatch")
	build.Env = append(build.Env, "CGO_ENABLED=0")
	if _, err := measure(build); err != nil {
		return "", err
	}
	if err := errors.Join(os.Mkdir(wrappers, 0o700), os.Mkdir(programs, 0o700)); err != nil {
		return "", err
	}
	for name, program := range map[string]string{"rpp": rpp, "git": "git", "terraform": "terraform"} {
		path, err := exec.LookPath(program)
		if err != nil {
			return "", err
		}
		if err := errors.Join(os.Symlink(path, filepath.Join(programs, name)), os.Link(stopwatch, filepath.Join(wrappers, name))); err != nil {
			return "", err
		}
	}
	return wrappers, nil
}

func (l *timedLab) collect() {
	defer close(l.runs)
	for packet := make([]byte, 64<<10); ; {
		var run timing.Run
		size, _, err := l.inbox.ReadFrom(packet)
		if err != nil || json.Unmarshal(packet[:size], &run) != nil {
			return
		}
		l.runs <- run
	}
}

func (l *timedLab) close() {
	if l.Lab != nil {
		_ = l.Close()
	}
	if l.inbox != nil {
		_ = l.inbox.Close()
	}
	_ = os.RemoveAll(l.dir)
}

// timedJob is a job's process and the programs that it ran.
type timedJob struct {
	timing.Run
	kind     lab.JobKind
	children []timing.Run
}

// time plays the lines, and gives the jobs that they started.
func (l *timedLab) time(ctx context.Context, lines ...string) ([]timedJob, error) {
	before := len(l.SoFar().Jobs)
	if err := play(ctx, l.Lab, lines...); err != nil {
		return nil, err
	}
	var jobs []timedJob
	var children []timing.Run
	for want := len(l.SoFar().Jobs) - before; len(jobs) < want; {
		select {
		case run, open := <-l.runs:
			switch {
			case !open:
				return nil, errors.New("a stopwatch's report cannot be read")
			case run.Program != "rpp":
				children = append(children, run)
			case run.Args[0] == "job":
				jobs, children = append(jobs, timedJob{run, lab.JobKind(run.Args[1]), children}), nil
			}
		case <-time.After(5 * time.Second):
			return nil, errors.New("a job's stopwatch did not report")
		}
	}
	return jobs, nil
}

// ownTime is the time in which the job was waiting for neither git nor Terraform. rpp works on what `git cat-file`
// prints while that runs, so its time counts as rpp's.
func (j timedJob) ownTime() time.Duration {
	own, reached := j.End.Sub(j.Start), j.Start
	for _, child := range slices.SortedFunc(slices.Values(j.children), func(a, b timing.Run) int { return a.Start.Compare(b.Start) }) {
		if slices.Contains(child.Args, "--batch") || !child.End.After(reached) {
			continue
		}
		own -= min(child.End.Sub(child.Start), child.End.Sub(reached))
		reached = child.End
	}
	return own
}

// ownCPU is the processor time of rpp and its sandbox's supervisors. It shows the work done beside git and Terraform.
func (j timedJob) ownCPU() time.Duration {
	own := j.CPU
	for _, child := range j.children {
		own -= child.CPU + child.Wrapper
	}
	return own
}

// play plays a scenario's lines. An error comes with the end of each log of the last step.
func play(ctx context.Context, l *lab.Lab, lines ...string) error {
	for _, line := range lines {
		if err := l.Do(ctx, line); err != nil {
			var logs strings.Builder
			for _, job := range l.LastStep().Jobs {
				fmt.Fprintf(&logs, "\n--- %s\n%s", job.Name(), job.Log[max(0, len(job.Log)-2000):])
			}
			return fmt.Errorf("%s: %w%s", line, err, &logs)
		}
	}
	return nil
}
