// Package clock is the stand-ins' time: the real time plus an offset that jumps, so that nothing has to sleep.
package clock

import (
	"sync/atomic"
	"time"
)

const jump = 10 * time.Second

// Clock is ready to use as it is.
type Clock struct{ offset atomic.Int64 }

// Now gives whole seconds, as GitHub and S3 do.
func (c *Clock) Now() time.Time {
	return time.Now().Add(time.Duration(c.offset.Load())).UTC().Truncate(time.Second)
}

// Since gives the time that has passed on this clock.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Jump makes every later time differ from every earlier one.
func (c *Clock) Jump() { c.Advance(jump) }

// Advance moves the clock on.
func (c *Clock) Advance(by time.Duration) { c.offset.Add(int64(by)) }
