package gate

import (
	"fmt"
	"time"
)

// Lock is a workspace's lock, with what GitHub says of its holder. A free lock is a nil *Lock.
type Lock struct {
	PullRequest int
	// Open is set until that pull request is merged or closed.
	Open bool
	// Merged is set once it is merged.
	Merged bool
	// Running is set until the job that took the lock has ended.
	Running bool
	// Since is when it was last written, by S3's clock.
	Since time.Time
}

// Excludes refuses a pull request that may not take the lock.
func Excludes(lock *Lock, pullRequest int) Refusals {
	switch {
	case lock == nil:
		return nil
	case lock.Running:
		return stillRunning(lock)
	case lock.Open && lock.PullRequest != pullRequest:
		return Refuse(Locked, fmt.Sprintf("Pull request #%d applied this workspace and is still open.", lock.PullRequest),
			fmt.Sprintf("Merge or close #%d, or have an owner comment `rpp unlock` with the workspace's name.", lock.PullRequest))
	}
	return nil
}

func stillRunning(lock *Lock) Refusals {
	return Refuse(Locked, fmt.Sprintf("A job of pull request #%d is still at work on this workspace.", lock.PullRequest),
		"Wait until its run has ended, and write the command again.")
}

// Unlock decides whether a command may free a lock.
func Unlock(command Command, owners, emergency Team, lock *Lock) Refusals {
	switch {
	case !owners.Has(command.By) && !emergency.Has(command.By):
		return notOwner(command, owners)
	case lock == nil:
		return nil
	case lock.Running:
		return stillRunning(lock)
	case !lock.Since.Before(command.At):
		// Any writer can run an old command's workflow again.
		return Refuse(Locked, fmt.Sprintf("Pull request #%d used the lock after the command was written.", lock.PullRequest),
			"Comment `rpp unlock` again, if that lock is meant too.")
	}
	return nil
}
