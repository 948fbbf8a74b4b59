package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEmulatorRefusals(t *testing.T) {
	sample, err := os.ReadFile("testdata/every-field.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ old, with, want string }{
		{"localstack@sha256:", "localstack:", "digest"},
		{"kind: localstack", "kind: other", "url is missing"},
		{"kind: localstack", "kind: moto", "token is only for"},
		{"kind: localstack", "kind: localstack\n    url: http://127.0.0.1:4566", "exactly one of"},
	} {
		name := filepath.Join(t.TempDir(), "registry.yaml")
		if err := os.WriteFile(name, []byte(strings.Replace(string(sample), test.old, test.with, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, problems := Load(name); !strings.Contains(problems.String(), test.want) {
			t.Errorf("%q: want %q, got %s", test.with, test.want, problems)
		}
	}
}
