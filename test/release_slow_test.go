//go:build slow

package e2e

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// releases holds the commit of every release. Each new one adds a line.
var releases = []string{
	"144b5f49832dec6db0bee88740fe29b295ececa8",
}

//go:embed testdata/release.txtar
var beforeTheUpgrade string

func TestUpgradeFromEachRelease(t *testing.T) {
	t.Parallel()
	for _, commit := range releases {
		t.Run(commit[:7], func(t *testing.T) {
			t.Parallel()
			released := buildRelease(t, commit)
			t.Run("applies the stored plan", func(t *testing.T) {
				t.Parallel()
				r := upgradeFrom(t, released)
				r.do("comment app-dev 3 'rpp apply'", "expect says 3 locked", "! expect assumed app-apply")
				r.applyTheApprovedChange()
				contains(t, "the audit trail", r.auditWords(""),
					"plan planned acme/infra#1 dns dns dns-dev - planned +1 ~0 -0",
					"apply applied acme/infra#1 dns dns dns-dev dns-lead +1 ~0 -0",
					"refusal refused: approval-missing acme/infra#2 app app app-dev",
					"refusal refused: locked acme/infra#3 app app app-dev",
					"Applied: 3,")
			})
			t.Run("knows from the lock what is live", func(t *testing.T) {
				t.Parallel()
				r := upgradeFrom(t, released)
				check(t, r.UpdateCaller(t.Context()))
				r.do("close 2", "expect says 2 'still live in `app`'")
				r.statusIs("abandoned")
			})
			t.Run("keeps the approval over a new plan", func(t *testing.T) {
				t.Parallel()
				r := upgradeFrom(t, released)
				r.do("comment app-dev 2 'rpp plan'", "expect status 2 rpp/plan success")
				r.applyTheApprovedChange()
			})
		})
	}
}

func buildRelease(t *testing.T, commit string) string {
	t.Helper()
	if err := exec.CommandContext(t.Context(), "git", "cat-file", "-e", commit+"^{commit}").Run(); err != nil {
		t.Fatalf("this checkout lacks the released commit %s (%v): run `git fetch --unshallow`, or clone with `fetch-depth: 0`", commit, err)
	}
	source := t.TempDir()
	outputOf(t, "..", "git", "archive", "--output", filepath.Join(source, "source.tar"), commit)
	outputOf(t, source, "tar", "-xf", "source.tar")
	outputOf(t, source, "go", "build", "-buildvcs=false", "-o", "rpp", "./cmd/rpp")
	return filepath.Join(source, "rpp")
}

// upgradeFrom has a release publish the registry and play testdata/release.txtar. Today's rpp runs every later step,
// from the same caller.
func upgradeFrom(t *testing.T, released string) rig {
	t.Helper()
	testenv.Tool(t, engineProgram)
	scenario := overBase(t, "testdata/release.txtar", beforeTheUpgrade)
	setDefaultEngine(t, scenario.Files)
	installed := filepath.Join(t.TempDir(), "rpp")
	check(t, os.Symlink(released, installed))
	l, err := lab.Start(t.Context(), scenario.Files, lab.Options{RPP: installed, Providers: testenv.Installed(t, "plugins"), FirstCaller: true})
	check(t, err)
	t.Cleanup(func() { check(t, l.Close()) })
	r := rig{l, t}
	for _, line := range scenario.Lines {
		r.do(line.Text)
	}
	check(t, os.Remove(installed))
	check(t, os.Symlink(rpp, installed))
	return r
}

func (r rig) applyTheApprovedChange() {
	r.t.Helper()
	r.do("comment app-dev 2 'rpp apply'", "expect status 2 rpp/apply success", "expect encrypted app",
		"expect state app module.label.terraform_data.label terraform_data.database terraform_data.function terraform_data.words")
	state, err := r.State("app")
	check(r.t, err)
	contains(r.t, "the state", string(state.Body), "second-password-9c1e", "orders-large", "the packed handler is here")
	for _, secret := range []string{"first-password-4d7a", "second-password-9c1e", "document-key-77b2", "map-token-51f0", "zone-token-e83d"} {
		r.do("! expect printed " + secret)
	}
}
