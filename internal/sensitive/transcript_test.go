package sensitive

import (
	"strings"
	"testing"
)

func TestATranscriptPassesOnOnlyProgress(t *testing.T) {
	const output = `module.a["x y"].aws_vpc.main: Creating...
aws_vpc.main: Still creating... [id=private, 10s elapsed]
terraform_data.a (local-exec): private
aws_vpc.main: Creation complete after 12s [id=private]
Error: private
name = "private"
`
	var live strings.Builder
	transcript := Transcript{Progress: &live}
	for line := range strings.Lines(output) {
		_, _ = transcript.Write([]byte(line))
	}
	const want = "module.a[\"x y\"].aws_vpc.main: Creating...\naws_vpc.main: Still creating...\naws_vpc.main: Creation complete after 12s\n"
	if live.String() != want || transcript.String() != output {
		t.Errorf("passed on\n%s\nand held\n%s", &live, transcript.String())
	}
}

func TestATranscriptKeepsBothEndsInWholeLines(t *testing.T) {
	var transcript Transcript
	line := "<" + strings.Repeat("x", 100_000) + ">\n"
	for _, text := range append(append([]string{"first\n"}, strings.SplitAfter(strings.Repeat(line, 400), "\n")...), "last\n") {
		_, _ = transcript.Write([]byte(text))
	}
	rest := strings.ReplaceAll(transcript.String(), line, "")
	if rest != "first\n[The middle of the output is left out.]\nlast\n" || len(transcript.String()) > 3*maxHeld+len(line) {
		t.Errorf("beside whole lines, it holds %.200q", rest)
	}
}

func TestPlacesHoldNoValue(t *testing.T) {
	got := places("Error: creating private\n\n  with aws_vpc.main[0],\n  on main.tf line 3, in resource \"aws_vpc\" \"main\":\n   3: private\n")
	if got != "  with aws_vpc.main[0],\n  on main.tf line 3" {
		t.Errorf("got %q", got)
	}
}
