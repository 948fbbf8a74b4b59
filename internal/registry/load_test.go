package registry

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rpp-project/rpp/internal/diag"
)

// head is a valid registry that ends where its workspaces go.
const head = `version: 1
pipeline: {repo: acme/rpp, owner_id: 1, account: "999999999999", region: us-east-1, bucket: records}
defaults:
  repo: acme/infra
  dir: "envs/{name}"
  team: storage
  state: {bucket: states, key: "{name}.tfstate", region: us-east-1, kms_key: alias/states}
  roles: {plan: "arn:aws:iam::111111111111:role/{team}-plan", apply: "arn:aws:iam::111111111111:role/{team}-apply"}
teams:
  storage: {members: [storage-dev, storage-lead]}
  network: {members: [network-dev]}
workspaces:
`

func write(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func load(t testing.TB, content string) (*Registry, diag.List) {
	t.Helper()
	return Load(filepath.Join(write(t, map[string]string{"registry.yaml": content}), "registry.yaml"))
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// wantOne checks that there is one diagnostic, with a fix, and that it prints with the text.
func wantOne(t *testing.T, found diag.List, text string) {
	t.Helper()
	if len(found) != 1 || found[0].Fix == "" || !strings.Contains(found.String(), text) {
		t.Errorf("want one message with %q, got:\n%s", text, found)
	}
}

func TestEveryFieldHoweverItIsSaved(t *testing.T) {
	sample, want := readFile(t, "testdata/every-field.yaml"), readFile(t, "testdata/every-field.json")
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"plain": sample, "crlf": crlf, "bom": "\ufeff" + sample, "utf16": utf16,
		"documents": strings.Replace(sample, "\nteams:", "\n---\n---\nteams:", 1),
	} {
		registry, found := load(t, content)
		got, err := json.MarshalIndent(registry, "", "  ")
		if err != nil || len(found) > 0 || string(got)+"\n" != want {
			t.Errorf("%s: %v\n%s%s", name, err, found, got)
		}
	}
}

func TestTheSampleAndTheManualHaveEveryField(t *testing.T) {
	sample, manual := readFile(t, "testdata/every-field.yaml")+readFile(t, "testdata/estate.yaml"), readFile(t, "../../docs/registry.md")
	var visit func(*shape)
	visit = func(s *shape) {
		if s == nil {
			return
		}
		for _, f := range s.fields {
			if !strings.Contains(sample, f.name+":") || !strings.Contains(manual, f.name+"`") {
				t.Errorf("%s is missing from the sample or from the manual", f.name)
			}
			visit(f.shape)
		}
		visit(s.items)
		visit(s.values)
	}
	visit(documentShape)

	_, example, _ := strings.Cut(manual, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if _, found := load(t, example); len(found) > 0 {
		t.Errorf("the manual's example:\n%s", found)
	}
}

func TestMergeKeys(t *testing.T) {
	registry, found := load(t, head+`
  a: &a {dir: first, engine: opentofu, paused: Release week}
  b: &b {dir: second, plan_by: writers}
  c: {paused: false, description: , <<: [*a, *b]}`)
	if len(found) > 0 {
		t.Fatal(found)
	}
	if c := registry.Workspaces["c"]; c.Dir != "first" || c.Engine != OpenTofu || c.PlanBy != PlanByWriters || c.Paused != "" {
		t.Errorf("got %+v", c)
	}
}

func TestFolder(t *testing.T) {
	files := map[string]string{
		"z.yaml": head, "teams/a.YML": "workspaces: {a: {}}", "empty.yaml": "# Nothing yet.",
		".old.yaml": "[", ".github/ci.yml": "[", "checks/semgrep/rule.yaml": "[", "README.md": "[",
	}
	if registry, found := Load(write(t, files)); len(found) > 0 || registry.Workspaces["a"].State.Key != "a.tfstate" {
		t.Fatal(registry, found)
	}
	for again, first := range map[string]string{
		"workspaces: {A: {}}": "a.YML:1", "defaults: {}": "z.yaml:3", "pipeline: {}": "z.yaml:2", "teams: {network: {}}": "z.yaml:11",
	} {
		files["zz.yaml"] = again
		_, found := Load(write(t, files))
		wantOne(t, found, "zz.yaml:1: error")
		wantOne(t, found, first)
	}
	_, found := Load(t.TempDir())
	wantOne(t, found, "empty")
	_, found = Load(filepath.Join(t.TempDir(), "absent.yaml"))
	wantOne(t, found, "no such file")
}

func TestRules(t *testing.T) {
	root := write(t, map[string]string{
		"registry/a.yaml": head, "registry.yaml": head, "checks/policy/aws/tags.rego": "package main", "checks/semgrep/s3.yaml": "rules: []",
		"checks/policy/README.md": "", "checks/policy/.old.rego": "", "checks/other/x.rego": "",
	})
	for _, path := range []string{"registry", "registry/", "registry.yaml", "."} {
		rules, found := LoadRules(root + "/" + path)
		names := slices.Sorted(maps.Keys(rules))
		if len(found) > 0 || !slices.Equal(names, []string{"policy/aws/tags.rego", "semgrep/s3.yaml"}) || string(rules[names[0]]) != "package main" {
			t.Errorf("%s: got %q %s", path, rules, found)
		}
	}
	_, found := LoadRules(filepath.Join(write(t, map[string]string{"checks/policy/a.rego": "", "r/checks/policy/b.rego": ""}), "r"))
	wantOne(t, found, "both here and in")
}

func many(count int, line string) string {
	var lines strings.Builder
	for i := range count {
		lines.WriteString(strings.NewReplacer("$N", fmt.Sprint(i+1), "$P", fmt.Sprint(i)).Replace(line) + "\n")
	}
	return lines.String()
}

func TestOneBadDefaultIsOneMessage(t *testing.T) {
	for _, edit := range []struct{ old, new, want string }{
		{"bucket: states", "bucket: States", ":7: error"},
		{"bucket: states", "bukcet: states", `Did you mean "bucket"`},
		{"{name}.tfstate", "{name}/*", "and 189 more"},
		{"{name}.tfstate", "{names}", `Did you mean "{name}"`},
		{"{name}.tfstate", "one", "same state"},
		{"envs/{name}", "../{name}", ":5: error"},
		{"envs/{name}", "{dir}", "cannot be made from"},
		{", kms_key: alias/states", "", "state.kms_key is missing from"},
		{"alias/states", "none", "warning"},
		{"team: storage", "team: storge", `Did you mean "storage"`},
		{"{team}-plan", "{team}-apply", "is an apply role"},
	} {
		_, found := load(t, strings.Replace(head, edit.old, edit.new, 1)+many(200, "  w$N: {}"))
		wantOne(t, found, edit.want)
	}
}

func TestLimits(t *testing.T) {
	for want, content := range map[string]string{
		"aliases expanded":   head + "  a:\n    vars:\n      v0: &v0 x\n" + many(12, "      v$N: &v$N ["+strings.Repeat("*v$P, ", 9)+"]"),
		"its own anchor":     head + "  a: {vars: &v {x: *v}}",
		"levels deep":        head + "  a: {vars: {x: " + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}}",
		"nested more than":   head + "  a:\n    vars:\n      v0: &v0 x\n" + many(28, "      v$N: &v$N [*v$P]"),
		"levels of nesting":  strings.Repeat("[", 20_000),
		"32 MiB":             strings.Repeat(" ", maxBytes+1),
		"limit is 100000":    head + many(maxWorkspaces+1, "  w$N:"),
		"defaults filled in": strings.Replace(head, "defaults:", "defaults:\n  vars: {x: "+strings.Repeat("x", 1<<20)+"}", 1) + many(400, "  w$N:"),
	} {
		_, found := load(t, content)
		wantOne(t, found, want)
	}
}

func BenchmarkLoad(b *testing.B) {
	const workspace = `  w$N:
    repo: acme/infra
    dir: envs/w$N
    team: storage
    state:
      bucket: states
      key: w$N.tfstate
      region: us-east-1
      kms_key: alias/states
    roles:
      plan: arn:aws:iam::111111111111:role/storage-plan
      apply: arn:aws:iam::111111111111:role/storage-apply`
	for _, count := range []int{2_000, 20_000} {
		for _, style := range [][2]string{{"written", workspace}, {"inherited", "  w$N: {}"}} {
			b.Run(fmt.Sprintf("%s/%d", style[0], count), func(b *testing.B) {
				root := write(b, map[string]string{"registry.yaml": head + many(count, style[1])})
				b.ReportAllocs()
				for b.Loop() {
					if registry, found := Load(root); len(found) > 0 || len(registry.Workspaces) != count {
						b.Fatal(found)
					}
				}
			})
		}
	}
}
