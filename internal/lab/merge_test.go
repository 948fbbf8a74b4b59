package lab_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"

	"github.com/rpp-project/rpp/internal/lab"
)

const printsItsEvent = `[ $1 = job ] || { echo "$@"; exit; }; echo done=true >$GITHUB_OUTPUT; echo $GITHUB_EVENT_NAME; cat $GITHUB_EVENT_PATH`

func (r rig) lastEvents() string {
	var names []string
	for _, job := range r.LastStep().Jobs {
		name, payload, _ := strings.Cut(job.Log, "\n")
		var event struct{ Action string }
		check(r.t, json.Unmarshal([]byte(payload), &event))
		names = append(names, strings.TrimSpace(name+" "+event.Action))
	}
	return strings.Join(names, ", ")
}

func TestEachCallersEvents(t *testing.T) {
	for _, first := range []bool{false, true} {
		r := newRig(t, printsItsEvent, "", lab.Options{FirstCaller: first})
		r.do("open dev a", "open dev a", "open dev a onto release", "run status", "expect output 'status --registry'", "! expect output audit")
		for _, c := range [][2]string{
			{"review lead 1 approve", "pull_request_review submitted"}, {"dismiss lead 1", "pull_request_review dismissed"},
			{"close 2", "pull_request closed"}, {"merge 3", "pull_request closed"}, {"land ops b", ""}, {"direct ops b", "push"},
			{"hold", ""}, {"merge 1", ""}, {"release", "pull_request closed, push"},
		} {
			if r.do(c[0]); first {
				c[1] = ""
			}
			equal(t, c[0], r.lastEvents(), c[1])
		}
	}
}

func TestEachWayToMerge(t *testing.T) {
	for method, commits := range map[string]string{"": "5", "squash": "3", "rebase": "4"} {
		r := newRig(t, `[ $GITHUB_EVENT_NAME = push ] && [ $2 = route ] || exit 0
git init -q; from=http://x:$GITHUB_TOKEN@${GITHUB_SERVER_URL#http://}/acme/infra.git
git fetch -q $from main; echo commits $(git rev-list --count FETCH_HEAD) $(git ls-tree --name-only FETCH_HEAD:app)
git ls-remote $from`, "-- c/app/c.tf --\n", lab.Options{})
		r.do("open dev a", "push dev 1 b", "land ops c", "merge 1 by lead "+method,
			"expect printed 'commits "+commits+" a file.tf b.tf c.tf link main.tf'", "expect printed refs/pull/1/head", "! expect printed change-1")
		token := r.grant("plan").Token
		var merged github.PullRequest
		var found []github.PullRequest
		r.rest(token, "GET", "/pulls/1", "", &merged)
		r.rest(token, "GET", "/commits/"+merged.GetMergeCommitSHA()+"/pulls", "", &found)
		equal(t, method, fmt.Sprint(merged.GetMergedBy().GetLogin(), len(found), merged.MergedAt != nil), "lead1 true")
	}
}

func TestEachJobHasItsWorkflowsPermissions(t *testing.T) {
	r := newRig(t, `[ $1 = job ] || exit 0; echo 'plan=[{"workspaces":"app"}]' >$GITHUB_OUTPUT
ask() { curl -s -o /dev/null -w '%{http_code} ' -H "Authorization: Bearer $GITHUB_TOKEN" $GITHUB_API_URL/repos/acme/infra/"$@"; }
echo $2 $(ask pulls; ask commits/main/status; ask issues/1/comments -d '{"body":"b"}'; ask issues -d '{"title":"t"}')`, "", lab.Options{})
	r.do("open dev a", "expect printed 'route 200 200 201 201'", "expect printed 'plan 200 403 403 403'", "expect printed 'report 200 200 201 201'",
		"open visitor a fork", "expect printed 'report 200 200 403 403'")
}

func TestARepositorysOwnCallerChoosesTheEvents(t *testing.T) {
	for on, want := range map[string]string{
		"pull_request":                            "pull_request opened",
		"[issue_comment, push]":                   "issue_comment created, push",
		"{pull_request: {types: closed}, push: }": "pull_request closed, push",
		"[unreadable":                             "pull_request opened, issue_comment created, pull_request closed, push",
	} {
		r := newRig(t, printsItsEvent, "-- repo/.github/workflows/rpp.yml --\non: "+on+"\n", lab.Options{})
		r.do("hold", "open dev a", "comment dev 1 hello", "merge 1", "release")
		equal(t, on, r.lastEvents(), want)
	}
}

func TestAQueueMergesSeveralInOnePush(t *testing.T) {
	r := newRig(t, printsItsEvent, "", lab.Options{})
	r.do("open dev a", "open dev b", "hold", "merge 1 by lead queue 2", "release reversed", `expect printed '"login":"github-merge-queue[bot]"'`)
	equal(t, "the events", r.lastEvents(), "push, pull_request closed, pull_request closed")
	token := r.grant("plan").Token
	var last github.PullRequest
	var activity []struct {
		Kind  string `json:"activity_type"`
		After string
	}
	r.rest(token, "GET", "/pulls/2", "", &last)
	r.rest(token, "GET", "/activity?ref=main", "", &activity)
	equal(t, "the merge", fmt.Sprintln(last.GetMergedBy().GetLogin(), len(activity), activity[0]), "lead 2 {merge_queue_merge "+last.GetMergeCommitSHA()+"}\n")
}

func TestWavesRunInOrderHoweverTheyEnd(t *testing.T) {
	r := newRig(t, `[ $1 = job ] || exit 0; [ $2 = route ] || exit 1
for output in plan apply5 apply2 apply; do echo "$output=[{\"workspaces\":\"in-$output\"}]"; done >$GITHUB_OUTPUT`, "", lab.Options{})
	r.do("direct ops b")
	var names []string
	for _, job := range r.LastStep().Jobs {
		names = append(names, job.Name())
	}
	equal(t, "the jobs", strings.Join(names, ", "), "route, apply in-apply, apply in-apply2, apply in-apply5, plan in-plan, report")
}
