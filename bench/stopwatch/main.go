// Command stopwatch runs the program whose name it is called by, and reports the run to the benchmark that built it.
// It is a binary of its own so that it starts at once, and it reports over loopback because a sandbox gives it no file.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rpp-project/rpp/bench/timing"
)

// The linker sets these: a UDP address, and a folder of links to the real programs.
var collector, programs string

func main() {
	status, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "stopwatch:", err)
		status = 126
	}
	os.Exit(status)
}

func run() (int, error) {
	timed := timing.Run{Program: filepath.Base(os.Args[0]), Args: os.Args[1:], Start: time.Now()}
	// Without this, the stopwatch's own start would be charged to the rpp that called it.
	if timed.Program != "rpp" {
		timed.Start = timed.Start.Add(-ownCPU())
	}
	cmd := exec.CommandContext(context.Background(), filepath.Join(programs, timed.Program), timed.Args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	peak := make(chan float64, 1)
	if timed.Program == "rpp" {
		go func() { peak <- watchMemory(cmd.Process.Pid) }()
	} else {
		peak <- 0
	}
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	timed.End = time.Now()
	timed.CPU, timed.Megabytes = cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), <-peak
	timed.Wrapper = ownCPU()
	conn, err := new(net.Dialer).DialContext(context.Background(), "udp", collector)
	if err != nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), errors.Join(json.NewEncoder(conn).Encode(timed), conn.Close())
}

func ownCPU() time.Duration {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Only a wrong argument fails.
	return time.Duration(own.Utime.Nano() + own.Stime.Nano())
}

// watchMemory follows the kernel's high-water mark until the process ends. The figure from wait4 would be the
// largest child's.
func watchMemory(pid int) (megabytes float64) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, mark, running := bytes.Cut(status, []byte("VmHWM:"))
		var kibibytes float64
		if _, err := fmt.Sscan(string(mark), &kibibytes); !running || err != nil {
			return megabytes
		}
		megabytes = kibibytes * 1024 / 1e6
		time.Sleep(5 * time.Millisecond)
	}
}
