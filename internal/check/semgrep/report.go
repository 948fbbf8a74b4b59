package semgrep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	checkRules = "Ask the platform team to check the program and the rules in checks/semgrep"
	simplify   = "Simplify or split the file, or ask the platform team to waive " + RuleNotScanned + "."
)

// advisory lists the severities that never block. Any other does, so that a new one is not lost.
var advisory = []string{"WARNING", "MEDIUM", "LOW", "INFO", "EXPERIMENT", "INVENTORY"}

// report is the part of the program's JSON that rpp reads.
type report struct {
	Results []result
	Errors  []problem
	Paths   struct{ Scanned []string }
	// SkippedRules holds rules that did not load.
	SkippedRules []struct {
		RuleID string `json:"rule_id"`
	} `json:"skipped_rules"`
}

type position struct{ Line int }

type result struct {
	CheckID    string `json:"check_id"`
	Path       string
	Start, End position
	Extra      struct {
		Message, Severity string
		// Metadata is whatever the rule's author wrote.
		Metadata json.RawMessage
	}
}

type problem struct {
	// Type is a name, or a list that starts with one.
	Type          json.RawMessage
	Path, Message string
	LongMessage   string `json:"long_msg"`
	RuleID        string `json:"rule_id"`
	Spans         []struct{ Start position }
}

func (r *report) findings(t *targets) (diag.List, error) {
	if cause := r.ruleProblem(); cause != "" {
		return nil, fmt.Errorf("a Semgrep rule did not run: %s. %s", cause, checkRules)
	}
	var found diag.List
	for _, result := range r.Results {
		file, known := t.copies[path.Clean(result.Path)]
		if !known {
			return nil, fmt.Errorf("the scan has a finding in %.200q, which it was not given. %s", result.Path, checkRules)
		}
		found = append(found, result.finding(file.path))
	}
	accounted := map[string]bool{}
	for _, name := range r.Paths.Scanned {
		accounted[path.Clean(name)] = true
	}
	for _, problem := range r.Errors {
		file, known := t.copies[path.Clean(problem.Path)]
		if !known {
			return nil, fmt.Errorf("the scan reported %s in %.200q. %s", problem.kind(), problem.Path, checkRules)
		}
		accounted[path.Clean(problem.Path)] = true
		found = append(found, problem.finding(file.path))
	}
	for name, file := range t.copies {
		if !accounted[name] {
			found = append(found, notScanned(diag.Place{File: file.path, Line: 1}, simplify, "the scanner skipped the file"))
		}
	}
	return found, nil
}

// ruleProblem describes the first problem that is about no file of the code.
func (r *report) ruleProblem() string {
	for _, problem := range r.Errors {
		if extension := path.Ext(problem.Path); extension != ".tf" && extension != ".tfvars" {
			return brief(problem.RuleID + " " + cmp.Or(problem.Message, problem.LongMessage, problem.kind()))
		}
	}
	if len(r.SkippedRules) > 0 {
		return brief(r.SkippedRules[0].RuleID) + " was skipped"
	}
	return ""
}

func (r result) finding(file string) diag.Diagnostic {
	var metadata struct{ Fix string }
	_ = json.Unmarshal(r.Extra.Metadata, &metadata) // A fix that is not text gives way to the general one.
	finding := diag.Diagnostic{
		Severity: diag.Error, Rule: r.CheckID, Message: oneLine(r.Extra.Message),
		Place: diag.Place{File: file, Line: r.Start.Line}, EndLine: r.End.Line,
		Fix: cmp.Or(oneLine(metadata.Fix), "Change the code, or ask the platform team to waive "+r.CheckID+"."),
	}
	if slices.Contains(advisory, r.Extra.Severity) {
		finding.Severity = diag.Warning
	}
	return finding
}

// finding leaves out the program's own message, which quotes the code and so could hold a secret.
func (p problem) finding(file string) diag.Diagnostic {
	at, reason := diag.Place{File: file, Line: 1}, "the scanner reported "+p.kind()
	if len(p.Spans) > 0 {
		at.Line = max(1, p.Spans[0].Start.Line)
	}
	if p.RuleID != "" {
		reason += " for the rule " + p.RuleID
	}
	return notScanned(at, simplify, reason)
}

func (p problem) kind() string {
	name := p.Type
	if parts := []json.RawMessage{}; json.Unmarshal(p.Type, &parts) == nil && len(parts) > 0 {
		name = parts[0]
	}
	kind := "an error"
	_ = json.Unmarshal(name, &kind) // Any other shape keeps the general word.
	return kind
}
