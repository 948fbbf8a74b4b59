package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
)

const (
	// parentDied is what the kernel sends the supervisor when rpp is gone.
	parentDied = syscall.SIGUSR1
	// cannotRun and killedBy are a shell's exit statuses for the same events.
	cannotRun = 126
	killedBy  = 128
)

// A supervisor never reaches main. init also runs on the first thread, which holds the parent-death signal.
func init() {
	encoded, isSupervisor := os.LookupEnv(specVariable)
	if !isSupervisor {
		return
	}
	status, err := supervise(encoded)
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		status = cannotRun
	}
	os.Exit(status)
}

func supervise(encoded string) (int, error) {
	var spec Spec
	if err := json.Unmarshal([]byte(encoded), &spec); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE, parentDied)
	if err := becomeSupervisor(); err != nil {
		return 0, err
	}
	var relays sync.WaitGroup
	stdout, outErr := relay(&relays, os.Stdout)
	stderr, errErr := relay(&relays, os.Stderr)
	if err := errors.Join(outErr, errErr); err != nil {
		return 0, err
	}
	program, err := startConfined(spec, append([]string{spec.Program}, os.Args[1:]...),
		&os.ProcAttr{Env: programEnvironment(), Files: []*os.File{os.Stdin, stdout, stderr}})
	if err != nil {
		return 0, err
	}
	go passOn(signals, program)
	status, err := waitFor(program.Pid)
	if err := errors.Join(err, endDescendants(program.Pid), stdout.Close(), stderr.Close()); err != nil {
		return 0, err
	}
	relays.Wait()
	return status, nil
}

func programEnvironment() []string {
	// Not nil, which would mean the supervisor's own.
	env := []string{}
	for _, pair := range os.Environ() {
		if own, ok := strings.CutPrefix(pair, envPrefix); ok {
			env = append(env, own)
		}
	}
	return env
}

// relay keeps rpp's pipes from the program. If the supervisor is killed, no daemon can then keep rpp waiting.
func relay(relays *sync.WaitGroup, to io.Writer) (*os.File, error) {
	from, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	relays.Go(func() {
		_, _ = io.Copy(to, from)
		// With no reader left, the program must still be able to finish.
		_, _ = io.Copy(io.Discard, from)
	})
	return input, nil
}

// passOn sends one interrupt at most: a second would make Terraform stop without saving the state.
func passOn(signals <-chan os.Signal, program *os.Process) {
	interrupted := false
	for received := range signals {
		switch {
		case received == parentDied:
			_ = program.Kill()
		case received != syscall.SIGPIPE && !interrupted:
			interrupted = true
			_ = program.Signal(os.Interrupt)
		}
	}
}

// waitFor gives the program's exit status, and meanwhile reaps the orphans that end.
func waitFor(program int) (int, error) {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 0, err
		case ended == program && status.Signal() > 0:
			return killedBy + int(status.Signal()), nil
		case ended == program:
			return status.ExitStatus(), nil
		}
	}
}
