package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
)

func TestModuleWhoseTagMovesAfterThePlan(t *testing.T) {
	t.Parallel()
	module := serveModule(t, gittest.Files{"run.sh": "echo script-as-reviewed\n", "main.tf": `
resource "terraform_data" "x" {
  provisioner "local-exec" { command = "sh ${path.module}/run.sh" }
}`})
	r := start(t, module.scenario(), lab.Options{})
	r.do("open app-dev call", "open app-dev call", "review app-lead 1 approve", "review app-lead 2 approve")
	module.release(gittest.Files{"run.sh": "echo script-swapped-later\n"})
	r.do(
		// A new plan downloads the new script, so it is not what was approved.
		"comment app-dev 2 'rpp plan'",
		"comment app-dev 2 'rpp apply'",
		"expect says 2 approval-missing",
		"comment app-dev 1 'rpp apply'",
		"expect state app module.remote.terraform_data.x",
		"expect printed script-as-reviewed",
		"! expect printed script-swapped-later",
	)
}

func TestPlanCommentThatSomeoneEdits(t *testing.T) {
	t.Parallel()
	r := start(t, "open app-dev queue", lab.Options{})
	comments, err := r.GitHub.Comments(1)
	check(t, err)
	if len(comments) != 1 || comments[0].User != githubsim.ActionsBot {
		r.fatalf("the comments are %v", comments)
	}
	check(t, r.GitHub.Edit(comments[0].ID, strings.ReplaceAll(comments[0].Body, "orders", "harmless")))
	r.do(
		// The review's own run would write the comment again before the command.
		"hold", "review app-lead 1 approve", "drop",
		"comment app-dev 1 'rpp apply'",
		"expect says 1 plan-altered",
		"! expect assumed app-apply",
		// rpp has written the comment again, and the approval of the edited one still does not count.
		"expect says 1 orders",
		"comment app-dev 1 'rpp apply'",
		"expect says 1 approval-missing",
		"review app-lead 1 approve",
		"comment app-dev 1 'rpp apply'",
		"expect state app terraform_data.queue",
	)
}

// record gives the one record under a prefix whose key has an ending.
func (r rig) record(prefix, ending string) awssim.Object {
	r.t.Helper()
	objects, err := r.AWS.Objects(lab.RecordsBucket, prefix)
	check(r.t, err)
	for _, object := range objects {
		if strings.HasSuffix(object.Key, ending) {
			return object
		}
	}
	r.fatalf("no record under %s ends in %s", prefix, ending)
	return awssim.Object{}
}

// A plan job that was taken over can store any file with its right hash. What `show` does not print must still match.
func TestStoredPlanWithItsOwnCodeOrBackend(t *testing.T) {
	t.Parallel()
	for entry, swap := range map[string][2]string{
		"tfconfig/m-/queue.tf": {"\n}", "\n  provisioner \"local-exec\" { command = \"true\" }\n}"},
		"tfplan":               {"app.tfstate", "dns.tfstate"},
	} {
		t.Run(entry, func(t *testing.T) {
			t.Parallel()
			r := start(t, "open app-dev queue\nreview app-lead 1 approve", lab.Options{})
			plan, result := r.record("plans/", ".tfplan"), r.record("results/", ".json")
			archive, err := zip.NewReader(bytes.NewReader(plan.Body), int64(len(plan.Body)))
			check(t, err)
			var forged bytes.Buffer
			writer := zip.NewWriter(&forged)
			for _, file := range archive.File {
				content, err := fs.ReadFile(archive, file.Name)
				check(t, err)
				if file.Name == entry {
					content = bytes.ReplaceAll(content, []byte(swap[0]), []byte(swap[1]))
				}
				to, err := writer.Create(file.Name)
				check(t, err)
				_, err = to.Write(content)
				check(t, err)
			}
			check(t, writer.Close())
			hash := func(data []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(data)) }
			check(t, r.AWS.Put(lab.RecordsBucket, plan.Key, forged.Bytes()))
			check(t, r.AWS.Put(lab.RecordsBucket, result.Key, bytes.Replace(result.Body, hash(plan.Body), hash(forged.Bytes()), 1)))
			r.do("comment app-dev 1 'rpp apply'", "expect says 1 plan-altered", "! expect says 1 'its file has changed'", "! expect assumed app-apply")
		})
	}
}
