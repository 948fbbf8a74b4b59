package lab_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
)

func (r rig) lastJobs() string {
	var names []string
	for _, job := range r.LastStep().Jobs {
		names = append(names, job.Name())
	}
	return strings.Join(names, ", ")
}

func TestOrderOfJobs(t *testing.T) {
	const matrices = `printf 'plan<<END\n[{"workspaces":"a b"},\n{"workspaces":"c"}]\nEND\napply=[{"workspaces":"d"}]\n' >"$GITHUB_OUTPUT"`
	for route, want := range map[string]string{
		matrices:                         "route, apply d, plan a b, plan c, report",
		matrices + "; exit 1":            "route, report",
		`echo done=true >$GITHUB_OUTPUT`: "route",
	} {
		r := newRig(t, "case $2 in route) "+route+";; apply) exit 1;; esac", "", lab.Options{})
		r.do("open dev a")
		equal(t, route, r.lastJobs(), want)
	}
}

func TestEventsAndHolds(t *testing.T) {
	r := newRig(t, `[ $1 = job ] || exit 0; echo done=true >$GITHUB_OUTPUT; cat $GITHUB_EVENT_PATH`, "", lab.Options{})
	for _, c := range [][2]string{
		{"open dev a", "route"}, {"review lead 1 approve", "route"}, {"hold", ""}, {"comment dev 1 original", ""},
		{"edit visitor 1 rewritten", ""}, {"push dev 1 b", ""}, {"release", "route, route"},
		{"hold", ""}, {"close 1", ""}, {"drop", ""}, {"reopen 1", "route"}, {"call apply 1 app", "apply app"},
	} {
		r.do(c[0])
		equal(t, c[0], r.lastJobs(), c[1])
	}
	equal(t, "the call's event", strings.Contains(r.LastStep().Jobs[0].Log, `"body":"original"`), true)
	r.do(`! expect printed '"action":"closed"'`, "! expect printed rewritten")
	queued, err := r.GitHub.Enqueue(t.Context(), 1)
	check(t, err)
	check(t, r.Trigger(t.Context(), queued))
	r.do("expect printed checks_requested")
}

func TestAJobsSurroundings(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "of-the-host")
	r := newRig(t, `[ $1 = job ] || exit 0
env; ls $RUNNER_TEMP; touch $RUNNER_TEMP/left-over
echo ::add-mask::hidden; echo ::add-mask::leaked; echo leaked; echo summed-up >$GITHUB_STEP_SUMMARY`, "", lab.Options{Env: []string{"MORE=1"}})
	r.do("open visitor a fork", "! expect printed ACTIONS_ID_TOKEN", "open dev a", "expect printed ACTIONS_ID_TOKEN",
		"! expect printed AWS_ACCESS_KEY_ID", "! expect printed left-over", "! expect printed hidden",
		"expect printed leaked", "expect printed summed-up", "expect printed MORE=1")
}

func TestACrashFailsTheStepAndASignalDoesNot(t *testing.T) {
	r := newRig(t, `case $2 in plan) exit 2;; apply) git ls-remote $GITHUB_SERVER_URL/acme/infra.git;; esac`, "", lab.Options{})
	r.do("open dev a")
	if err := r.Do(t.Context(), "call plan 1 app"); err == nil || !strings.Contains(err.Error(), "crashed") {
		t.Errorf("got %v, want a crash", err)
	}
	for _, end := range []func() error{r.Kill, func() error { return r.Signal(syscall.SIGTERM) }} {
		r.Traffic.Intercept(func(traffic.Call) int {
			equal(t, "signal", end(), nil)
			return 0
		})
		r.do("call apply 1 app")
		equal(t, "exit status", r.LastStep().Jobs[0].Exit, -1)
	}
}

func TestAMistakeIsNotHiddenByNegation(t *testing.T) {
	r := plainRig(t)
	for _, line := range []string{"! expect state typo x", "! expect says 9 x", "! expect comments 9 1", "! expect status 9 x success", "tamper app"} {
		if err := r.Do(t.Context(), line); err == nil || errors.As(err, new(*lab.Unmet)) {
			t.Errorf("%s: got %v, want an error", line, err)
		}
	}
	for _, line := range []string{"expect printed x", "! expect state app"} {
		equal(t, line, errors.As(r.Do(t.Context(), line), new(*lab.Unmet)), true)
	}
}

func TestPublishKeepsOwnSettingsAndRules(t *testing.T) {
	r := newRig(t, `test -f "$(dirname $4)/checks/policy/a.rego"`, `-- central/checks/policy/a.rego --
-- next/registry/pipeline.yaml --
version: 1
pipeline:
  bucket: the-real-one
  model: {api: bedrock, id: a-model}
-- next/registry/teams.yaml --
teams:
  ops: {members: [dev, lead]}
workspaces:
  new:
    {repo: acme/infra, dir: new, team: ops, state: {bucket: more, key: k, region: us-east-1, kms_key: alias/k},
     roles: {plan: "arn:aws:iam::111111111111:role/p", apply: "arn:aws:iam::111111111111:role/a"}}
`, lab.Options{})
	r.do("publish next", "expect state new")
	equal(t, "pipeline", r.Registry.Pipeline.Bucket+" "+r.Registry.Pipeline.Model.ID, lab.RecordsBucket+" a-model")
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff# Note\r\n\r\nopen dev a\r\n-- a/x --\r\n": "",
		"\nopen dev typo\n":          `s:2: error: the scenario has no folder "typo"`,
		"comment dev 1 rpp apply\n":  "single quotes",
		"comment dev 1 'rpp\n":       "quote is not closed",
		"! hold\n":                   "cannot be negated",
		"expect status 1 x green\n":  "success|pending",
		"hold\n-- repo/../../x --\n": "s:2: error:",
	} {
		_, problems := lab.Parse("s", []byte(text))
		if got := problems.String(); !strings.Contains(got, want) || (want == "") != (len(problems) == 0) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
