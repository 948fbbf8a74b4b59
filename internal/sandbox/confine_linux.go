package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	readAccess  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	writeAccess = readAccess | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer | ll.AccessFSResolveUnix |
		ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	// fileAccess is all that a rule for a single file may name.
	fileAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate
)

// startConfined confines one thread and starts the program from it, so the supervisor's other threads can still
// list and kill processes.
func startConfined(spec Spec, args []string, attributes *os.ProcAttr) (program *os.Process, err error) {
	attributes.Sys = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	started := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		if err = confineThread(spec); err == nil {
			program, err = os.StartProcess(spec.Program, args, attributes)
		}
		close(started)
		// The end of this thread would kill the program.
		select {}
	}()
	<-started
	return program, err
}

func confineThread(spec Spec) error {
	if err := errors.Join(Available(), spec.Network.Available()); err != nil {
		return err
	}
	ruleset, err := buildRuleset(spec)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	// In a container rpp is often root, whose capabilities reach past Landlock.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return fmt.Errorf("give up capabilities: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0); errno != 0 {
		return fmt.Errorf("enter Landlock: %w", errno)
	}
	return filterSockets(spec.Network)
}

// denied is everything that this kernel can deny, until a rule allows it.
func denied(abi int, network Network) ll.RulesetAttr {
	attr := ll.RulesetAttr{HandledAccessFS: writeAccess | ll.AccessFSMakeChar | ll.AccessFSMakeBlock}
	if abi >= abiTCP && network.Limited {
		attr.HandledAccessNet = ll.AccessNetBindTCP | ll.AccessNetConnectTCP
	}
	if abi >= abiIoctl {
		attr.HandledAccessFS |= ll.AccessFSIoctlDev
	}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	if abi < abiUnix {
		attr.HandledAccessFS &^= ll.AccessFSResolveUnix
	}
	return attr
}

func buildRuleset(spec Spec) (int, error) {
	attr := denied(kernelABI(), spec.Network)
	ruleset, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return 0, fmt.Errorf("create a Landlock ruleset: %w", err)
	}
	for _, path := range append(spec.Read, spec.Program, "/dev/zero", "/dev/random", "/dev/urandom") {
		err = errors.Join(err, allow(ruleset, path, readAccess))
	}
	for _, path := range append(spec.Write, os.DevNull) {
		err = errors.Join(err, allow(ruleset, path, writeAccess&attr.HandledAccessFS))
	}
	if port := spec.Network.Port; port != 0 {
		err = errors.Join(err, ll.LandlockAddNetPortRule(ruleset, &ll.NetPortAttr{AllowedAccess: ll.AccessNetConnectTCP, Port: uint64(port)}, 0))
	}
	return ruleset, err
}

func allow(ruleset int, path string, access uint64) error {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		access &= fileAccess
	}
	if err := ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: access, ParentFd: int(file.Fd())}, 0); err != nil {
		return fmt.Errorf("allow %s: %w", path, err)
	}
	return nil
}
