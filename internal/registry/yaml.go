package registry

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	maxDepth = 32
	// maxValues bounds the registry with its aliases expanded, and again with its defaults filled in.
	maxValues = 10_000_000
	// bytesPerValue makes long text count as several values.
	bytesPerValue = 32
)

// parser turns YAML into nodes, with aliases and merge keys resolved.
type parser struct {
	*problems
	file string
	// anchored holds each anchor's node, and nil while that node is being read.
	anchored map[*yaml.Node]*node
	values   int
	// broken is set once part of the registry cannot be read at all.
	broken bool
}

// documents gives the documents of one file, less the empty ones.
func (p *parser) documents(file string, content []byte) []*node {
	p.file, p.anchored = file, map[*yaml.Node]*node{}
	var documents []*node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for p.values <= maxValues {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				p.abort(syntaxError(file, content, err))
			}
			break
		}
		if root := p.convert(document.Content[0], 1); !root.is(null) {
			documents = append(documents, root)
		}
	}
	return documents
}

func (p *parser) abort(d diag.Diagnostic) {
	p.broken = true
	p.add(d)
}

// syntaxError locates the library's error, which has its line only in its text.
func syntaxError(file string, content []byte, err error) diag.Diagnostic {
	at, cause := diag.Place{File: file}, strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, located := strings.CutPrefix(cause, "line "); located {
		var line string
		line, cause, _ = strings.Cut(rest, ": ")
		at.Line, _ = strconv.Atoi(line)
	}
	fix := "Check the indentation and the brackets from this line on. Quote a value that starts with { * @ or holds \": \"."
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(content), []byte("```")):
		fix = "Remove the lines with ``` that came with it from a Markdown page."
	case strings.Contains(cause, "tab"), strings.Contains(cause, "cannot start any token"):
		fix = "Indent with spaces, never a tab. Quote a value that starts with @, % or `."
	case strings.Contains(cause, "anchor"):
		fix = "Define the anchor earlier in the same file, or quote a value that starts with *."
	case strings.Contains(cause, "UTF"), strings.Contains(cause, "control characters"):
		fix = "Save the file as UTF-8, without control characters."
	case strings.Contains(cause, "max depth"):
		fix = "Flatten it: the limit is " + strconv.Itoa(maxDepth) + " levels of nesting."
	}
	if before, _, pasted := bytes.Cut(content, []byte("\u00a0")); pasted {
		fix += fmt.Sprintf(" Line %d has a no-break space, which YAML does not take for a space.", 1+bytes.Count(before, []byte("\n")))
	}
	return diag.Errorf(at, "this is not valid YAML: %s", cause).WithFix("%s", fix)
}

func (p *parser) convert(source *yaml.Node, level int) *node {
	n := &node{at: diag.Place{File: p.file, Line: source.Line}, size: 1 + len(source.Value)/bytesPerValue, depth: 1}
	if p.values > maxValues {
		return n
	}
	if source.Kind == yaml.AliasNode {
		n = p.alias(source, n)
	}
	if level+n.depth-1 > maxDepth {
		p.abort(diag.Errorf(n.at, "this is nested more than %d levels deep", maxDepth).WithFix("Flatten it."))
		return n.asRefused()
	}
	if p.values += n.size; p.values > maxValues {
		p.abort(diag.Errorf(diag.Place{File: p.file, Line: source.Line}, "with its aliases expanded, the registry is too large: the limit is %d values", maxValues).
			WithFix("Do not nest aliases of aliases. Put shared values in defaults."))
		return n.asRefused()
	}
	if source.Kind != yaml.AliasNode {
		p.fill(n, source, level)
	}
	return n
}

func (p *parser) alias(source *yaml.Node, unresolved *node) *node {
	if target := p.anchored[source.Alias]; target != nil {
		return target
	}
	if !p.broken {
		p.abort(diag.Errorf(unresolved.at, "the alias *%s is inside its own anchor", source.Value).WithFix("Write the value out."))
	}
	return unresolved
}

func (p *parser) fill(n *node, source *yaml.Node, level int) {
	switch source.Kind {
	case yaml.SequenceNode:
		n.kind = list
		for _, item := range source.Content {
			n.items = append(n.items, p.child(n, item, level))
		}
	case yaml.MappingNode:
		n.kind = mapping
		p.fillMapping(n, source, level)
	default:
		n.kind, n.text = scalarKinds[source.ShortTag()], source.Value
	}
	if source.Style&yaml.TaggedStyle != 0 && source.Tag != "!!str" {
		p.add(diag.Errorf(n.at, "the YAML tag %s has no meaning here", quote(source.Tag)).WithFix("Remove it, or quote a value that starts with !."))
		*n = *n.asRefused()
	}
	if source.Anchor != "" {
		p.anchored[source] = n
	}
}

var scalarKinds = map[string]kind{
	"!!null": null, "!!str": text, "!!timestamp": text, "!!merge": text, "!!int": integer, "!!float": decimal, "!!bool": boolean,
}

func (p *parser) child(parent *node, source *yaml.Node, level int) *node {
	n := p.convert(source, level+1)
	parent.size += n.size
	parent.depth = max(parent.depth, n.depth+1)
	return n
}

func (p *parser) fillMapping(n *node, source *yaml.Node, level int) {
	var merged []*node
	n.entries = make([]entry, 0, len(source.Content)/2)
	keys := make(map[string]*node, len(source.Content)/2)
	for pair := range slices.Chunk(source.Content, 2) {
		key, value := p.child(n, pair[0], level), p.child(n, pair[1], level)
		switch first := keys[key.text]; {
		case key.is(refused):
		case key.is(list) || key.is(mapping):
			p.add(diag.Errorf(key.at, "a list or a map cannot be a field's name").WithFix("Quote text that starts with { or [."))
		case first != nil:
			p.add(givenTwice(key, first))
		case pair[0].Tag == "!!merge":
			keys[key.text], merged = key, p.mergeSources(key, value)
		default:
			keys[key.text], n.entries = key, append(n.entries, entry{key, value})
		}
	}
	for _, from := range merged {
		for _, e := range from.entries {
			if keys[e.key.text] == nil {
				keys[e.key.text], n.entries = e.key, append(n.entries, e)
			}
		}
	}
}

// mergeSources lists the maps that a merge key names. The first to have a field wins.
func (p *parser) mergeSources(key, value *node) []*node {
	sources := []*node{value}
	if value.is(list) {
		sources = value.items
	}
	if slices.ContainsFunc(sources, func(n *node) bool { return !n.is(mapping) && !n.is(refused) }) {
		p.add(diag.Errorf(key.at, "<< merges only maps").WithFix("Write <<: *anchor, or <<: [*first, *second]."))
	}
	return sources
}

func givenTwice(again, first *node) diag.Diagnostic {
	if again.text != first.text {
		return diag.Errorf(again.at, "%s differs only by case from %s at %s", quote(again.text), quote(first.text), first.at).
			WithFix("Names ignore case. Rename or remove one of them.")
	}
	return diag.Errorf(again.at, "%s is defined twice: here and at %s", quote(again.text), first.at).
		WithFix("Rename or remove the duplicate, or join the two.")
}
