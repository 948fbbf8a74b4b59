package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// HideMemory keeps this process's memory and environment from the user's other processes, and out of core dumps.
func HideMemory() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// ownBinary names the running binary even if its file has been replaced.
func ownBinary() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// supervisorAttributes are also those that terraform-exec sets.
func supervisorAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func becomeSupervisor() error {
	return errors.Join(
		HideMemory(), adoptOrphans(),
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(parentDied), 0, 0, 0),
		// Landlock does not limit a descriptor that the runner left open.
		unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC))
}

func endDescendants(int) error {
	if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
		return nil
	}
	return EndOrphans()
}

// reaping keeps a process id from being reaped, and so reused, while another goroutine is about to kill it.
var reaping sync.Mutex

// EndOrphans kills and reaps the confined processes that have lost their parent, or their supervisor.
// They are this process's children in other sessions: a confined program starts in a new one, and none can return.
func EndOrphans() error {
	reaping.Lock()
	defer reaping.Unlock()
	for {
		// A child stays listed until it is reaped, so an empty list means that no descendant is left.
		found, err := orphans()
		if err != nil || len(found) == 0 {
			return err
		}
		for _, orphan := range found {
			// The group too, which a process that keeps forking cannot outrun.
			_ = syscall.Kill(-orphan.group, syscall.SIGKILL)
			_ = syscall.Kill(orphan.id, syscall.SIGKILL)
		}
		for _, orphan := range found {
			// Not waiting: a traced process cannot be reaped until its tracer, found in a later round, has ended.
			_, _ = syscall.Wait4(orphan.id, nil, syscall.WNOHANG|syscall.WALL, nil)
		}
	}
}

type process struct{ id, parent, group, session int }

func orphans() ([]process, error) {
	entries, listErr := os.ReadDir("/proc")
	session, err := unix.Getsid(0)
	if err := errors.Join(listErr, err); err != nil {
		return nil, fmt.Errorf("list the processes that are left: %w", err)
	}
	var found []process
	for _, entry := range entries {
		if p, ok := readChild(entry.Name()); ok && p.parent == os.Getpid() && p.session != session {
			found = append(found, p)
		}
	}
	return found, nil
}

func readChild(name string) (p process, ok bool) {
	var err error
	if p.id, err = strconv.Atoi(name); err != nil {
		return p, false
	}
	// This reaps nothing, and spares reading about every other process of the machine.
	if err := unix.Waitid(unix.P_PID, p.id, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil); errors.Is(err, unix.ECHILD) {
		return p, false
	}
	stat, err := os.ReadFile("/proc/" + name + "/stat")
	if err != nil {
		return p, false
	}
	// The process chooses its name, which is in brackets and may hold more of them.
	var state string
	_, err = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group, &p.session)
	return p, err == nil
}
