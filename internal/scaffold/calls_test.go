package scaffold

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/central"
)

// GitHub allows no refs/ in a call, AWS trusts a workflow by name, and an organisation may require the rest to be pinned.
func TestEveryCallHasAFormThatGitHubTakes(t *testing.T) {
	const others = `|Acme/RPP/\.github/workflows/\w+\.yml@main|\./actions/\w+|actions/\w+@[0-9a-f]{40})$`
	for setting, action := range map[string]string{"": `\$/actions/\w+`, "actions: by_name,": `Acme/RPP/actions/\w+@main`} {
		dir := put(t, t.TempDir(), registryFile, strings.Replace(given, "repo: acme/rpp", setting+" repo: Acme/RPP", 1))
		write(t, Options{Dir: dir})
		var all string
		for _, pattern := range []string{".github/workflows/*", "actions/*/action.yml", "caller/*"} {
			names, err := filepath.Glob(filepath.Join(dir, pattern))
			must(t, err)
			for _, name := range names {
				all += get("", name)
			}
		}
		for _, address := range calls([]byte(all)) {
			if !regexp.MustCompile(`^(` + action + others).MatchString(address) {
				t.Errorf("with %q, a file uses %s", setting, address)
			}
		}
		runners := strings.Count(all, "runs-on:")
		if !regexp.MustCompile("uses: "+action).MatchString(all) || runners == 0 || strings.Count(all, "runs-on: ubuntu-24.04\n") != runners {
			t.Errorf("with %q, no step calls a central action, or a runner is not pinned", setting)
		}
	}
}

func TestAnUpgradeBringsTheActionsForm(t *testing.T) {
	const plan, entry = ".github/workflows/plan.yml", ".github/workflows/rpp.yml"
	const before, after = "acme/rpp/actions/setup@refs/heads/main", "$/actions/setup"
	earlier := fstest.MapFS{}
	for _, name := range []string{plan, entry} {
		content, err := fs.ReadFile(central.Files, name)
		must(t, err)
		earlier[name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(string(content), after, before))}
	}
	dir := put(t, t.TempDir(), registryFile, given)
	write(t, Options{Dir: dir, Templates: earlier})
	put(t, dir, entry, get(dir, entry)+"# Ours.\n")
	if write(t, Options{Dir: dir}); strings.Contains(get(dir, plan), before) || !strings.Contains(get(dir, plan), after) {
		t.Errorf("the file was not upgraded:\n%s", get(dir, plan))
	}
	// Route and report each have the step, so the edited file takes two corrections.
	for corrections := range 3 {
		found := prepare(t, Options{Dir: dir}).OutOfStep().String()
		if done := corrections == 2; done != (found == "") || !done && !strings.Contains(found, after+" in place of "+before) {
			t.Errorf("after %d corrections:\n%s", corrections, found)
		}
		put(t, dir, entry, strings.Replace(get(dir, entry), before, after, 1))
	}
}
