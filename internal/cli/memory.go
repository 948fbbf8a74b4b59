package cli

import "runtime/debug"

// collectRarely is for a command that reads all of a repository's code, and would spend much of its time
// collecting garbage. It gives the way back.
func collectRarely() (restore func()) {
	before := debug.SetGCPercent(300)
	return func() { debug.SetGCPercent(before) }
}
