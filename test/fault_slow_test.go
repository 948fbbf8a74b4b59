//go:build slow

package e2e

func init() { everyCall = true }
