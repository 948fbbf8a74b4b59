package lab_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/testenv"
)

const denied = "AccessDenied"

func (r rig) put(keys *types.Credentials, bucket, key string, ifNoneMatch *string) string {
	return code(r.s3(keys).PutObject(r.t.Context(), &s3.PutObjectInput{
		Bucket: &bucket, Key: &key, Body: strings.NewReader(key), IfNoneMatch: ifNoneMatch,
	}))
}

func (r rig) get(keys *types.Credentials, bucket, key string) string {
	out, err := r.s3(keys).GetObject(r.t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err == nil {
		defer out.Body.Close()
		_, err = io.ReadAll(out.Body)
	}
	return code(out, err)
}

func (r rig) remove(keys *types.Credentials, bucket, key string, ifMatch *string) string {
	return code(r.s3(keys).DeleteObject(r.t.Context(), &s3.DeleteObjectInput{Bucket: &bucket, Key: &key, IfMatch: ifMatch}))
}

func TestEntryRolesTrustTheirOwnWorkflows(t *testing.T) {
	r := plainRig(t)
	const audience = "sts.amazonaws.com"
	for _, c := range []struct{ workflow, audience, role, want string }{
		{"rpp", audience, "plan-infra", ""},
		{"plan", audience, "plan-infra", ""},
		{"apply", audience, "apply-infra", ""},
		{"plan", audience, "apply-infra", denied},
		{"rpp", audience, "apply-infra", denied},
		{"apply", audience, "plan-infra", denied},
		{"plan", audience, "plan-other", denied},
		{"plan", "", "plan-infra", "InvalidIdentityToken"},
	} {
		equal(t, fmt.Sprint(c), code(r.enterWith(r.idToken(c.workflow, c.audience), entryRole+c.role)), c.want)
	}
	apply, plan := r.idToken("apply", audience), r.idToken("plan", audience)
	misSigned := apply[:strings.LastIndex(apply, ".")] + plan[strings.LastIndex(plan, "."):]
	equal(t, "a wrong signature", code(r.enterWith(misSigned, entryRole+"apply-infra")), "InvalidIdentityToken")
}

func TestAssumeRole(t *testing.T) {
	r := plainRig(t)
	entry, app := r.entry("plan"), r.app("plan", nil)
	narrow := r.app("plan", new(`{"Statement":{"Effect":"Allow","NotAction":"sts:*","Resource":"*"}}`))
	type input = sts.AssumeRoleInput
	for name, c := range map[string]struct {
		from       *types.Credentials
		role, want string
		input
	}{
		"its own phase":         {from: entry, role: "app-plan"},
		"the other phase":       {from: entry, role: "app-apply", want: denied},
		"another repository":    {from: entry, role: "far-plan", want: denied},
		"a further role":        {from: app, role: "dns"},
		"a hop left out":        {from: entry, role: "dns", want: denied},
		"the session policy":    {from: narrow, role: "dns", want: denied},
		"a new source identity": {app, "dns", denied, input{SourceIdentity: new("lead")}},
		"brackets":              {entry, "app-plan", "ValidationError", input{SourceIdentity: new("a[bot]")}},
		"over an hour":          {entry, "app-plan", "ValidationError", input{DurationSeconds: new(int32(3601))}},
		"a long policy":         {entry, "app-plan", "ValidationError", input{Policy: new(strings.Repeat(" ", 2049))}},
		"a broken policy":       {entry, "app-plan", "MalformedPolicyDocument", input{Policy: new(`{"Statement":[{"Effect":"Allow"}]}`)}},
	} {
		c.RoleArn, c.RoleSessionName = new(teamRole+c.role), new("test")
		equal(t, name, code(r.sts(c.from).AssumeRole(t.Context(), &c.input)), c.want)
	}
	identity, err := r.sts(app).GetCallerIdentity(t.Context(), nil)
	check(t, err)
	equal(t, "identity", *identity.Arn, "arn:aws:sts::111111111111:assumed-role/app-plan/app")
	r.do("expect assumed dns", "! expect assumed app-apply", "heal", "! expect assumed dns")
}

func TestCredentialsExpire(t *testing.T) {
	r := newRig(t, "", "", lab.Options{SessionLifetime: time.Millisecond})
	keys := r.entry("plan")
	time.Sleep(time.Until(*keys.Expiration))
	equal(t, "STS", code(r.sts(keys).GetCallerIdentity(t.Context(), nil)), "ExpiredToken")
	equal(t, "S3", r.get(keys, lab.RecordsBucket, "plans/acme/infra/x"), "ExpiredToken")
	keys.AccessKeyId = new("ASIAUNKNOWN")
	equal(t, "an unknown key", r.get(keys, lab.RecordsBucket, "plans/acme/infra/x"), "InvalidAccessKeyId")
}

func TestWhoMayDoWhatInS3(t *testing.T) {
	r := plainRig(t)
	const records = lab.RecordsBucket
	plan, apply, once := r.entry("plan"), r.entry("apply"), new("*")
	planner, applier := r.app("plan", nil), r.app("apply", nil)
	narrow := r.app("apply", new(`{"Statement":[{"Effect":"Allow","Action":"*","Resource":"*"},
		{"Effect":"Deny","Action":"s3:*Object","NotResource":"arn:aws:s3:::states/app.tfstat?"}]}`))

	equal(t, "a plan", r.put(plan, records, "plans/acme/infra/app/1.tfplan", once), "")
	equal(t, "read by apply", r.get(apply, records, "plans/acme/infra/app/1.tfplan"), "")
	equal(t, "written twice", r.put(plan, records, "plans/acme/infra/app/1.tfplan", once), "PreconditionFailed")
	equal(t, "overwritten", r.put(plan, records, "plans/acme/infra/app/1.tfplan", nil), denied)
	equal(t, "deleted", r.remove(plan, records, "plans/acme/infra/app/1.tfplan", nil), denied)
	equal(t, "read by a workspace", r.get(applier, records, "plans/acme/infra/app/1.tfplan"), denied)
	equal(t, "another repository's", r.put(plan, records, "plans/acme/other/1", once), denied)
	equal(t, "a lock by plan", r.put(plan, records, "locks/acme/infra/app", once), denied)
	equal(t, "a lock by apply", r.put(apply, records, "locks/acme/infra/app", nil), "")
	equal(t, "missing", r.get(plan, records, "locks/acme/infra/none"), "NoSuchKey")
	equal(t, "missing and unlistable", r.get(plan, records, "audit/none"), denied)
	equal(t, "a state by an entry role", r.put(apply, "states", "app.tfstate", nil), denied)
	equal(t, "a state by plan", r.put(planner, "states", "app.tfstate", nil), denied)
	equal(t, "a first state by plan", r.put(planner, "states", "app.tfstate", once), "")
	equal(t, "a state deleted by plan", r.remove(planner, "states", "app.tfstate", nil), denied)
	equal(t, "inside the session policy", r.put(narrow, "states", "app.tfstate", nil), "")
	equal(t, "outside it", r.put(narrow, "states", "far.tfstate", nil), denied)
	equal(t, "a delete of another version", r.remove(applier, "states", "app.tfstate", new(`"0"`)), "PreconditionFailed")
	equal(t, "a delete of any version", r.remove(applier, "states", "app.tfstate", once), "")

	r.do("tamper app")
	tampered, err := r.AWS.Object(records, "plans/acme/infra/app/1.tfplan")
	check(t, err)
	equal(t, "tampered", string(tampered.Body) != tampered.Key, true)
	equal(t, "tampered and readable", r.get(apply, records, tampered.Key), "")
}

func TestOneWriterWinsEachRace(t *testing.T) {
	r := plainRig(t)
	keys := r.entry("apply")
	const races = 20
	var winners atomic.Int32
	var writers sync.WaitGroup
	for i := range races * 8 {
		writers.Go(func() {
			if r.put(keys, lab.RecordsBucket, fmt.Sprint("locks/acme/infra/", i/8), new("*")) == "" {
				winners.Add(1)
			}
		})
	}
	writers.Wait()
	equal(t, "winners", winners.Load(), races)

	var sizes []int
	pages := s3.NewListObjectsV2Paginator(r.s3(keys), &s3.ListObjectsV2Input{
		Bucket: new(lab.RecordsBucket), Prefix: new("locks/acme/infra/"), MaxKeys: new(int32(8)),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		check(t, err)
		sizes = append(sizes, len(page.Contents))
	}
	equal(t, "pages", fmt.Sprint(sizes), "[8 8 4]")
}

func TestUpstreamAndHook(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/foreign/key" {
			w.WriteHeader(http.StatusTeapot)
		}
	}))
	defer upstream.Close()
	r := newRig(t, "", "", lab.Options{Upstream: upstream.URL})
	keys := r.app("apply", nil)
	equal(t, "a foreign bucket", r.put(keys, "foreign", "key", nil), "")
	equal(t, "the lab's own", r.put(keys, "states", "key", nil), "")
	r.Traffic.Intercept(func(traffic.Call) int { return http.StatusServiceUnavailable })
	equal(t, "a failed call", r.get(keys, "states", "key"), "ServiceUnavailable")
	calls := r.Traffic.Calls()
	equal(t, "the last call", fmt.Sprint(calls[len(calls)-1]), fmt.Sprint(traffic.Call{
		Service: traffic.S3, Caller: "arn:aws:sts::111111111111:assumed-role/app-apply/app", Method: "GET",
		Path: "/states/key", Query: "x-id=GetObject", Action: "s3:GetObject", Status: 503,
		Resource: "arn:aws:s3:::states/key", AccessKey: calls[len(calls)-2].AccessKey,
	}))
}

func TestRealTerraformKeepsItsStateHere(t *testing.T) {
	terraform := testenv.Tool(t, "terraform")
	r, dir := plainRig(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`
terraform {
  backend "s3" {
    bucket       = "states"
    key          = "app.tfstate"
    region       = "us-east-1"
    encrypt      = true
    kms_key_id   = "alias/storage"
    use_lockfile = true
  }
}
resource "terraform_data" "a" {}
resource "terraform_data" "b" { for_each = { x = 1 } }
`), 0o600))
	run := func(phase string, args ...string) error {
		keys := r.app(phase, nil)
		cmd := exec.Command(terraform, args...)
		cmd.Dir, cmd.Env = dir, []string{
			"HOME=" + dir, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + r.AWS.URL(),
			"AWS_ACCESS_KEY_ID=" + *keys.AccessKeyId, "AWS_SECRET_ACCESS_KEY=" + *keys.SecretAccessKey, "AWS_SESSION_TOKEN=" + *keys.SessionToken,
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
	check(t, run("plan", "init"))
	check(t, run("plan", "plan", "-lock=false", "-out=saved"))
	r.do("expect state app", "! expect encrypted app")
	check(t, run("apply", "apply", "saved"))
	r.do(`expect state app terraform_data.b["x"] terraform_data.a`, "! expect state app terraform_data.a", "expect encrypted app")
}
