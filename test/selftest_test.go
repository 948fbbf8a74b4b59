package e2e

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
)

func TestTheSelfTestTriesEachHopAndChangesNothing(t *testing.T) {
	t.Parallel()
	const step, reader = "selftest app-dev", "arn:aws:iam::222222222222:role/reader"
	r := start(t, registryWith(`allow: {roles: {plan: ["`+reader+`"]}}`), lab.Options{})
	log := func() string { return r.job("plan self-test").Log }

	stored := func() (count int) {
		for _, bucket := range []string{lab.RecordsBucket, "acme-tfstate"} {
			objects, err := r.AWS.Objects(bucket, "")
			check(t, err)
			count += len(objects)
		}
		return count
	}
	before := stored()
	for _, at := range r.watch(step, func(point) int { return 0 }) {
		if isRead := strings.HasPrefix(at.kind, "GET ") || strings.HasPrefix(at.kind, "sts:") || strings.Contains(at.kind, "git-upload-pack"); !isRead && !strings.HasSuffix(at.kind, "self-test") {
			t.Errorf("it made the call %s", at)
		}
	}
	contains(t, "the log", log(), "ok   sandbox", " sockets: ", "ok   OIDC claims: repository acme/infra", "ok   entry role from plan.yml", "ok   records",
		"ok   activity record", "ok   plan role of app", "ok   further role of app: assumed "+reader, "ok   state of app", "ok   denied write of app")
	contains(t, "the claims", log(), "issuer https://token.actions.githubusercontent.com")
	contains(t, "the report's log", r.job("report").Log, "ok   entry role from rpp.yml")
	if after := stored(); after != before {
		t.Errorf("S3 had %d objects, and has %d", before, after)
	}
	r.do("! expect assumed apply")

	for kind, line := range map[string]string{
		"sts:AssumeRoleWithWebIdentity": "FAIL entry role from plan.yml",
		assumeRole:                      "FAIL plan role of app",
		"PUT plans/self-test":           "FAIL records: a plan job may not store a plan. Fix: ",
		"GET activity":                  "FAIL activity record",
		readState:                       "FAIL state of app",
	} {
		r.failAt(step, point{lab.Plan, kind, 1})
		if contains(t, "the log", log(), line); r.job("plan self-test").Exit != 1 {
			t.Errorf("the job did not fail with %s", kind)
		}
	}
}
