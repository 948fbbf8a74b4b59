package ai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	answerName  = "report_findings"
	maxFindings = 20
	lowGrade    = "low"
)

var (
	// grades start with the only one that is an error.
	grades     = []string{"high", "medium", lowGrade}
	categories = []string{"exposure", "access", "encryption", "secret", "data-loss", "availability", "cost", "other"}
)

// finding is untrusted. It has no field by which a model could approve a change or withdraw a finding.
type finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Grade    string `json:"grade"`
	Category string `json:"category"`
	Message  string `json:"message"`
	Fix      string `json:"fix"`
}

// answerSchema puts the extra keywords in each object. It sets no lengths, which not every model accepts.
func answerSchema(extra string) []byte {
	return fmt.Appendf(nil, `{"type": "object", %[1]s "required": ["findings"], "properties": {"findings": {"type": "array", "items": {
		"type": "object", %[1]s "required": ["file", "line", "grade", "category", "message", "fix"], "properties": {
			"file": {"type": "string"}, "line": {"type": "integer"},
			"grade": {"type": "string", "enum": ["%[2]s"]}, "category": {"type": "string", "enum": ["%[3]s"]},
			"message": {"type": "string"}, "fix": {"type": "string"}}}}}}`,
		extra, strings.Join(grades, `", "`), strings.Join(categories, `", "`))
}

// decode never reads a broken answer as "nothing found".
func decode(text []byte) ([]finding, error) {
	var answer struct {
		Findings []finding `json:"findings"`
	}
	if json.Unmarshal(text, &answer) != nil || answer.Findings == nil {
		return nil, malformed("it does not fit the schema")
	}
	for i := range answer.Findings {
		f := &answer.Findings[i]
		f.Grade, f.Category = strings.ToLower(f.Grade), strings.ToLower(f.Category)
		if !slices.Contains(grades, f.Grade) || strings.TrimSpace(f.Message) == "" {
			return nil, malformed("a finding lacks a known grade or a message")
		}
		if !slices.Contains(categories, f.Category) {
			f.Category = "other"
		}
	}
	return answer.Findings, nil
}

// toDiagnostics keeps the most severe findings that point into the diff.
func toDiagnostics(findings []finding, files []*file, scrub *scrubber) diag.List {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Compare(slices.Index(grades, a.Grade), slices.Index(grades, b.Grade))
	})
	var found, unshown diag.List
	outside := 0
	for _, f := range findings {
		place, ok := locate(f, files)
		if !ok {
			outside++
			continue
		}
		d := diag.Diagnostic{
			Severity: diag.Warning, Place: place, Rule: Name + "." + f.Category, Message: scrub.sentence(f.Message), Fix: scrub.sentence(f.Fix),
		}
		if f.Grade == grades[0] {
			d.Severity = diag.Error
		}
		// Past the limit an error still counts if it is its rule's first, so that waived findings cannot crowd it out.
		first := d.Severity == diag.Error && !slices.ContainsFunc(found, func(o diag.Diagnostic) bool { return o.Rule == d.Rule })
		switch {
		case slices.Contains(found, d):
		case len(found) < maxFindings || first:
			found = append(found, d)
		default:
			unshown = append(unshown, d)
		}
	}
	if outside > 0 {
		found = append(found, note("dropped", fmt.Sprintf("dropped %d of the model's findings for pointing outside the diff", outside)))
	}
	if len(unshown) > 0 {
		found = append(found, note("dropped", fmt.Sprintf("left out %d of the model's findings, past the first %d", len(unshown), maxFindings)))
	}
	return found
}

// locate takes line 0 for the whole file, which is all that a deleted file has.
func locate(f finding, files []*file) (diag.Place, bool) {
	for _, changed := range files {
		if changed.shownAs == "" || changed.shownAs != strings.TrimPrefix(f.File, "./") {
			continue
		}
		if f.Line == 0 || changed.deleted {
			return diag.Place{File: changed.path}, true
		}
		if slices.ContainsFunc(changed.lines, func(l line) bool { return l.number == f.Line }) {
			return diag.Place{File: changed.path, Line: f.Line}, true
		}
	}
	return diag.Place{}, false
}
