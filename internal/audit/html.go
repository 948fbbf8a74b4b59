package audit

import (
	"crypto/sha256"
	_ "embed" // For the style sheet.
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed page.css
var styles string

// Page builds HTML by hand, because html/template would add 14 MB to rpp. All text that is not rpp's own must go
// through Escape.
type Page struct{ html strings.Builder }

// Printf adds HTML as it stands.
func (p *Page) Printf(format string, args ...any) { fmt.Fprintf(&p.html, format, args...) }

// Escape makes text safe in an element, and in an attribute that has quotes.
func Escape(text string) string { return html.EscapeString(Printable(text)) }

// Start opens a page that can load nothing, and run nothing but the script, which may be empty.
func (p *Page) Start(title, moreStyles, script string) {
	policy := "default-src 'none'; style-src 'unsafe-inline'"
	if script != "" {
		hash := sha256.Sum256([]byte(script))
		policy += "; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
		script = "<script>" + script + "</script>"
	}
	p.Printf(`<!DOCTYPE html>
<html lang="en-GB"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="%s">
<title>%s</title>
<style>%s</style>%s</head><body>
`, policy, Escape(title), styles+moreStyles, script)
}

// End closes the page and writes it.
func (p *Page) End(out io.Writer) error {
	_, err := io.WriteString(out, p.html.String()+"</body></html>\n")
	return err
}

// Incomplete warns of what a report leaves out.
func (p *Page) Incomplete(why string, missing Table) {
	p.Printf(`<section class="alarm"><h2>This report is incomplete</h2><p>%s</p>`, Escape(why))
	p.table("wrap", missing)
	p.Printf("</section>\n")
}

// Chosen describes one filter, as a part of a page's subtitle.
func Chosen(label string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " · " + label + ": " + strings.Join(names, ", ")
}

func (p *Page) table(class string, table Table) {
	p.Printf(`<div class="scroll"><table class="%s">`, class)
	tag := "th"
	for _, row := range table {
		p.Printf("<tr>")
		for _, cell := range row {
			p.Printf("<%s>%s</%[1]s>", tag, Escape(cell))
		}
		p.Printf("</tr>\n")
		tag = "td"
	}
	p.Printf("</table></div>")
}
