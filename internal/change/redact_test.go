package change

import (
	"fmt"
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for _, c := range []struct {
		secrets    []string
		text, want string
	}{
		{[]string{"hunter2"}, "a hunter2 b\n", "a * b\n"},
		{[]string{"abcdef", "defghi"}, "abcdefghi.", "*."},
		{[]string{"a", "to", ""}, `add to x = "a" -> "to"`, `add to x = * -> *`},
		{[]string{`say "hi" \o/`}, `x = "say \"hi\" \\o/"`, `x = "*"`},
		{[]string{"first\r\nab\r\n}\r\n"}, "    - first\n    - ab\n  }\n", "    - *\n    - *\n  }\n"},
		{[]string{`{"key":["inner"]}`}, `+ key = ["inner"]`, `+ key = ["*"]`},
		{[]string{"will be destroyed"}, "  # a.b[\"x y\"] will be destroyed\n x = \"will be destroyed\"", "  # a.b[\"x y\"] will be destroyed\n x = \"*\""},
		{[]string{"  # a.b will be destroyed"}, "  # a.b will be destroyed\n        # a.b will be destroyed\n", "  # a.b will be destroyed\n        *\n"},
		{[]string{"1 to destroy"}, "Plan: 0 to add, 1 to destroy.\n", "Plan: 0 to add, 1 to destroy.\n"},
		{[]string{"hunter2"}, `  # (imported from "hunter2")`, `  # (imported from "*")`},
	} {
		if got := strings.ReplaceAll(NewRedactor(c.secrets...).Redact(c.text), mask, "*"); got != c.want {
			t.Errorf("%q in %q: got %q", c.secrets, c.text, got)
		}
	}
	var none *Redactor
	if none.Add("text"); none.Redact("text") != "text" {
		t.Error("a nil redactor changed the text")
	}
}

// BenchmarkRedact masks 10,000 secrets with a common start.
func BenchmarkRedact(b *testing.B) {
	redactor := NewRedactor()
	var text strings.Builder
	for i := range 10_000 {
		redactor.Add(fmt.Sprint("secret-", i))
		fmt.Fprintf(&text, "%s      + output = \"secret-%d\"\n", strings.Repeat("      + name   = \"an ordinary value\"\n", 10), i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		redactor.Redact(text.String())
	}
}
