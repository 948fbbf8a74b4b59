package sandbox

import (
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/rpp-project/rpp/internal/diag"
)

// Confined tells whether this build confines what it runs.
const Confined = true

// The first versions of Landlock's interface that can do each thing.
const (
	// Before this, any file that the user may write could be emptied.
	abiTruncate = 3
	abiTCP      = 4
	abiIoctl    = 5
	abiScopes   = 6
	abiUnix     = 9
)

// Available says why this machine cannot confine a program, if it cannot.
func Available() error { return require(kernelABI(), abiTruncate, "6.2") }

// Available says why this machine cannot keep a program to this network, if it cannot.
func (n Network) Available() error {
	if n.Port == 0 {
		return nil
	}
	return require(kernelABI(), abiTCP, "6.7")
}

func kernelABI() int {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

func require(have, need int, linux string) error {
	if have >= need {
		return nil
	}
	return diag.Errorf(diag.Place{}, "no sandbox: this needs Landlock version %d, and the kernel offers %d", need, have).
		WithFix("Use a runner with Linux %s or later and `landlock` in its `lsm=` boot option. A container must allow the landlock system calls.", linux)
}
