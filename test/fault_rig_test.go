package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/records"
)

// point is one call of a step: a job's nth call of a kind. Unlike a position, it is the same in every run.
type point struct {
	job  lab.JobKind
	kind string
	nth  int
}

func (p point) String() string {
	return fmt.Sprintf("%s %s %d", p.job, strings.ReplaceAll(p.kind, "/", " "), p.nth)
}

// The kinds of call that tests single out.
const (
	assumeRole   = "sts:AssumeRole"
	readState    = "GET acme-tfstate/app.tfstate"
	writeState   = "PUT acme-tfstate/app.tfstate"
	lockState    = "PUT acme-tfstate/app.tfstate.tflock"
	unlockState  = "DELETE acme-tfstate/app.tfstate.tflock"
	writeLock    = "PUT locks/app.json"
	writeStart   = "PUT applies/N/app/N.start.json"
	writeEnd     = "PUT applies/N/app/N.end.json"
	writeEvent   = "PUT audit/apply/N/N.json"
	writeStatus  = "POST statuses/N"
	addComment   = "POST issues/N/comments"
	editComment  = "PATCH issues/comments/N"
	readRegistry = "GET registry/current.json"
)

var (
	varying = regexp.MustCompile(`[0-9a-f]{40}|(?:\d{8}T\d{6}Z-)?\d[\d-]*-\d{3}-[a-z2-7]{10}|\b\d[\d-]*`)
	labels  = regexp.MustCompile(`(@|%40).*\.json$`)
	shared  = strings.NewReplacer("/repos/acme/infra/", "", "/"+lab.RecordsBucket+"/", "", "acme/infra/", "")
)

func kindOf(call traffic.Call) string {
	if call.Service == traffic.STS {
		return call.Action
	}
	path := call.Path
	if query, _ := url.ParseQuery(call.Query); query.Has("prefix") {
		path = strings.TrimSuffix(path, "/") + "/" + query.Get("prefix") + "*"
	}
	return call.Method + " " + varying.ReplaceAllString(labels.ReplaceAllString(strings.TrimPrefix(shared.Replace(path), "/"), ".json"), "N")
}

func (r rig) intercept(hook func(job lab.JobKind, kind string) int) {
	r.Traffic.Intercept(func(call traffic.Call) int { return hook(r.Running(), kindOf(call)) })
}

// watch runs a step, and gives each call's point to a hook, which answers as a traffic.Hook does.
func (r rig) watch(step string, hook func(point) int) []point {
	r.t.Helper()
	var mu sync.Mutex
	var points []point
	counts := map[point]int{}
	r.intercept(func(job lab.JobKind, kind string) int {
		mu.Lock()
		at := point{job: job, kind: kind}
		counts[at]++
		at.nth = counts[at]
		points = append(points, at)
		mu.Unlock()
		return hook(at)
	})
	defer r.Traffic.Intercept(nil)
	r.do(step)
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(points)
}

// strike runs a step with a hook that must get to see one point.
func (r rig) strike(step string, target point, hook func(point) int) {
	r.t.Helper()
	if points := r.watch(step, hook); !slices.Contains(points, target) {
		r.fatalf("%s never came to %s, only to %v", step, target, points)
	}
}

// failAt fails a call, and the job's later ones of its kind, so that no retry hides the fault.
func (r rig) failAt(step string, target point) {
	r.t.Helper()
	r.strike(step, target, func(at point) int {
		if at.job == target.job && at.kind == target.kind && at.nth >= target.nth {
			return http.StatusForbidden
		}
		return 0
	})
}

// killAt kills the job as it makes a call, which is lost with it.
func (r rig) killAt(step string, target point) {
	r.t.Helper()
	r.strike(step, target, func(at point) int {
		if at != target {
			return 0
		}
		if err := r.Kill(); err != nil {
			r.t.Error(err)
		}
		return http.StatusForbidden
	})
}

func (r rig) records(kind records.Kind) []awssim.Object {
	r.t.Helper()
	objects, err := r.AWS.Objects(lab.RecordsBucket, string(kind)+"/")
	check(r.t, err)
	return objects
}

func decoded[T any](r rig, kind records.Kind) []T {
	r.t.Helper()
	var values []T
	for _, object := range r.records(kind) {
		var value T
		check(r.t, json.Unmarshal(object.Body, &value))
		values = append(values, value)
	}
	return values
}

// said joins the comments of the last step.
func (r rig) said() string {
	var text strings.Builder
	for _, comment := range r.LastStep().Comments() {
		text.WriteString(comment.Body)
	}
	return text.String()
}

func (r rig) status(context string) string {
	r.t.Helper()
	status, err := r.GitHub.Status(1, context)
	check(r.t, err)
	return status.State + ": " + status.Description
}

// recover follows docs/recover.md on pull request 1, and takes no step that rpp has not named.
func (r rig) recover() {
	r.t.Helper()
	if r.status("rpp/plan") != ": " && strings.HasPrefix(r.status("rpp/apply"), "success") {
		return
	}
	advice := r.said()
	if !strings.Contains(advice, "`rpp unlock app`") {
		r.do("comment app-dev 1 'rpp plan'")
		advice = r.said()
	}
	if strings.Contains(advice, "`rpp unlock app`") {
		r.do("comment app-dev 1 'rpp unlock app'")
		if strings.Contains(advice, "```sh") {
			r.restoreState(advice)
		}
		r.do("comment app-dev 1 'rpp plan'")
	}
	if strings.HasPrefix(r.status("rpp/apply"), "success") {
		return
	}
	if !strings.Contains(r.said(), "It is approved") {
		r.do("review app-lead 1 approve")
	}
	r.do("comment app-dev 1 'rpp apply'")
}

// restoreState runs a comment's commands as they stand. Only the AWS CLI is stood in for.
func (r rig) restoreState(comment string) {
	r.t.Helper()
	_, script, _ := strings.Cut(comment, "> ```sh\n")
	script, _, _ = strings.Cut(script, "> ```")
	script = regexp.MustCompile(`(?m)^> `).ReplaceAllString(script, "")

	home := r.t.TempDir()
	for _, object := range r.records(records.Rescued) {
		path := filepath.Join(home, object.Bucket, object.Key)
		check(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(r.t, os.WriteFile(path, object.Body, 0o600))
	}
	admin := r.AWS.Admin()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", `aws() { [ "$1 $2" = "s3 cp" ] && cp "$HOME/${3#s3://}" "$4"; }`+"\n"+script)
	cmd.Dir, cmd.Env = home, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "CHECKPOINT_DISABLE=1",
		"TF_CLI_CONFIG_FILE=" + cmp.Or(os.Getenv("TF_CLI_CONFIG_FILE"), os.DevNull),
		"AWS_ENDPOINT_URL=" + r.AWS.URL(), "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + admin.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + admin.SecretAccessKey,
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		r.fatalf("the restore steps failed: %v\n%s\n%s", err, script, output)
	}
}

// expectRecovered checks that the pull request is applied, and that nothing is in the next apply's way.
func (r rig) expectRecovered(addresses string) {
	r.t.Helper()
	r.do("expect state app "+addresses, "expect encrypted app", "expect status 1 rpp/plan success", "expect status 1 rpp/apply success")
	if lock, err := r.AWS.Object("acme-tfstate", "app.tfstate.tflock"); err != nil || lock != nil {
		r.fatalf("Terraform's own lock is left (%v)", err)
	}
}

var created = regexp.MustCompile(`Creation complete after \S+ \[id=([^\]]+)\]`)

// expectNothingLost checks that the state holds the very resources that Terraform ever said it made.
func (r rig) expectNothingLost() {
	r.t.Helper()
	state, err := r.State("app")
	check(r.t, err)
	var made [][]string
	// A job shows the ids only once it has read the new state, which a fault or a kill can prevent. The state must then hold as many as were made.
	withheld := 0
	for _, job := range r.SoFar().Jobs {
		shown := created.FindAllStringSubmatch(job.Log, -1)
		if made = append(made, shown...); len(shown) == 0 {
			withheld += strings.Count(job.Log, "Creation complete")
		}
	}
	if held := strings.Count(string(state.Body), `"id":`); held < len(made)+withheld {
		r.fatalf("%d resources were made, and the state holds %d", len(made)+withheld, held)
	}
	if len(made)+withheld == 0 {
		r.fatalf("no log tells of a resource")
	}
	for _, match := range made {
		if !strings.Contains(string(state.Body), match[1]) {
			r.fatalf("the resource %s was made, and is not in the state", match[1])
		}
	}
}

// expectAccounted checks that each job that took the apply role had a start on record, with the approver.
func (r rig) expectAccounted() {
	r.t.Helper()
	approved := func(approvers string) bool { return approvers == "[app-lead]" }
	starts := slices.DeleteFunc(decoded[records.Attempt](r, records.Applies), func(a records.Attempt) bool {
		return a.Outcome != records.Started || !approved(fmt.Sprint(a.Approvers))
	})
	events := slices.DeleteFunc(decoded[records.Event](r, records.ApplyEvents), func(e records.Event) bool {
		return e.Kind != records.StartEvent || !approved(fmt.Sprint(e.Approvers))
	})
	for _, session := range r.LastStep().Sessions {
		if session.RoleName() == "app-apply" && (len(starts) == 0 || len(events) == 0) {
			r.fatalf("the apply role was assumed with %d starts and %d start events on record", len(starts), len(events))
		}
	}
}

func (r rig) expectNoStatusRunning() {
	r.t.Helper()
	for _, context := range []string{"rpp/plan", "rpp/apply"} {
		if status := r.status(context); strings.HasPrefix(status, "pending: Planning") || strings.HasPrefix(status, "pending: Applying") {
			r.fatalf("%s is left %s", context, status)
		}
	}
}
