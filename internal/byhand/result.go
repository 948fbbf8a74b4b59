package byhand

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/check"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/registry"
)

// Result is what a plan by hand found, with secrets masked.
type Result struct {
	Workspace     registry.WorkspaceName `json:"workspace"`
	Engine        registry.Engine        `json:"engine"`
	EngineVersion string                 `json:"engine_version,omitempty"`
	// Plan is nil when something stopped it.
	Plan        *Changes  `json:"plan"`
	Diagnostics diag.List `json:"diagnostics"`
	// LeftOut names the workspace's central checks that run only in the pipeline.
	LeftOut []check.Name `json:"left_out"`
}

// Changes is a plan, without the values that it marks sensitive.
type Changes struct {
	change.Summary
	Counts change.Counts `json:"counts"`
	Text   string        `json:"text"`
}

func newResult(workspace *registry.Workspace) Result {
	return Result{Workspace: workspace.Name, Engine: workspace.Engine, LeftOut: check.PipelineOnly(workspace)}
}

// String is the result for a terminal. What matters most comes last, where the eye is.
func (r Result) String() string {
	var text strings.Builder
	if r.Plan != nil {
		fmt.Fprintf(&text, "\n%s\n\n", strings.Trim(r.Plan.Text, "\n"))
	}
	text.WriteString(r.Diagnostics.String())
	if r.Plan == nil {
		return printable(text.String())
	}
	for _, name := range r.LeftOut {
		fmt.Fprintf(&text, "The central check %s did not run: only the pipeline runs it.\n", name)
	}
	switch {
	case r.Diagnostics.HasErrors():
		fmt.Fprintf(&text, "The pipeline would refuse this plan of %s.\n", r.Workspace)
	case r.Plan.Empty():
		fmt.Fprintf(&text, "%s has nothing to apply.\n", r.Workspace)
	default:
		fmt.Fprintf(&text, "This plan of %s was not saved. To apply its changes, open a pull request.\n", r.Workspace)
	}
	return printable(text.String())
}

// printable keeps the code's text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return unicode.ReplacementChar
		}
		return c
	}, strings.ReplaceAll(plaintext.WithoutColours(text), "\r\n", "\n"))
}
