// Package examples holds scenarios for rpp-lab.
package examples

import _ "embed" // For the scenarios.

// DemoName is the file that Demo comes from.
const DemoName = "examples/two-teams.txtar"

// Demo is the scenario that `rpp-lab demo` runs. Its comment lines are the narration.
//
//go:embed two-teams.txtar
var Demo []byte
