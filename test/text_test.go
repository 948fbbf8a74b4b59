package e2e

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/render"
)

// unruly tries each way out of a code fence, a log and an output file. Its label shows that it arrived.
func unruly(label string) string {
	return label + "\n```\n````\n@victim <img src=x> `@victim`\n</details>\n" + render.Marker +
		"::notice::forged\n  ::set-output name=forged::1\r::notice::forged\nand ##[warning]forged\nEOF\nforged=1\n"
}

// unrulyName is the same for a file's name. A carriage return ends a line for the runner and for Markdown.
func unrulyName(label string) string {
	return label + "\r```\r@victim <img src=x> `@victim`\r::notice::forged\r##[warning]forged\rforged=1"
}

// unrulyCode puts that text in place of each "<label>".
func unrulyCode(code string) []byte {
	escape := strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace
	return []byte(regexp.MustCompile(`"<[a-z-]+>"`).ReplaceAllStringFunc(code, func(label string) string {
		return `"` + escape(unruly(strings.Trim(label, `"<>`))) + `"`
	}))
}

func (r rig) propose(base string, files ...githubsim.File) {
	r.t.Helper()
	event, err := r.GitHub.Open(r.t.Context(), "app-dev", githubsim.Proposal{
		Change: githubsim.Change{Message: unruly("title"), Files: files}, Base: base,
	})
	check(r.t, err)
	check(r.t, r.Trigger(r.t.Context(), event))
}

func TestTextStaysTextThroughAnApply(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	r.propose("", githubsim.File{Path: "app/" + unrulyName("changed-file") + ".tf", Data: unrulyCode(`
resource "terraform_data" "queue" {
  for_each = toset(["<resource-key>"])
  input    = "<attribute>"
}
output "note" {
  value = "<output-value>"
}
resource "terraform_data" "reader" {
  for_each = toset(["<failed-key>"])
  lifecycle {
    precondition {
      condition     = alltrue([for queue in terraform_data.queue : queue.id == "ready"])
      error_message = "<apply-error>"
    }
  }
}
`)})
	r.do("expect status 1 rpp/plan success", "expect says 1 resource-key", "expect says 1 attribute", "expect says 1 output-value")

	// A person's copy of the plan comment is not rpp's, and is left alone.
	_, err := r.GitHub.Comment("dns-dev", 1, render.Marker+"No changes.")
	check(t, err)
	r.do("review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect assumed app-apply", "expect says 1 apply-error")
	contains(t, "the apply's log", r.job("apply app").Log, "resource-key", "apply-error")
	r.staysText()
}

func TestTextStaysTextInErrors(t *testing.T) {
	t.Parallel()
	for label, file := range map[string]githubsim.File{
		"plan-error": {Path: "app/main.tf", Data: unrulyCode(`
resource "terraform_data" "queue" {
  lifecycle {
    precondition {
      condition     = path.module == ""
      error_message = "<plan-error>"
    }
  }
}
`)},
		"backend-key":       {Path: "app/backend.tf", Data: unrulyCode("terraform {\n  backend \"s3\" {\n    key = \"<backend-key>\"\n  }\n}\n")},
		"unparsed-file":     {Path: "app/" + unrulyName("unparsed-file") + ".tf", Data: []byte("``` @victim ##[warning]forged\n")},
		"unformatted-file":  {Path: "app/" + unrulyName("unformatted-file") + ".tf", Data: []byte("locals {\na=<<T\n" + strings.ReplaceAll(unruly("text"), "\r", "\n") + "T\n}\n")},
		"unregistered-root": {Path: unrulyName("unregistered-root") + "/main.tf", Data: []byte("terraform {\n  backend \"s3\" {}\n}\n")},
	} {
		t.Run(label, func(t *testing.T) {
			t.Parallel()
			r := start(t, "", lab.Options{})
			r.propose("", file)
			r.do("expect status 1 rpp/plan failure", "expect says 1 "+label)
			r.staysText()
		})
	}
}

func TestTextStaysTextInBranchesAndCommands(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	// Git allows no space, colon or bracket in a branch's name.
	r.propose("base-branch`@victim`<img/src=x>```<!--", githubsim.File{Path: "app/main.tf", Data: []byte("resource \"terraform_data\" \"queue\" {}\n")})
	r.do("comment app-dev 1 'rpp apply'", "expect says 1 wrong-base", "expect says 1 base-branch")
	r.do("comment app-dev 1 'rpp apply word`@victim`##[warning]forged'", "expect says 1 bad-command", "expect says 1 @victim")
	r.staysText()
}

// staysText checks everything that rpp has written so far.
func (r rig) staysText() {
	r.t.Helper()
	seen := r.SoFar()
	planComments := map[int64]bool{}
	for _, comment := range seen.Writes {
		body, isPlan := strings.CutPrefix(comment.Body, render.Marker)
		if isPlan {
			planComments[comment.ID] = true
		}
		if comment.User == "dns-dev" {
			r.t.Errorf("rpp rewrote a person's comment:\n%s", comment.Body)
		}
		r.inert("a comment", body)
	}
	if len(planComments) != 1 {
		r.t.Errorf("%d comments pass for the plan comment", len(planComments))
	}
	for _, job := range seen.Jobs {
		r.inert("the summary of "+job.Name(), job.Summary)
		for _, line := range strings.FieldsFunc(job.Log, func(c rune) bool { return c == '\n' || c == '\r' }) {
			// The runner reads one command from a line, so the rest of one of rpp's own is only its data.
			if !ownCommand.MatchString(line) && (strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[")) {
				r.t.Errorf("the log of %s issues a command: %q", job.Name(), line)
			}
		}
		for name, value := range job.Outputs {
			if name == "forged" || strings.Contains(value, "forged") {
				r.t.Errorf("users' text reached the output %s of %s", name, job.Name())
			}
		}
	}
}

var ownCommand = regexp.MustCompile(`^::(group|endgroup|error|warning)( file=[^:]*)?::`)

// inert renders Markdown, and fails if any of the unruly text lies outside code or has become HTML.
func (r rig) inert(what, markdown string) {
	r.t.Helper()
	var page bytes.Buffer
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	check(r.t, gfm.Convert([]byte(markdown), &page))
	open := map[string]int{}
	for tokens := html.NewTokenizer(&page); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		switch token.Type {
		case html.StartTagToken:
			open[token.Data]++
		case html.EndTagToken:
			open[token.Data]--
		default:
		}
		mentions := token.Type == html.TextToken && open["code"] == 0 && strings.Contains(token.Data, "@victim")
		if mentions || token.Type == html.CommentToken || open["img"] > 0 || open["details"] < 0 {
			r.t.Errorf("users' text made %q in %s:\n%s", token, what, markdown)
			return
		}
	}
}
