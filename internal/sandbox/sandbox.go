package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// Unconfined is what to tell the user when Confined is false.
const Unconfined = "this build of rpp has no sandbox: the code that it runs can read and change whatever you can"

// The supervisor's environment. The program's variables have a prefix, so that none acts on the supervisor.
const (
	specVariable = "RPP_SANDBOX_SPEC"
	envPrefix    = "RPP_SANDBOX_ENV_"
)

// Spec is a program and all that it may reach.
type Spec struct {
	// Program is an absolute path.
	Program string
	// Env is the whole environment. It is never written to a file.
	Env map[string]string `json:"-"`
	// Read and Write are absolute paths of files and folders. Read usually starts with Tools. Links are followed, so
	// name nothing that lies in a folder that confined code could write to. A path that does not exist gives nothing.
	Read, Write []string
	Network     Network
}

// Network limits connections. The zero value does not.
type Network struct {
	Limited bool
	// Port is the one TCP port of a limited network, or 0 for none.
	Port uint16
}

// NoNetwork lets a program open no socket of any kind.
func NoNetwork() Network { return Network{Limited: true} }

// OnlyPort lets a program connect to one TCP port, and use Unix sockets, as providers do.
func OnlyPort(port uint16) Network { return Network{Limited: true, Port: port} }

// Supervisor gives a path and an environment that stand for the program, for a library that starts processes itself.
// Arguments, folder, streams, one interrupt and the exit status pass through. If the process fails, call EndOrphans.
func (s Spec) Supervisor() (path string, env map[string]string, err error) {
	if err := errors.Join(Available(), s.Network.Available()); err != nil {
		return "", nil, err
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return "", nil, err
	}
	env = map[string]string{specVariable: string(encoded)}
	for name, value := range s.Env {
		env[envPrefix+name] = value
	}
	path, err = ownBinary()
	return path, env, errors.Join(err, adoptOrphans())
}

// Call is one run of a program.
type Call struct {
	Args           []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// killDelay is how long Run lets an interrupted program go on.
const killDelay = 5 * time.Second

// Run returns when the program and every process under it have ended. A bad exit status is an *exec.ExitError.
// When ctx ends the program is interrupted, and soon after killed.
func (s Spec) Run(ctx context.Context, call Call) error {
	path, env, err := s.Supervisor()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, call.Args...)
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Dir, call.Stdin, call.Stdout, call.Stderr
	cmd.SysProcAttr, cmd.WaitDelay = supervisorAttributes(), killDelay
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Run(); err != nil {
		return errors.Join(err, EndOrphans())
	}
	return nil
}
