package engine

import (
	"errors"
	"strings"
)

// ErrStateLocked means that the engine could not take its own lock on the state, and changed nothing.
var ErrStateLocked = errors.New("the state's lock could not be taken")

// refusedAsLocked trusts as little as refusedAsStale does.
func (l *applyLog) refusedAsLocked() bool {
	return !l.workBegan && strings.HasPrefix(strings.TrimSpace(l.errorText.String()), "Error: Error acquiring the state lock\n")
}
