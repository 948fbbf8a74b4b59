// Package version names this release of rpp.
package version

// Number orders releases: a job refuses to run under a registry that a later release published.
const Number = "0.2.0"
