package e2e

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rpp-project/rpp/internal/testenv"
)

func centralFiles(t *testing.T) (dir string, workflows, actions []string) {
	t.Helper()
	dir = withActionsByName(t, initCentral(t, "https://example.com/rpp.tar.gz", strings.Repeat("ab", 32)))
	workflows = workflowsIn(t, dir)
	actions, err := filepath.Glob(filepath.Join(dir, "actions/*/action.yml"))
	check(t, err)
	if len(workflows) == 0 || len(actions) == 0 {
		t.Fatal("rpp init wrote no workflows or no actions")
	}
	return dir, append(workflows, filepath.Join(teamRepository(t, dir), ".github/workflows/rpp.yml")), actions
}

// So the tools see, byte for byte, what init writes for a server without `$/`. No tool here runs `$/` itself.
func TestTheToolsRewriteIsActionsByName(t *testing.T) {
	t.Parallel()
	url, checksum := "https://example.com/rpp.tar.gz", strings.Repeat("ab", 32)
	written := initCentral(t, url, checksum)
	rewritten, byName := withActionsByName(t, written), initCentralWith(t, "repo: acme/rpp, actions: by_name", url, checksum)
	var changed []string
	check(t, fs.WalkDir(os.DirFS(written), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		in := func(dir string) string {
			content, err := os.ReadFile(filepath.Join(dir, name))
			check(t, err)
			return string(content)
		}
		if in(rewritten) != in(written) {
			changed = append(changed, entry.Name())
		}
		if name != "registry.yaml" && name != ".rpp-init.json" && in(rewritten) != in(byName) {
			t.Errorf("%s is not as init writes it with by_name:\n%s", name, in(rewritten))
		}
		return nil
	}))
	if want := []string{"apply.yml", "plan.yml", "rpp.yml"}; !slices.Equal(changed, want) {
		t.Errorf("the rewrite changes %v, want %v", changed, want)
	}
}

func TestActionlintAndZizmor(t *testing.T) {
	t.Parallel()
	dir, workflows, _ := centralFiles(t)
	caller := workflows[len(workflows)-1]
	for _, line := range [][]string{
		append([]string{"actionlint"}, workflows...),
		{"zizmor", "--offline", "--strict-collection", "--persona", "auditor", dir},
		{"zizmor", "--offline", "--strict-collection", "--no-config", caller},
	} {
		if output, err := exec.Command(testenv.Tool(t, line[0]), line[1:]...).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", line[0], err, output)
		}
	}
}

type workflowStep struct{ Run string }

type workflowFile struct {
	Permissions map[string]string
	Runs        struct{ Steps []workflowStep }
	Jobs        map[string]struct {
		If          string
		Permissions map[string]string
		Steps       []workflowStep
	}
}

// act ignores permissions and cannot cancel, so these rules are read from the files.
func TestCentralRulesThatActIgnores(t *testing.T) {
	t.Parallel()
	_, workflows, actions := centralFiles(t)
	reads := map[string]string{"actions": "read", "contents": "read", "id-token": "write", "pull-requests": "read"}
	writes := map[string]string{
		"actions": "read", "contents": "read", "id-token": "write", "issues": "write", "pull-requests": "write", "statuses": "write",
	}
	permissions := map[string]map[string]string{
		"rpp": writes, "route": writes, "report": writes, "plan": reads, "apply": reads,
		"validate": {"contents": "read"}, "publish": {"contents": "read", "id-token": "write"},
	}
	// GitHub starts no run whose jobs ask for more than the caller has, so the first release's caller is held to the same.
	for _, path := range slices.Concat(workflows, actions, []string{"testdata/first-release/caller.yml"}) {
		text, err := os.ReadFile(path)
		check(t, err)
		var file workflowFile
		check(t, yaml.Unmarshal(text, &file))
		steps := file.Runs.Steps
		for name, job := range file.Jobs {
			steps, name = append(steps, job.Steps...), strings.TrimRight(name, "0123456789")
			if !maps.Equal(job.Permissions, permissions[name]) || len(file.Permissions) > 0 {
				t.Errorf("%s: %s has the permissions %v", path, name, job.Permissions)
			}
			if outlives := name == "rpp" || name == "apply" || name == "report"; strings.HasPrefix(job.If, "always()") != outlives {
				t.Errorf("%s: whether %s outlives a cancel must be %t", path, name, outlives)
			}
		}
		for _, step := range steps {
			if strings.Contains(step.Run, "${{") || strings.Contains(step.Run, "rpp job") && !strings.HasPrefix(step.Run, "exec ") {
				t.Errorf("%s: a script holds an expression, or keeps signals from rpp:\n%s", path, step.Run)
			}
		}
		for _, untrusted := range []string{"vars.", "secrets.", "secrets:", "actions/cache", "-artifact"} {
			if strings.Contains(string(text), untrusted) {
				t.Errorf("%s uses %s, which a caller controls", path, untrusted)
			}
		}
	}
}
