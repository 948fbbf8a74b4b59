package affected

import (
	"bytes"
	"slices"

	"github.com/rpp-project/rpp/internal/affected/reads"
	"github.com/rpp-project/rpp/internal/tfcode"
)

// maxSkimDepth is how far strings may nest before the parser, which has its own limit, takes over.
const maxSkimDepth = 32

// skimmer outlines a file of native syntax in one pass. It knows where comments, strings and blocks begin and end,
// and nothing of expressions, so it does not notice every error of syntax.
type skimmer struct {
	src []byte
	// text is src again, from which a name can be cut without a copy.
	text    string
	at      int
	outline outline
	doubt   bool
	// block is the type of the present top-level block, and header counts that and its labels.
	block  string
	header int
	// depth counts open brackets and interpolations, and nesting the latter alone.
	depth, nesting int
	// inArgument says that this skimmer only seeks the comma after a call's argument.
	inArgument bool
}

// skim gives a file's outline, and whether that is certainly what the parser would find. Of paths it notes too much
// rather than too little.
func skim(src []byte) (outline, bool) {
	s := skimmer{src: src, text: string(src)}
	s.code(-1)
	return s.outline, !s.doubt && s.depth == 0
}

const (
	letter = 1 << iota
	inName
	// The skimmer can pass over an inert byte in code, and over a plain one in a string.
	inert
	plain
)

var classes = func() (classes [256]uint8) {
	for c := range classes {
		switch {
		case c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c == '_':
			classes[c] = letter | inName
		case c >= '0' && c <= '9':
			classes[c] = inName
		case c == '-':
			classes[c] = inName | inert
		case bytes.IndexByte([]byte(" \t\r\n.:?!*+>&|%~"), byte(c)) >= 0:
			classes[c] = inert
		}
		if bytes.IndexByte([]byte("\"\\$%.\n"), byte(c)) < 0 {
			classes[c] |= plain
		}
	}
	return classes
}()

func (s *skimmer) skip(class uint8) {
	src, at := s.src, s.at
	for at < len(src) && classes[src[at]]&class != 0 {
		at++
	}
	s.at = at
}

func (s *skimmer) has(text string) bool {
	return len(s.src)-s.at >= len(text) && string(s.src[s.at:s.at+len(text)]) == text
}

func (s *skimmer) skipPast(text string) bool {
	at := bytes.Index(s.src[s.at:], []byte(text))
	if s.at += at + len(text); at < 0 {
		s.at = len(s.src)
	}
	return at >= 0
}

// ahead gives what follows, less the blanks at its start.
func (s *skimmer) ahead() []byte {
	rest := s.src[s.at:]
	for len(rest) > 0 && (rest[0] == ' ' || rest[0] == '\t') {
		rest = rest[1:]
	}
	return rest
}

// code reads until a bracket closes at the given depth.
func (s *skimmer) code(until int) {
	for s.skip(inert); s.at < len(s.src); s.skip(inert) {
		c := s.src[s.at]
		if classes[c]&letter != 0 {
			s.name()
			continue
		}
		s.at++
		switch {
		case c == ',':
			if s.inArgument && s.depth == argumentDepth {
				return
			}
		case c == '=':
			s.doubt = s.doubt || s.depth == 0
		case c == '{', c == '[', c == '(':
			if s.depth++; s.depth == 1 {
				s.doubt = s.doubt || s.block == "module" && s.header != 2 || s.block == "terraform" && s.header != 1
			}
		case c == '}', c == ']', c == ')':
			if s.depth--; s.depth == until {
				s.doubt = s.doubt || until < 0
				return
			}
			if s.depth == 0 {
				s.header = 0
			}
		case c == '"':
			s.quoted()
		case c == '#', c == '/' && s.has("/"):
			s.skipPast("\n")
		case c == '/' && s.has("*"):
			s.at++
			s.doubt = !s.skipPast("*/") || s.doubt
		case c == '<' && s.has("<"):
			s.heredoc()
		case c == '<', c == '/':
		case classes[c]&inName != 0: // A letter after a digit may be an exponent.
			s.doubt = s.doubt || s.at < len(s.src) && classes[s.src[s.at]]&letter != 0
		default:
			s.doubt = true
		}
	}
}

func (s *skimmer) name() {
	start := s.at
	s.skip(inName)
	name := s.text[start:s.at]
	switch {
	case s.depth == 0:
		if s.header++; s.header == 1 {
			s.block = name
		}
	case len(name) < len("file"), start > 0 && s.src[start-1] == '.':
	case s.depth == 1 && s.block == "module" && name == "source":
		s.source()
	case s.depth == 1 && s.block == "terraform" && (name == "backend" || name == "cloud"):
		s.backend(name == "backend")
	case name == "path":
		if rest := s.ahead(); !bytes.HasPrefix(rest, []byte("=")) || bytes.HasPrefix(rest, []byte("==")) || bytes.HasPrefix(rest, []byte("=>")) {
			s.outline.mayRead = true
			s.outline.leads.NotePath(rest)
		}
	default:
		s.outline.mayRead = s.outline.mayRead || reads.IsFunction(name) || s.block != "terraform" && reads.IsArgument(name)
		if !s.inArgument && mayBeCall(s.ahead()) {
			s.outline.leads.NoteFunction(name, s.argument)
		}
	}
}

// Between brackets, a line may end anywhere.
func mayBeCall(rest []byte) bool {
	return len(rest) > 0 && (rest[0] == '(' || rest[0] == '\r' || rest[0] == '\n' || rest[0] == '#' || rest[0] == '/')
}

// maxArgument is how far the skimmer looks ahead, so that calls within calls take neither quadratic time nor the stack.
const maxArgument = tfcode.MaxNesting

// argument gives the source of an argument of the call whose name has just been read.
func (s *skimmer) argument(index int) []byte {
	if !s.has("(") {
		return nil
	}
	end := min(s.at+maxArgument, len(s.src))
	ahead := skimmer{src: s.src[:end], text: s.text[:end], at: s.at + len("("), depth: argumentDepth, inArgument: true}
	for ; ahead.depth == argumentDepth; index-- {
		start := ahead.at
		if ahead.code(argumentDepth - 1); ahead.doubt || ahead.at >= end {
			break
		}
		if index == 0 {
			return s.src[start : ahead.at-1]
		}
	}
	return nil
}

// argumentDepth is below every depth at which blocks and their settings stand.
const argumentDepth = 2

// literal splits off a quoted string that holds no escape and no interpolation, and the blanks after it.
func literal(src []byte) (text, rest []byte, ok bool) {
	if src, ok = bytes.CutPrefix(bytes.TrimLeft(src, " \t"), []byte(`"`)); !ok {
		return nil, nil, false
	}
	text, rest, ok = bytes.Cut(src, []byte(`"`))
	odd := slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' || c == '\\' || c == '{' })
	return text, bytes.TrimLeft(rest, " \t"), ok && !odd
}

func (s *skimmer) source() {
	rest, assigned := bytes.CutPrefix(s.ahead(), []byte("="))
	text, rest, ok := literal(rest)
	ends := len(rest) > 0 && (bytes.IndexByte([]byte("\r\n#}"), rest[0]) >= 0 || bytes.HasPrefix(rest, []byte("//")))
	if !assigned || !ok || !ends {
		s.doubt = true
		return
	}
	s.outline.addSource(string(text), true)
	s.at = len(s.src) - len(rest)
}

func (s *skimmer) backend(labelled bool) {
	rest, ok := s.ahead(), true
	if labelled {
		_, rest, ok = literal(rest)
	}
	if ok && bytes.HasPrefix(rest, []byte("{")) {
		s.outline.backend = true
	} else {
		s.doubt = true
	}
}

func (s *skimmer) quoted() {
	if s.depth == 0 {
		s.header++
	}
	start := s.at
	for s.skip(plain); s.at < len(s.src) && !s.has("\n"); s.skip(plain) {
		switch s.src[s.at] {
		case '"':
			text := s.text[start:s.at]
			s.at++
			if reads.IsArgument(text) {
				rest := s.ahead() // It may be an object's key.
				s.outline.mayRead = s.outline.mayRead || len(rest) > 0 && bytes.IndexByte([]byte("=:/"), rest[0]) >= 0
			}
			return
		case '\\':
			s.doubt = s.doubt || s.has(`\u`) || s.has(`\U`)
			s.at = min(s.at+2, len(s.src))
		default:
			s.mark()
		}
	}
	s.doubt = true
}

// mark reads one byte of a template that is not plain, and any interpolation that it starts.
func (s *skimmer) mark() {
	switch {
	case s.has("."):
		s.outline.mayRead = s.outline.mayRead || s.has("..")
		s.outline.leads.NoteDot(s.src, s.at)
		s.at++
	case s.has("${"), s.has("%{"):
		s.at += 2
		if s.nesting++; s.nesting > maxSkimDepth {
			s.doubt, s.at = true, len(s.src)
		}
		s.depth++
		s.code(s.depth - 1)
		s.nesting--
	case s.has("$${"), s.has("%%{"):
		s.at += 3
		s.doubt = s.doubt || s.has("$") || s.has("%") || s.has("~")
	default:
		s.doubt = s.doubt || s.has("$$") || s.has("%%") || s.has("$%") || s.has("%$")
		s.at++
	}
}

func (s *skimmer) heredoc() {
	if s.at++; s.has("-") {
		s.at++
	}
	start := s.at
	s.skip(inName)
	marker := s.src[start:s.at]
	if len(marker) == 0 || !s.has("\n") && !s.has("\r\n") {
		s.doubt = true
		return
	}
	for s.skipPast("\n") {
		line, _, _ := bytes.Cut(s.src[s.at:], []byte("\n"))
		if bytes.Equal(bytes.TrimSpace(line), marker) {
			s.at += len(line)
			return
		}
		for s.skip(plain); s.at < len(s.src) && !s.has("\n"); s.skip(plain) {
			s.mark()
		}
	}
	s.doubt = true
}
