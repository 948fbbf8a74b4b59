//go:build !linux

package sandbox

import (
	"os"
	"syscall"

	"github.com/rpp-project/rpp/internal/diag"
)

// Confined tells whether this build confines what it runs.
const Confined = false

// Available never refuses here: the caller shows Unconfined instead.
func Available() error { return nil }

// Available refuses a limit to one port, since callers rely on it to keep an apply from the real AWS.
func (n Network) Available() error {
	if n.Port == 0 {
		return nil
	}
	return diag.Errorf(diag.Place{}, "no sandbox: this build cannot keep a program to one port").WithFix("Run this on Linux.")
}

// HideMemory does nothing here.
func HideMemory() error { return nil }

// EndOrphans does nothing here.
func EndOrphans() error { return nil }

func ownBinary() (string, error) { return os.Executable() }

func adoptOrphans() error { return nil }

func becomeSupervisor() error { return nil }

func supervisorAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func startConfined(spec Spec, args []string, attributes *os.ProcAttr) (*os.Process, error) {
	attributes.Sys = &syscall.SysProcAttr{Setsid: true}
	return os.StartProcess(spec.Program, args, attributes)
}

// endDescendants reaches only those that stayed in the program's group.
func endDescendants(program int) error {
	_ = syscall.Kill(-program, syscall.SIGKILL)
	return nil
}
