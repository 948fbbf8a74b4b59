// Package timing is what the stopwatch tells the benchmarks.
package timing

import "time"

// Run is one process, from its start to its end.
type Run struct {
	Program    string
	Args       []string
	Start, End time.Time
	// CPU covers the process and every descendant that was waited for. Wrapper is the stopwatch's own.
	CPU, Wrapper time.Duration
	// Megabytes is the peak resident size of rpp's own process. Other programs have none.
	Megabytes float64
}
