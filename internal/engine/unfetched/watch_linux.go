package unfetched

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// watchOpens is watchUse for a file system that keeps no access times.
func watchOpens(dir string, names []string) (used func() (string, error), err error) {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("watch the Git LFS pointers and submodules: %w", err)
	}
	watched := map[int]string{}
	for _, name := range names {
		watch, err := unix.InotifyAddWatch(events, filepath.Join(dir, name), unix.IN_OPEN|unix.IN_ONESHOT|unix.IN_DONT_FOLLOW)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("watch %s, within the runner's fs.inotify.max_user_watches: %w", name, err), unix.Close(events))
		}
		watched[watch] = name
	}
	return func() (string, error) {
		defer unix.Close(events) //nolint:errcheck // It is only read.
		first := make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1)
		if _, err := unix.Read(events, first); errors.Is(err, unix.EAGAIN) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		return watched[int(binary.NativeEndian.Uint32(first))], nil
	}, nil
}
