package labcli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// style is the number of an ANSI text style.
type style int

const (
	bold   style = 1
	faint  style = 2
	red    style = 31
	green  style = 32
	yellow style = 33
	cyan   style = 36
)

// terminal writes for a person. It uses colour only on a real terminal.
type terminal struct {
	out    io.Writer
	colour bool
	// shown holds the blocks of code printed so far. A comment is rewritten often, with the same plan in it.
	shown map[string]bool
}

func newTerminal(out io.Writer) terminal {
	t := terminal{out: out, shown: map[string]bool{}}
	if file, ok := out.(*os.File); ok && os.Getenv("NO_COLOR") == "" {
		info, err := file.Stat()
		t.colour = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return t
}

func (t terminal) paint(s style, text string) string {
	if !t.colour {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", s, text)
}

var (
	blankLines = regexp.MustCompile(`\n{3,}`)
	alertMark  = regexp.MustCompile(`^\[!([A-Z]+)\]\s*`)
	diffStyles = map[byte]style{'+': green, '-': red, '!': yellow, '~': yellow}
)

// markdown shows a comment roughly as GitHub does, with its folded parts open. It goes through HTML, since a
// comment mixes the two.
func (t terminal) markdown(source string) string {
	var page bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := converter.Convert([]byte(source), &page); err != nil {
		return source
	}
	document, err := html.Parse(&page)
	if err != nil {
		return source
	}
	return strings.Trim(blankLines.ReplaceAllString(t.children(document), "\n\n"), "\n")
}

func (t terminal) children(parent *html.Node) string {
	var text strings.Builder
	for node := range parent.ChildNodes() {
		switch {
		case node.Type == html.ElementNode:
			text.WriteString(t.element(node))
		case node.Type == html.TextNode && node.Data != "\n":
			text.WriteString(node.Data)
		}
	}
	return text.String()
}

func (t terminal) element(node *html.Node) string {
	if node.Data == "table" {
		return table(node) + "\n"
	}
	text := t.children(node)
	switch node.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return t.paint(bold, text) + "\n\n"
	case "b", "strong":
		return t.paint(bold, text)
	case "p", "details":
		return text + "\n\n"
	case "ul", "ol":
		return "\n" + text + "\n"
	case "br":
		return " "
	case "li":
		return "• " + strings.ReplaceAll(strings.TrimSpace(blankLines.ReplaceAllString(text, "\n")), "\n", "\n  ") + "\n"
	case "summary":
		return "▾ " + text + "\n"
	case "blockquote":
		text = blankLines.ReplaceAllString(strings.TrimSpace(text), "\n")
		return "▌ " + strings.ReplaceAll(alertMark.ReplaceAllString(text, "$1: "), "\n", "\n▌ ") + "\n\n"
	case "pre":
		return t.code(text) + "\n"
	}
	return text
}

func (t terminal) code(text string) string {
	if t.shown[text] {
		return "    " + t.paint(faint, "(as shown above)") + "\n"
	}
	t.shown[text] = true
	var block strings.Builder
	for line := range strings.Lines(text) {
		shown := strings.TrimSuffix(line, "\n")
		if s, ok := diffStyles[line[0]]; ok {
			shown = t.paint(s, shown)
		}
		block.WriteString("    " + shown + "\n")
	}
	return block.String()
}

// table leaves colour out, since its codes would count towards a column's width.
func table(node *html.Node) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for inner := range node.Descendants() {
		if inner.Type != html.ElementNode {
			continue
		}
		switch inner.Data {
		case "tr":
			fmt.Fprintln(columns)
		case "th", "td":
			fmt.Fprint(columns, terminal{}.children(inner), "\t")
		}
	}
	_ = columns.Flush() // A strings.Builder cannot fail.
	return text.String() + "\n"
}
