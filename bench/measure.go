package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

// sample is one run of a command.
type sample struct {
	wall time.Duration
	// megabytes is the peak resident size of its largest process.
	megabytes float64
}

// command makes a command that reads none of the user's git settings.
func command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	return cmd
}

// measure runs commands side by side, as a shell runs a pipeline, and waits for them all.
func measure(commands ...*exec.Cmd) (sample, error) {
	forgetOwnPeak()
	stderr := make([]bytes.Buffer, len(commands))
	began := time.Now()
	for i, cmd := range commands {
		cmd.Stderr = &stderr[i]
		if err := cmd.Start(); err != nil {
			return sample{}, err
		}
	}
	var taken sample
	var failures []error
	for i, cmd := range commands {
		if err := cmd.Wait(); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w: %s", cmd, err, &stderr[i]))
		}
		taken.megabytes = max(taken.megabytes, peakMegabytes(cmd.ProcessState))
	}
	taken.wall = time.Since(began)
	return taken, errors.Join(failures...)
}

// forgetOwnPeak is for Linux, where a child starts with its parent's peak as its own.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0o600)
}

func peakMegabytes(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return peak / 1e6
}

// inTurn runs the rivals one after another, several times over, so that a slow moment hits them alike. It gives each
// one's median time and highest memory. A first round warms the page cache and does not count.
func inTurn(rounds int, rivals ...func() (sample, error)) ([]sample, error) {
	times, results := make([][]time.Duration, len(rivals)), make([]sample, len(rivals))
	for round := range rounds + 1 {
		for i, rival := range rivals {
			taken, err := rival()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				times[i], results[i].megabytes = append(times[i], taken.wall), max(results[i].megabytes, taken.megabytes)
			}
		}
	}
	for i := range results {
		results[i].wall = median(times[i])
	}
	return results, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
