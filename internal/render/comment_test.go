package render

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/change"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/gate"
	"github.com/rpp-project/rpp/internal/plaintext"
	"github.com/rpp-project/rpp/internal/progress"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var (
	links = Links{Repo: "https://github.example/acme/infra"}
	run   = records.Run{ID: 42, Attempt: 1}
)

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != got {
		t.Errorf("%s differs (%v); run with -update, and read the change:\n%s", path, err, got)
	}
}

func workspace(name string) *registry.Workspace {
	team, env, _ := strings.Cut(name, "-")
	return &registry.Workspace{
		Name: registry.WorkspaceName(name), Team: registry.TeamName(team), Dir: team + "/" + env,
		State: registry.State{Bucket: "acme-tfstate", Key: name + ".tfstate"},
	}
}

func planned(name, text string, resources ...change.Resource) WorkspaceStatus {
	excerpt, cut := plaintext.Head(text, CommentLimit)
	return WorkspaceStatus{
		Workspace: workspace(name), Stage: progress.Unapplied, Reasons: []string{"modules/bucket/main.tf changed in a module that it calls"},
		Result: &records.Result{Outcome: records.Planned, Run: run, Excerpt: excerpt, Cut: cut, Summary: change.Summary{Resources: resources}},
		Next:   []string{"Get an approval from `storage-lead` or `storage-ops` (team `storage`).", "Then comment `rpp apply`."},
	}
}

const samplePlan = `
Terraform used the selected providers to generate the following execution
plan. Resource actions are indicated with the following symbols:
  ~ update in-place
  - destroy

Terraform will perform the following actions:

  # aws_s3_bucket.archive will be destroyed
  - resource "aws_s3_bucket" "archive" {
      - bucket = "acme-archive" -> null
    }

  # aws_ssm_parameter.hosts will be updated in-place
  ~ resource "aws_ssm_parameter" "hosts" {
      + description = <<-EOT
            - a list item
        EOT
      ~ tier        = "Standard" -> "Advanced"
    }

Plan: 0 to add, 1 to change, 1 to destroy.
`

func TestComment(t *testing.T) {
	prod := planned("storage-prod", samplePlan,
		change.Resource{Address: "aws_s3_bucket.archive", Action: registry.Delete},
		change.Resource{Address: "aws_ssm_parameter.hosts", Action: registry.Update})
	prod.Result.Findings = diag.List{diag.Warningf(diag.Place{File: "storage/prod/main.tf", Line: 12}, "a local-exec provisioner runs at apply, and the plan does not show it")}
	quiet := planned("storage-test", "No changes.")
	quiet.Stage, quiet.Next = progress.NoChanges, nil
	broken := WorkspaceStatus{
		Workspace: workspace("network-prod"), Stage: progress.ChecksFailed, Next: []string{"Fix the errors below and push."},
		Result: &records.Result{Run: run, Findings: diag.List{
			diag.Errorf(diag.Place{File: "network/prod/backend.tf", Line: 4}, `key "storage-prod.tfstate" is the state of storage-prod`).
				WithFix(`Use "network-prod.tfstate", or leave key out.`),
		}},
	}
	for name, pr := range map[string]PullRequestStatus{
		"plan.md":   {Workspaces: []WorkspaceStatus{quiet, prod}},
		"failed.md": {Workspaces: []WorkspaceStatus{quiet, prod, broken}, Unregistered: []string{"envs/new"}},
	} {
		pr.Repo, pr.Head, pr.Links = "acme/infra", "0123456789abcdef", links
		text, cut := Comment(pr, CommentLimit, links.Run(run))
		if cut {
			t.Errorf("%s was cut", name)
		}
		golden(t, name, text)
	}
}

func TestReply(t *testing.T) {
	created := change.Summary{Resources: []change.Resource{{Address: "aws_vpc.main", Action: registry.Create}}}
	missing := gate.Refuse(gate.ApprovalMissing, "The plan needs an approval from team `storage`.", "Get an approval from `storage-lead`.")
	missing[0].Details = []string{"The approval of `storage-dev` does not count: they opened the pull request or pushed to it."}
	plan := gate.ShownPlan{Head: "0123456789abcdef"}
	text, _ := Reply{
		Verb: gate.VerbApply, Run: run, Links: links,
		Registry: &registry.Registry{Workspaces: map[registry.WorkspaceName]*registry.Workspace{"network-test": workspace("network-test")}},
		Attempts: []records.Attempt{
			{Workspace: "storage-prod", Outcome: records.Refused, Refusals: missing},
			{Workspace: "storage-test", Outcome: records.Refused, Refusals: missing},
			{Workspace: "network-dev", Outcome: records.Applied, Summary: created, Approvers: []registry.Login{"network-lead"}},
			{Workspace: "network-prod", Outcome: records.Started, Summary: created, Plan: plan, Run: run},
			{
				Workspace: "network-test", Outcome: records.ApplyFailed, Plan: plan, Run: run, Failure: "Error: Failed to save state",
				StateLost: true, RescuedState: "s3://acme-rpp-records/rescued/acme/infra/network-test/1.tfstate",
			},
		},
	}.Text(CommentLimit)
	golden(t, "reply.md", text)
}

func large(name string, size int) WorkspaceStatus {
	var resources []change.Resource
	var text strings.Builder
	for i := range size {
		resources = append(resources, change.Resource{Address: fmt.Sprintf("aws_s3_object.file[%d]", i), Action: registry.Create})
		fmt.Fprintf(&text, "  # aws_s3_object.file[%d] will be created\n  + resource \"aws_s3_object\" \"file\" {\n    }\n\n", i)
	}
	return planned(name, text.String(), append(resources, change.Resource{Address: "aws_db_instance.last", Action: registry.Delete})...)
}

func TestALargeBoardFitsAndKeepsItsDeletions(t *testing.T) {
	for _, size := range []struct{ workspaces, resources int }{{1, 10_000}, {5, 400}, {1000, 3}} {
		pr := PullRequestStatus{Links: links}
		for i := range size.workspaces {
			pr.Workspaces = append(pr.Workspaces, large(fmt.Sprintf("storage-%d", i), size.resources))
		}
		text, _ := Comment(pr, CommentLimit, links.Run(run))
		if len(text) > CommentLimit {
			t.Errorf("%v: %d bytes", size, len(text))
		}
		for _, want := range []string{"**Destroy** `aws_db_instance.last`", "**Next:**", "The run's summary", "rpp help"} {
			if !strings.Contains(text, want) {
				t.Errorf("%v: the comment lacks %q", size, want)
			}
		}
		if strings.Count(text, "<details") != strings.Count(text, "</details>") || strings.Count(text, "```")%2 != 0 {
			t.Errorf("%v: a fold or a fence is left open", size)
		}
	}
}

func TestALargePlanIsCountedAndNotCut(t *testing.T) {
	for name, c := range map[string]struct {
		address string
		action  registry.Action
		want    []string
	}{
		"by block": {`module.shard["a]\"%d"].aws_sqs_queue.jobs[0]`, registry.Create, []string{"+ add     9999 × module.shard[*].aws_sqs_queue.jobs[*]\n"}},
		"by type":  {"aws_sqs_queue.jobs_%d", registry.Update, []string{"! change  9999 × aws_sqs_queue\n"}},
		"losses": {"aws_sqs_queue.jobs[%d]", registry.Delete, []string{
			"deletes 10000 resources", "**Destroy** 9999 × `aws_sqs_queue.jobs[*]` in", "- destroy 9999 × aws_sqs_queue.jobs[*]\n",
		}},
	} {
		var resources []change.Resource
		for i := range 9999 {
			resources = append(resources, change.Resource{Address: fmt.Sprintf(c.address, i), Type: "aws_sqs_queue", Action: c.action})
		}
		resources = append(resources, change.Resource{Address: "aws_db_instance.last[0]", Type: "aws_db_instance", Action: registry.Delete})
		workspace := planned("storage-prod", strings.Repeat("a line\n", CommentLimit), resources...)
		text, _ := Comment(PullRequestStatus{Links: links, Workspaces: []WorkspaceStatus{workspace}}, CommentLimit, links.Run(run))
		for _, want := range append(c.want, "**Destroy** `aws_db_instance.last[0]` in", "- destroy aws_db_instance.last[0]\n") {
			if !strings.Contains(text, want) {
				t.Errorf("%s: the comment lacks %q:\n%.2000s", name, want, text)
			}
		}
	}
}
