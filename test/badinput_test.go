package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/testenv"
)

// refused checks that a job of the last step ended with status 1, and that its log has these parts and a fix.
func (r rig) refused(name string, parts ...string) {
	r.t.Helper()
	job := r.job(name)
	if job.Exit != 1 {
		r.t.Errorf("%s: got exit status %d, want 1", name, job.Exit)
	}
	contains(r.t, "the log of "+name, job.Log, append(parts, "fix: ")...)
}

func TestBadSurroundings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		variable string
		want     []string
	}{
		"unknown event":    {"GITHUB_EVENT_NAME=pull_request_target", []string{`"pull_request_target"`, "`on:`"}},
		"missing variable": {"RPP_BUCKET=", []string{"missing from the environment: RPP_BUCKET", "pipeline.bucket"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, "open app-dev queue", lab.Options{Env: []string{c.variable}})
			r.refused("route", c.want...)
			r.refused("report", c.want...)
			for _, kind := range []string{"plan", "apply"} {
				r.do("call " + kind + " 1 app")
				r.refused(kind+" app", c.want...)
			}
			if sessions := r.SoFar().Sessions; len(sessions) > 0 {
				t.Errorf("%s was assumed", sessions[0].RoleName())
			}
		})
	}
}

func TestNoEngine(t *testing.T) {
	t.Parallel()
	onlyGit := t.TempDir()
	check(t, os.Symlink(testenv.Tool(t, "git"), filepath.Join(onlyGit, "git")))
	r := start(t, "open app-dev queue", lab.Options{Env: []string{"PATH=" + onlyGit}})
	r.refused("plan app", engineProgram+" is not on PATH", "engine_version")
	r.do("expect status 1 rpp/plan failure", "expect says 1 engine_version", "! expect assumed app-plan")
}

func TestNoPublishedRegistry(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	check(t, r.AWS.Delete(lab.RecordsBucket, records.RegistryKey))
	r.do("open app-dev queue")
	r.refused("route", "s3://"+lab.RecordsBucket+"/"+records.RegistryKey, "rpp registry publish")
	r.do("expect status 1 rpp/plan failure", "! expect assumed app-plan")
}

func TestCodeThatDoesNotParse(t *testing.T) {
	t.Parallel()
	r := start(t, `
open app-dev broken
-- broken/app/main.tf --
resource "terraform_data" "queue" {
  input = = "orders"
}
`, lab.Options{})
	r.refused("plan app", "app/main.tf:2")
	r.do("expect status 1 rpp/plan failure", "expect says 1 app/main.tf:2", "! expect assumed app-plan")
}
