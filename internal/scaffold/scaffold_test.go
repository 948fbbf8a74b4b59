package scaffold

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/registry"
)

var given = "version: 1\npipeline: {repo: acme/rpp, ref: refs/heads/main, owner_id: 42, account: 999999999999, region: us-east-1, " +
	"bucket: records, release: {url: 'https://example.com/a.tar.gz', sha256: " + strings.Repeat("ab", 32) + "}}\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put writes pairs of a path and its content.
func put(t *testing.T, dir string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, pair[0])), 0o750))
		must(t, os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o600))
	}
	return dir
}

func get(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return string(content)
}

func prepare(t *testing.T, options Options) *Plan {
	t.Helper()
	if options.Templates == nil {
		options.Templates = central.Files
	}
	plan, found := Prepare(options)
	if plan == nil {
		t.Fatal(found)
	}
	return plan
}

// write runs init, and lists its changes.
func write(t *testing.T, options Options) string {
	t.Helper()
	plan := prepare(t, options)
	must(t, plan.Write())
	var changes []string
	for _, change := range plan.Changes {
		changes = append(changes, string(change.Action)+" "+change.Path+map[bool]string{true: "!"}[change.Missed])
	}
	return strings.Join(changes, ", ")
}

func TestUpgrade(t *testing.T) {
	release := func(content string, names ...string) fs.FS {
		templates := fstest.MapFS{}
		for _, name := range names {
			templates[name] = &fstest.MapFile{Data: []byte(content)}
		}
		return templates
	}
	lasting := []string{"plain", "crlf", "edited", "lost", "checks/policy/deleted.rego", settingsFile, "starter/README.md"}
	dir := put(t, t.TempDir(), registryFile, given, "checks/policy/ours.rego", "ours")
	write(t, Options{Dir: dir, Templates: release("1\n", append(lasting, "old/plain", "old-edited")...)})
	put(t, dir, "crlf", "\ufeff1\r\n", "edited", "ours", "old-edited", "ours", settingsFile, "ours", "taken", "ours")
	must(t, os.Remove(filepath.Join(dir, "lost")))
	must(t, os.Remove(filepath.Join(dir, "checks/policy/deleted.rego")))

	next := Options{Dir: dir, Templates: release("2\n", append(lasting, "taken", "checks/semgrep/new.yaml")...)}
	for _, want := range []string{
		"update " + settingsFile + ", skip checks/policy/deleted.rego, create checks/semgrep/new.yaml, update crlf, skip edited!, " +
			"create lost, skip old-edited, remove old/plain, update plain, skip taken!",
		"skip checks/policy/deleted.rego, skip edited!, skip taken!",
	} {
		if got := write(t, next); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for name, want := range map[string]string{
		"plain": "2\n", "edited": "ours", "taken": "ours", "old-edited": "ours", "checks/policy/ours.rego": "ours", "README.md": "1\n", "old/plain": "",
	} {
		if got := get(dir, name); got != want {
			t.Errorf("%s holds %q, not %q", name, got, want)
		}
	}
	if found := prepare(t, next).OutOfStep(); len(found) > 0 {
		t.Errorf("the team's edits are out of step:\n%s", found)
	}
}

func TestStarterThenAFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	write(t, Options{Dir: dir})
	if again := write(t, Options{Dir: dir}); again != "" {
		t.Errorf("a second run changed: %s", again)
	}
	if found := prepare(t, Options{Dir: dir}).OutOfStep().String(); !strings.Contains(found, "account, bucket, owner_id, release, repo") {
		t.Errorf("the starter's gaps are not named:\n%s", found)
	}

	from := put(t, t.TempDir(), "main.yaml", given, "teams/a.yml", "teams: {a: {members: [a-dev]}}\n", "checks/policy/a.rego", "package a", ".env", "x")
	write(t, Options{Dir: dir, Registry: from})
	reg, found := registry.Load(filepath.Join(dir, registryFolder))
	if reg == nil || len(reg.Teams) != 1 || get(dir, registryFile)+get(dir, "registry/.env") != "" || get(dir, "checks/policy/a.rego") == "" {
		t.Errorf("the folder did not replace the starter: %s", found)
	}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if text := get(dir, name); !isRule(name) && (strings.Contains(text, "__") || strings.Contains(text, "your-org")) {
			t.Errorf("%s is not filled in:\n%s", name, text)
		}
		return err
	}))
	if !strings.Contains(get(dir, codeOwners), "* @acme/platform") || !strings.Contains(get(dir, ".github/workflows/publish.yml"), "--registry registry\n") {
		t.Error("CODEOWNERS or publish.yml does not follow the registry")
	}
}

func TestAnEditedWorkflowMustFollowTheRef(t *testing.T) {
	const entry = ".github/workflows/rpp.yml"
	dir := put(t, t.TempDir(), registryFile, given, "CODEOWNERS", "* @acme/ours")
	write(t, Options{Dir: dir})
	put(t, dir, entry, strings.Replace(get(dir, entry), "ubuntu-24.04", "large", 1), registryFile, strings.Replace(given, "heads/main", "tags/v1", 1))
	write(t, Options{Dir: dir})
	if found := prepare(t, Options{Dir: dir}).OutOfStep().String(); !strings.Contains(found, "rpp.yml: error: this edited file does not say acme/rpp/.github/workflows/plan.yml@v1") {
		t.Errorf("the old ref passed:\n%s", found)
	}
	if !strings.Contains(get(dir, ".github/workflows/publish.yml"), `tags: ["v1"]`) || get(dir, codeOwners) != "" {
		t.Error("publish.yml does not follow the tag, or the team's CODEOWNERS is hidden")
	}
}

func TestRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		inDir    []string
		registry string
	}{
		"no pipeline section":         {nil, "version: 1\n"},
		"pipeline.release is missing": {nil, strings.Split(given, ", release")[0] + "}\n"},
		"pipeline.ref is a commit":    {nil, strings.Replace(given, "refs/heads/main", strings.Repeat("a", 40), 1)},
		"this registry is yours":      {[]string{registryFile, "# ours\n" + given}, given},
		"two registries":              {[]string{registryFile, given, "registry/a.yaml", given}, given},
		"not a path inside":           {[]string{manifestFile, `{"../a": "b"}`}, given},
	} {
		from := filepath.Join(put(t, t.TempDir(), "r.yaml", c.registry), "r.yaml")
		plan, found := Prepare(Options{Dir: put(t, t.TempDir(), c.inDir...), Registry: from, Templates: central.Files})
		if plan != nil || !strings.Contains(found.String(), want) {
			t.Errorf("want %q, got:\n%s", want, found)
		}
	}
}
