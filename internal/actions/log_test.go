package actions

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/rpp-project/rpp/internal/diag"
)

// commandsIn models the runner, leniently: it gives every line that could be read as a command.
func commandsIn(log string) []string {
	var commands []string
	for _, line := range strings.FieldsFunc(log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		compared := strings.NewReplacer("\u200b", "", "\x00", "", "\ufeff", "").Replace(line)
		if strings.HasPrefix(strings.TrimLeftFunc(compared, unicode.IsSpace), "::") || strings.Contains(compared, "##[") {
			commands = append(commands, line)
		}
	}
	return commands
}

func hide(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }

func TestNoTextIssuesACommand(t *testing.T) {
	pieces := []string{
		":", "::", "#", "##", "[", "##[", "\n", "\r", "\r\n", " ", "\t", "\v", "\u00a0", "\u0085", "\u2028", "\u3000",
		"\u200b", "\ufeff", "\x00", "\xff", "add-mask", "]", "%0A", "hunter2", "gone",
	}
	random := rand.New(rand.NewPCG(1, 2))
	dangerous := 0
	for range 10000 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		dangerous += min(1, len(commandsIn(text)))
		var out strings.Builder
		log := NewLog(&out, func(s string) string { return strings.ReplaceAll(s, "gone", "") })
		for rest := text; rest != ""; {
			n := 1 + random.IntN(len(rest))
			fmt.Fprint(log, rest[:n])
			rest = rest[n:]
			switch random.IntN(8) {
			case 0:
				log.Flush()
			case 1:
				log.Printf("%s", text)
			}
		}
		log.Flush()
		if found := commandsIn(out.String()); found != nil {
			t.Fatalf("%q issued %q", text, found)
		}

		out.Reset()
		log.Group(text)
		log.Mask("x" + text)
		log.Annotate(diag.Errorf(diag.Place{File: text}, "%s", text))
		if lines := strings.Count(out.String(), "\n") + strings.Count(out.String(), "\r"); lines != 3 {
			t.Fatalf("three commands with %q took %d lines", text, lines)
		}
	}
	if dangerous < 1000 {
		t.Errorf("only %d inputs held a command", dangerous)
	}
}

func TestWhatTheLogPrints(t *testing.T) {
	var out strings.Builder
	log := NewLog(&out, hide)
	log.Mask("hunter2\n100%")
	log.Mask(" ")
	log.Group("plan hunter2")
	fmt.Fprint(log, "  arn:aws:s3:::b # [x]\r\n\nkey = hun")
	fmt.Fprint(log, "ter2\n ::error::x\nlast")
	log.EndGroup()
	log.Annotate(diag.Warningf(diag.Place{File: "a,b::c.tf", Line: 4}, "hunter2 is weak").WithFix("Change it."))
	want := `::add-mask::hunter2%0A100%25
::group::plan ***
  arn:aws:s3:::b # [x]

key = ***
 : :error::x
last
::endgroup::
::warning file=a%2Cb%3A%3Ac.tf,line=4::a,b::c.tf:4: *** is weak%0A  fix: Change it.
`
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}

func TestConcurrentLinesStayWhole(t *testing.T) {
	var out strings.Builder
	log := NewLog(&out, nil)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 500 {
				fmt.Fprintln(log, "line")
				log.Printf("line")
			}
		})
	}
	writers.Wait()
	if !slices.Equal(strings.Fields(out.String()), slices.Repeat([]string{"line"}, 8000)) {
		t.Error("lines were lost or mixed")
	}
}
