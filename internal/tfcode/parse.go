package tfcode

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/rpp-project/rpp/internal/diag"
)

// File is one file of code, in either syntax.
type File struct {
	// Path is the name by which the engine opens the file. It may be a link.
	Path string
	// Override says that the file's blocks are merged into those of the other files.
	Override bool
	// Blocks holds the top-level blocks of the types that an engine knows.
	Blocks hcl.Blocks
	// Body is the whole file; an *hclsyntax.Body unless the file is JSON.
	Body hcl.Body
}

var topLevel = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "terraform"},
	{Type: "locals"},
	{Type: "moved"},
	{Type: "removed"},
	{Type: "import"},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "action", LabelNames: []string{"type", "name"}},
}}

// ParseFile parses native syntax, or JSON when the path ends in ".json". The file is nil when it does not parse.
func ParseFile(path string, src []byte) (*File, diag.List) {
	found := recent.parsed(path, src, func() parsedFile {
		body, problems := parseBody(path, src)
		if problems.HasErrors() {
			return parsedFile{nil, problems}
		}
		content, _, invalid := body.PartialContent(topLevel)
		return parsedFile{&File{Path: path, Override: isOverride(path), Blocks: slices.Clip(content.Blocks), Body: body}, syntaxErrors(invalid)}
	})
	return found.file, slices.Clone(found.problems)
}

func parseBody(name string, src []byte) (hcl.Body, diag.List) {
	isJSON := strings.HasSuffix(name, ".json")
	if problems := checkBytes(name, src, isJSON); problems != nil {
		return nil, problems
	}
	if isJSON {
		if problems := checkJSONNesting(name, src); problems != nil {
			return nil, problems
		}
		file, invalid := hcljson.Parse(src, name)
		return file.Body, syntaxErrors(invalid)
	}
	// Measuring the depth takes a second pass of the lexer, which most files can be spared.
	measureFirst := mostLevels(src) > safeToParse
	if measureFirst {
		if problems := checkNativeNesting(name, src); problems != nil {
			return nil, problems
		}
	}
	file, invalid := hclsyntax.ParseConfig(src, name, hcl.InitialPos)
	if body, _ := file.Body.(*hclsyntax.Body); !measureFirst && (invalid.HasErrors() || !isShallow(body, src, MaxNesting)) {
		if problems := checkNativeNesting(name, src); problems != nil {
			return nil, problems
		}
	}
	return file.Body, syntaxErrors(invalid)
}

func checkBytes(name string, src []byte, isJSON bool) diag.List {
	at := diag.Place{File: name, Line: 1}
	switch {
	case len(src) > MaxFileSize:
		return diag.List{diag.Errorf(at, "the file is larger than %d MiB", MaxFileSize>>20).WithFix("Split it into several files.")}
	case bytes.HasPrefix(src, []byte{0xff, 0xfe}), bytes.HasPrefix(src, []byte{0xfe, 0xff}):
		return diag.List{diag.Errorf(at, "the file is saved as UTF-16, which Terraform cannot read").WithFix("Save it as UTF-8.")}
	case isJSON && bytes.HasPrefix(src, []byte("\ufeff")):
		return diag.List{diag.Errorf(at, "the file starts with a byte-order mark (BOM), which Terraform refuses in JSON").
			WithFix("Save it as UTF-8 without a byte-order mark.")}
	}
	return nil
}

const (
	syntaxFix = "Correct the syntax; `terraform validate` shows the line."
	// maxSyntaxErrors cuts off the errors that only follow from the first ones.
	maxSyntaxErrors = 10
)

func syntaxErrors(invalid hcl.Diagnostics) diag.List {
	var problems diag.List
	for _, found := range invalid[:min(len(invalid), maxSyntaxErrors)] {
		var at diag.Place
		if found.Subject != nil {
			at = Place(*found.Subject)
		}
		problem := diag.Errorf(at, "the file does not parse: %s", found.Summary).WithFix(syntaxFix)
		// HCL puts any text from the file in quotation marks.
		if found.Detail != "" && !strings.ContainsAny(found.Detail, "\"'\n") {
			problem.Message += ". " + strings.TrimSuffix(found.Detail, ".")
		}
		problems = append(problems, problem)
	}
	return problems
}

// Place is where a range starts.
func Place(r hcl.Range) diag.Place { return diag.Place{File: r.Filename, Line: r.Start.Line} }
