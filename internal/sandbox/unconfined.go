//go:build !linux

package sandbox

// Confined tells whether this build confines what it runs.
const Confined = false

// Available never refuses here: the caller shows Unconfined instead.
func Available() error { return nil }
