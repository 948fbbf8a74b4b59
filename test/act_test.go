package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

var jobStep = regexp.MustCompile(`Run Main rpp job (\w+)`)

// wantJobs plays a step under act, and compares the rpp jobs that started, in order.
func (r rig) wantJobs(central, step string, want ...string) {
	r.t.Helper()
	log, err := r.underAct(central, step)
	var started []string
	for _, match := range jobStep.FindAllStringSubmatch(log, -1) {
		started = append(started, match[1])
	}
	if err != nil || !slices.Equal(started, want) {
		r.fatalf("%s: want the jobs %v, got %v and %v:\n%s", step, want, started, err, log)
	}
}

func TestActPlansAndApplies(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	url, checksum := serveRelease(t)
	central := initCentral(t, url, checksum)

	r.wantJobs(central, "open app-dev queue", "route", "plan", "report")
	r.do("expect status 1 rpp/plan success", "expect status 1 rpp/apply pending", "expect says 1 terraform_data.queue")
	r.wantJobs(central, "comment app-dev 1 'Ready for review.'")
	r.wantJobs(central, "comment app-dev 1 ' /RPP apply'", "route")
	r.do("expect says 1 approval-missing")
	r.wantJobs(central, "review app-lead 1 approve", "route")
	r.wantJobs(central, "comment app-dev 1 'rpp apply'", "route", "apply", "report")
	r.do("expect state app terraform_data.queue", "expect status 1 rpp/apply success")
	r.wantJobs(central, "open outsider zone fork")

	r.wantJobs(central, "close 1", "route")
	r.do("expect says 1 reopen")
}

// Of a merge's two events only the push starts a job, and what is applied already needs no other.
func TestActFollowsAMergeUp(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue\nreview app-lead 1 approve\ncomment app-dev 1 'rpp apply'\nopen dns-dev zone", lab.Options{})
	url, checksum := serveRelease(t)
	central := initCentral(t, url, checksum)
	r.wantJobs(central, "merge 1", "route")
	r.wantJobs(central, "merge 2 squash", "route", "plan", "report")
	r.do("expect says 2 terraform_data.zone", "expect says 2 'not live'", "! expect assumed dns-apply")
}

// The plan jobs are there for a refusal, and find nothing to do.
func TestActAppliesTwoStagesOnAMerge(t *testing.T) {
	t.Parallel()
	r := start(t, withWorkspaces(t, "app: {team: app, dir: app, apply: after_merge, promote_from: [trial]}", "trial: {team: app, dir: app, apply: after_merge}"), lab.Options{})
	r.do(openStep, approveStep, "expect status 1 rpp/apply success", "expect state trial")
	url, checksum := serveRelease(t)
	r.wantJobs(initCentral(t, url, checksum), "merge 1 squash", "route", "apply", "apply", "plan", "plan", "report")
	r.do("expect state trial terraform_data.queue", "expect state app terraform_data.queue")
}

func TestActChecksForDrift(t *testing.T) {
	t.Parallel()
	r := start(t, "land app-dev queue", lab.Options{})
	url, checksum := serveRelease(t)
	r.wantJobs(initCentral(t, url, checksum), "schedule", "route", "plan", "plan", "report")
	r.do("expect issues 1", "expect issue app terraform_data.queue")
}

func TestActRefusesAnotherArchive(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	url, checksum := serveRelease(t)
	log, err := r.underAct(initCentral(t, url, strings.Repeat("ab", 32)), "open app-dev queue")
	if err == nil || jobStep.MatchString(log) {
		t.Errorf("rpp ran from an archive that is not the pinned one:\n%s", log)
	}
	contains(t, "the log", log, "has the SHA-256 "+checksum)
	if !strings.Contains(log, "[rpp/rpp/report") {
		t.Errorf("report did not start after route failed:\n%s", log)
	}
}

func TestActValidatesTheCentralRepository(t *testing.T) {
	t.Parallel()
	url, checksum := serveRelease(t)
	central := initCentral(t, url, checksum)
	validate := actRun{central: central, repository: central, event: "pull_request", payload: []byte("{}")}
	if log, err := validate.run(t); err != nil || !strings.Contains(log, "in step with the registry") {
		t.Fatalf("%v:\n%s", err, log)
	}
	path := filepath.Join(central, "registry.yaml")
	registry, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, []byte(strings.Replace(string(registry), lab.RecordsBucket, "other-records", 1)), 0o600))
	if log, err := validate.run(t); err == nil || !strings.Contains(log, "installation.env: error: this file is out of step") {
		t.Fatalf("a changed bucket passed: %v:\n%s", err, log)
	}
}

func TestActPublishes(t *testing.T) {
	t.Parallel()
	r := start(t, "", lab.Options{})
	url, checksum := serveRelease(t)
	central := initCentral(t, url, checksum)
	// The lab signs tokens for its one repository, so that is the one that this publisher trusts.
	const workflow = "acme/rpp/.github/workflows/publish.yml@refs/heads/main"
	r.AWS.SetRoles(map[string]awssim.Role{"arn:aws:iam::" + lab.Account + ":role/RPPPublisherRole": {
		Web:    &awssim.WebTrust{Repository: githubsim.Repository, OwnerID: strconv.Itoa(githubsim.OwnerID), Workflows: []string{workflow}},
		Policy: awssim.Policy{{Effect: awssim.Allow, Action: awssim.Values{"s3:*"}, Resource: awssim.Values{"*"}}},
	}})
	r.GitHub.SetQuirks(githubsim.Quirks{RefusedTokens: 1})
	grant := r.GitHub.Grant(r.GitHub.StartRun(r.GitHub.Schedule()), githubsim.Permit{Job: "publish", Workflow: workflow})
	log, err := actRun{central: central, repository: central, event: "push", payload: []byte(`{"ref": "refs/heads/main"}`), env: []string{
		// The SDK makes its web identity client before it reads AWS_ENDPOINT_URL, so STS needs its own variable.
		"AWS_ENDPOINT_URL=" + r.AWS.URL(), "AWS_ENDPOINT_URL_STS=" + r.AWS.URL(),
		"ACTIONS_ID_TOKEN_REQUEST_URL=" + grant.IDRequestURL, "ACTIONS_ID_TOKEN_REQUEST_TOKEN=" + grant.IDRequestToken,
	}}.run(t)
	if err != nil {
		t.Fatalf("%v:\n%s", err, log)
	}
	objects, err := r.AWS.Objects(lab.RecordsBucket, "registry/")
	check(t, err)
	if !slices.ContainsFunc(objects, func(o awssim.Object) bool { return strings.Contains(string(o.Body), checksum) }) {
		t.Errorf("the central repository's registry is not in the bucket:\n%s", log)
	}
}
