package labcli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/examples"
	"github.com/rpp-project/rpp/internal/lab"
)

func TestBadInput(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "s.txtar")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{nil, 2, "a command is needed"},
		{[]string{"run"}, 2, "rpp-lab run --help"},
		{[]string{"fly"}, 2, "unknown command"},
		{[]string{"run", "absent.txtar"}, 1, "absent.txtar"},
		{[]string{"run", write("# Nothing.\n")}, 1, "no steps"},
		{[]string{"run", write("hold\njump 1\nmerge one\n")}, 1, "s.txtar:2: error: unknown step"},
		{[]string{"run", write("hold\njump 1\nmerge one\n")}, 1, "s.txtar:3: error: cannot read"},
		{[]string{"run", write("hold\n")}, 1, "not beside rpp-lab"},
		{[]string{"run", write("hold\n"), "--emulator", "localstack"}, 2, "only moto"},
		{[]string{"run", write("hold\n"), "--emulator", "moto"}, 1, "moto_server, which is not on PATH\n  fix: install"},
	} {
		var out strings.Builder
		if status := Main(c.args, &out, &out); status != c.status || !strings.Contains(out.String(), c.says) {
			t.Errorf("%v: status %d, want %d and %q in:\n%s", c.args, status, c.status, c.says, &out)
		}
	}
}

func TestEveryStepOfTheDemoIsNarrated(t *testing.T) {
	scenario, problems := lab.Parse(examples.DemoName, examples.Demo)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	for _, line := range scenario.Lines {
		if !line.Expectation && len(line.Notes) == 0 {
			t.Errorf("%s has no narration", line.Place)
		}
	}
}

func TestMarkdown(t *testing.T) {
	source := "<!-- marker -->\n## Plan\n\n> [!CAUTION]\n> Destroys `a` &amp; b\\_c\n\n| Workspace | Add |\n|---|---|\n| **app** | 1 |\n\n" +
		"- one\n- two\n\n<details><summary>Text</summary>\n\n```diff\n+ a <b>\n```\n\n</details>\n"
	want := "Plan\n\n▌ CAUTION: Destroys a & b_c\n\nWorkspace   Add   \napp         1\n\n• one\n• two\n\n▾ Text\n    + a <b>"
	screen := newTerminal(nil)
	for _, want := range []string{want, strings.Replace(want, "+ a <b>", "(as shown above)", 1)} {
		if got := screen.markdown(source); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}
