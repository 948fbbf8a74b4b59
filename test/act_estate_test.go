package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

const twoRunners = "runners: {private: [self-hosted, vpc], large: sixteen-cores}"

func onTwoRunners(t *testing.T) rig {
	return start(t, strings.NewReplacer("dir: app}", "dir: app, runner: private}", "dir: dns}", "dir: dns, runner: large}").Replace(strings.Replace(registryWith("x"), ", x}", "}", 1))+
		"pipeline: {"+twoRunners+"}\n-- queue/dns/zone.tf --\nresource \"terraform_data\" \"zone\" {}\n", lab.Options{})
}

// act skips a job whose labels it has no platform for, and says so.
var skippedRunner = regexp.MustCompile(`Skipping unsupported platform -- Try running with .-P ([\w-]+)=`)

func TestActChoosesEachWorkspacesRunner(t *testing.T) {
	t.Parallel()
	r := onTwoRunners(t)
	url, checksum := serveRelease(t)
	central := initCentralWith(t, "repo: acme/rpp, "+twoRunners, url, checksum)
	workflows := workflowsIn(t, withActionsByName(t, central))
	labels := folderOf(t, "actionlint.yaml", "self-hosted-runner: {labels: [vpc, sixteen-cores]}", 0o600)
	if output, err := exec.Command(testenv.Tool(t, "actionlint"), append([]string{"-config-file", filepath.Join(labels, "actionlint.yaml")}, workflows...)...).CombinedOutput(); err != nil {
		t.Errorf("actionlint: %v\n%s", err, output)
	}
	r.do("hold", "open app-dev queue", "drop")
	on := func(step, label, absent string) {
		t.Helper()
		log, _ := r.underAct(central, step, "-P", label+"=-self-hosted")
		if !slices.ContainsFunc(skippedRunner.FindAllStringSubmatch(log, -1), func(match []string) bool { return match[1] == absent }) && absent != "" {
			t.Fatalf("no job asked for %s:\n%s", absent, log)
		}
	}
	on("comment dns-dev 1 'rpp plan dns'", "sixteen-cores", "")
	r.do("expect assumed dns-plan")
	on("comment app-dev 1 'rpp plan app'", "sixteen-cores", "vpc")
	r.do("! expect assumed app-plan")
	on("comment app-dev 1 'rpp plan app'", "vpc", "")
	r.do("expect assumed app-plan", "hold", "review app-lead 1 approve", "drop")
	on("comment app-dev 1 'rpp apply app'", "vpc", "")
	r.do("expect state app terraform_data.queue")
}

func TestAJobRefusesAnotherRunnersWorkspace(t *testing.T) {
	t.Parallel()
	r := onTwoRunners(t)
	r.do("open app-dev queue", "review app-lead 1 approve", "hold", "comment app-dev 1 'rpp apply app'", "drop")
	for _, phase := range []string{"plan", "apply"} {
		r.do("call "+phase+" 1 app", "! expect assumed app-"+phase)
		r.wantExit(phase+" app", 1, "app belongs on the runner private, and this job is on GitHub's runner")
	}
}

func TestTheValidateWorkflowSaysWhatAChangeGrants(t *testing.T) {
	t.Parallel()
	central := initCentral(t, "https://example.com/rpp.tar.gz", strings.Repeat("ab", 32))
	old, err := os.ReadFile(filepath.Join(central, "registry.yaml"))
	check(t, err)
	changed := strings.Replace(string(old), "dir: dns}", "dir: dns, allow: {programs: true}, paused: '``` <b>'}", 1)
	for base, want := range map[string]string{string(old): "\n      dns: its code may now run any program\n", "version: 9": "review this one whole"} {
		summary := filepath.Join(t.TempDir(), "summary")
		checkout := gittest.New(t)
		checkout.Commit(gittest.Files{"registry.yaml": base})
		checkout.Commit(gittest.Files{"registry.yaml": changed})
		cmd := exec.Command("bash", filepath.Join(central, "actions/setup/describe-change.sh"), "registry.yaml")
		cmd.Dir, cmd.Env = checkout.Dir, []string{"PATH=" + filepath.Dir(rpp) + ":" + os.Getenv("PATH"), "RUNNER_TEMP=" + t.TempDir(), "GITHUB_STEP_SUMMARY=" + summary}
		output, err := cmd.CombinedOutput()
		written, _ := os.ReadFile(summary)
		if _, body, _ := strings.Cut(string(written), "\n\n"); err != nil || !strings.Contains(body, want) || regexp.MustCompile(`(?m)^ {0,3}\S`).MatchString(body) {
			t.Errorf("%v: %s\n%s", err, output, written)
		}
	}
}
