package unfetched

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/rpp-project/rpp/internal/engine/layout"
)

// watchUse starts to watch files, links and folders of the export. used ends that, and gives one that was read.
func watchUse(root string, names []string) (used func() (string, error), err error) {
	if len(names) > 0 && !keepsAccessTimes(root) {
		return watchOpens(layout.CodeDir(root), names)
	}
	for _, name := range names {
		err = errors.Join(err, clearAccessTime(filepath.Join(layout.CodeDir(root), name)))
	}
	return func() (string, error) {
		for _, name := range names {
			if wasAccessed(filepath.Join(layout.CodeDir(root), name)) {
				return name, nil
			}
		}
		return "", nil
	}, err
}

// clearAccessTime sets a time so old that even a file system mounted with relatime notes the next access.
func clearAccessTime(file string) error {
	var status unix.Stat_t
	if err := unix.Lstat(file, &status); err != nil {
		return &os.PathError{Op: "lstat", Path: file, Err: err}
	}
	return os.NewSyscallError("utimensat", unix.UtimesNanoAt(unix.AT_FDCWD, file, []unix.Timespec{{}, status.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}

// wasAccessed is true too of a file that was replaced or removed.
func wasAccessed(file string) bool {
	var status unix.Stat_t
	return unix.Lstat(file, &status) != nil || status.Atim.Sec != 0
}

// keepsAccessTimes tries whether to follow a link leaves a trace. With noatime it does not.
func keepsAccessTimes(dir string) bool {
	link := filepath.Join(dir, "access-probe")
	defer os.Remove(link) //nolint:errcheck // It lies in the run's folder, which is removed whole.
	if os.Symlink(SubmoduleTarget, link) != nil || clearAccessTime(link) != nil {
		return false
	}
	_, _ = os.Stat(link)
	return wasAccessed(link)
}
