package reads

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/tfcode"
)

// Leads is what some text holds from which a path out of the root could be built. It is found without parsing, and
// errs towards too much.
//
// A relative path starts at the root, so it can leave only by "..", and it ends up at what is written after the last
// one. That text is a landing: "../../data/${name}" lands at "data", in whichever folder the climb ends.
type Leads struct {
	// Landings are in lower case. An empty one could be anywhere.
	Landings []string
	// Cuts holds the texts that a function may take out of a path. An empty one stands for any.
	Cuts []string
	// Opened holds a part of the path of each file whose content may become part of another. An empty one is any file.
	Opened []string
	// Module says that the module's own path may be used, and Absolute the root's path from the top.
	Module, Absolute bool
	// Loose says that such a path is handled as a text, and is not just the start of a longer one.
	Loose bool
}

// Add joins other leads to these.
func (l *Leads) Add(other Leads) {
	for _, landing := range other.Landings {
		l.Landings = added(l.Landings, landing)
	}
	for _, cut := range other.Cuts {
		l.Cuts = added(l.Cuts, cut)
	}
	for _, part := range other.Opened {
		l.Opened = added(l.Opened, part)
	}
	l.Module, l.Absolute = l.Module || other.Module, l.Absolute || other.Absolute
	l.Loose = l.Loose || other.Loose || len(l.Cuts) >= maxLeads
}

// maxLeads bounds the work on one file or workspace. Past it, a path may lead anywhere.
const maxLeads = 500

// added keeps a list sorted.
func added(texts []string, text string) []string {
	if len(texts) >= maxLeads {
		text = ""
	}
	at, found := slices.BinarySearch(texts, text)
	if found {
		return texts
	}
	return slices.Insert(texts, at, strings.Clone(text))
}

func isNameByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.'
}

// maxLanding keeps a line of nothing but climbs from taking quadratic time. A shorter landing only matches more.
const maxLanding = 256

// NoteDot looks at the dot at an offset of some text.
func (l *Leads) NoteDot(src []byte, at int) {
	before, rest := byte(' '), src[at+1:]
	if at > 0 {
		before = src[at-1]
	}
	switch {
	case isNameByte(before) && before != '-' && !isEscape(src, at-2):
		return
	case len(rest) > 0 && rest[0] == '.':
		rest = rest[1:]
	case before != '}' || len(rest) > 0 && rest[0] != '/': // A root's "${path.module}./" climbs.
		return
	}
	end := 0
	for end < min(len(rest), maxLanding) && (isNameByte(rest[end]) || rest[end] == '/') {
		end++
	}
	if end > 0 && rest[0] != '/' || before == '\\' && bytes.HasPrefix(rest, []byte("*")) { // The latter is a regular expression.
		return
	}
	var names []string
	for name := range strings.SplitSeq(strings.ToLower(string(rest[:end])), "/") {
		if name == ".." {
			return // The last climb has the landing.
		} else if name != "" && name != "." {
			names = append(names, name)
		}
	}
	l.Landings = added(l.Landings, strings.Join(names, "/"))
}

// isEscape sees that the "n" of "\n../" is no part of a name.
func isEscape(src []byte, at int) bool { return at >= 0 && src[at] == '\\' }

// NotePath looks at what follows the name "path" and any blanks. Between brackets, a line may end anywhere.
func (l *Leads) NotePath(rest []byte) {
	if len(rest) == 0 || strings.IndexByte(".[\r\n#/)", rest[0]) < 0 {
		return
	}
	has := func(text string) bool { return bytes.HasPrefix(rest, []byte(text)) }
	l.Module = l.Module || !has(".root") && !has(".cwd")
	l.Absolute = l.Absolute || !has(".root") && !has(".module")
	l.Loose = l.Loose || !has(".root}/") && !has(".module}/") && !has(".cwd}/")
}

// Argument gives the source of one of a call's arguments, or nothing if that cannot be made out.
type Argument func(index int) []byte

// NoteFunction looks at a call.
func (l *Leads) NoteFunction(name string, argument Argument) {
	switch name {
	case "abspath":
		l.Absolute = true
	case "dirname":
		l.Cuts, l.Loose = added(l.Cuts, ""), true
	case "file":
		l.Opened = added(l.Opened, lastName(parsedArgument(argument(0))))
	case "replace", "trimsuffix":
		if start, whole := tfcode.KnownPrefix(parsedArgument(argument(1))); !whole || start != "" && (name != "replace" || !leavesNoPath(start, argument)) {
			subject := argument(0)
			l.Cuts, l.Loose = added(l.Cuts, strings.ToLower(start)), l.Loose || subject == nil || bytes.Contains(subject, []byte("path"))
		}
	}
}

// leavesNoPath is true of a replace that takes out every slash, and of a pattern, of whose result the tracer knows nothing.
func leavesNoPath(sought string, argument Argument) bool {
	if sought != "/" {
		return isPattern(sought)
	}
	replacement, whole := tfcode.KnownPrefix(parsedArgument(argument(2)))
	return whole && !strings.ContainsAny(replacement, `/\`)
}

func parsedArgument(src []byte) hclsyntax.Expression {
	if expr, invalid := hclsyntax.ParseExpression(src, "", hcl.InitialPos); !invalid.HasErrors() {
		return expr
	}
	return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal}
}

// lastName gives the last name, or part of one, that is written out in a path.
func lastName(expr hclsyntax.Expression) string {
	template, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok {
		return ""
	}
	for _, part := range slices.Backward(template.Parts) {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && isText(literal.Val) {
			text := strings.TrimRight(strings.ToLower(literal.Val.AsString()), `/\`)
			if name := text[strings.LastIndexAny(text, `/\`)+1:]; name != "" {
				return strings.Trim(name, ".")
			}
		}
	}
	return ""
}

// LeadsOfCode is for code that has not been skimmed. Its comments count too.
func LeadsOfCode(src []byte) Leads {
	leads := LandingsIn(src)
	for at := range offsets(src, "path") {
		if at == 0 || !isNameByte(src[at-1]) {
			leads.NotePath(bytes.TrimLeft(src[at+len("path"):], " \t"))
		}
	}
	for name := range calledIn(src) {
		leads.NoteFunction(name, func(int) []byte { return nil })
	}
	return leads
}

// Text is what a file that is not code holds: values, data that is decoded, a chart, a script or a template.
type Text struct {
	Leads
	// Template says that it could be one that reads a file.
	Template bool
}

// UnreadText stands for a file that could hold any path.
var UnreadText = &Text{Leads: Leads{Landings: []string{""}}}

// TextOf gives nil for a file that has no leads.
func TextOf(src []byte) *Text {
	var text Text
	switch {
	case bytes.IndexByte(src, 0) >= 0:
	case callsFileFunction(src):
		text = Text{LeadsOfCode(src), true}
		text.Module = false // A template sees only the variables that it is given.
	default:
		text.Leads = LandingsIn(src)
	}
	if len(text.Landings) == 0 && len(text.Cuts) == 0 && len(text.Opened) == 0 && !text.Absolute {
		return nil
	}
	return &text
}

// Opens reports whether the tracer may look into a file that it can reach.
func (l Leads) Opens(name string, text *Text) bool {
	base := path.Base(name)
	return text.Template || base == chartFile || len(tfcode.AutoVarFiles([]string{base})) > 0 ||
		slices.ContainsFunc(l.Opened, func(part string) bool { return strings.Contains(strings.ToLower(name), part) })
}

// LandingsIn is for a text in which no function is called.
func LandingsIn(src []byte) (leads Leads) {
	for _, sign := range []string{"..", "}./"} {
		for at := range offsets(src, sign) {
			leads.NoteDot(src, at+strings.IndexByte(sign, '.'))
		}
	}
	for _, escaped := range []string{`\u002e`, `\u002E`, `\U0000002`, `\x2e`, `\x2E`} {
		if bytes.Contains(src, []byte(escaped)) {
			leads.Landings = added(leads.Landings, "")
		}
	}
	return leads
}

// callsFileFunction reports whether a text could be a template that reads a file.
func callsFileFunction(src []byte) bool {
	if !bytes.Contains(src, []byte("${")) && !bytes.Contains(src, []byte("%{")) {
		return false
	}
	for name := range calledIn(src) {
		if IsFunction(name) {
			return true
		}
	}
	return false
}

// calledIn yields each name that stands before a bracket or a comment.
func calledIn(src []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, sign := range []string{"(", "/*"} {
			for end := range offsets(src, sign) {
				before := bytes.TrimRight(src[:end], " \t\r\n")
				start := len(before)
				for start > 0 && isNameByte(before[start-1]) {
					start--
				}
				if !yield(string(before[start:])) {
					return
				}
			}
		}
	}
}

func offsets(src []byte, text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			next := bytes.Index(src[at:], []byte(text))
			if at += next; next < 0 || !yield(at) {
				return
			}
		}
	}
}

// Reach gives the starts of names at which a path may land, once the cuts are made. Those of own come last: the
// landings of the modules' paths and of the root's. Unless they are loose, a text that is not written out is taken to cut none of those.
func (l Leads) Reach(own []string) (reach []string) {
	for i, landing := range slices.Concat(l.Landings, own) {
		end := len(landing)
		for _, cut := range l.Cuts {
			if cut != "" || i < len(l.Landings) || l.Loose {
				end = min(end, firstOverlap(landing, cut))
			}
		}
		reach = append(reach, landing[:end])
	}
	return reach
}

// firstOverlap is where a cut could start in a landing. The text may go on after the landing, and a climb comes before it.
func firstOverlap(landing, cut string) int {
	if trimmed := strings.TrimLeft(cut, "./"); trimmed != "" && strings.Contains(cut, "/") && strings.HasPrefix(landing, trimmed[:min(len(trimmed), len(landing))]) {
		return 0
	}
	for at := range len(landing) {
		if strings.HasPrefix(landing[at:], cut) || strings.HasPrefix(cut, landing[at:]) {
			return at
		}
	}
	return len(landing)
}
