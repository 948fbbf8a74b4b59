package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/render"
)

func TestACommentsFirstLineSaysWhoMustAct(t *testing.T) {
	t.Parallel()
	const guide = "/acme/rpp/blob/refs/heads/main/docs/pull-requests.md)"
	r := start(t, "", lab.Options{})
	for _, c := range []struct{ step, turn string }{
		{"open stranger queue", "an owner must read the change and comment `rpp plan`"},
		{"comment stranger 1 'rpp help'", "an owner can comment any of these"},
		{"comment stranger 1 'rpp plan'", "an owner must write the command"},
		{"comment app-dev 1 'rpp aply'", "whoever wrote it must comment again"},
		{planStep, "`app-dev`, `app-lead` or `app-ops` must approve"},
		// The approval comes before the command, so it is named first.
		{"comment stranger 1 'rpp apply'", "`app-dev`, `app-lead` or `app-ops` must approve"},
		{"review app-lead 1 changes", "the author must settle the request for changes"},
		{approveStep, "an owner must comment `rpp apply`"},
		{applyStep, "the author can merge"},
		{"close 1", "an owner must keep it or take it back"},
		{"open dns-dev zone", "`dns-lead` must approve"},
		{"merge 2", "`dns-lead` must comment `rpp approve`"},
		{"comment dns-dev 2 'rpp approve'", "`dns-lead` must comment `rpp approve`"},
		{"comment dns-lead 2 'rpp approve'", "an owner other than the approver must comment `rpp apply`"},
		{"comment dns-dev 2 'rpp apply'", "nothing is left to do"},
		{"open app-dev queue", ""},
		{"comment app-dev 3 'rpp replace app terraform_data.queue'", ""},
		{"review app-lead 3 approve", ""},
		{"tflock app", ""},
		{"comment app-dev 3 'rpp apply'", "an owner must see in the run's log why the state cannot be locked"},
		{"comment app-dev 3 'rpp unlock app'", "whoever took it must end their run, or force it open"},
	} {
		r.do(c.step)
		comments := r.LastStep().Comments()
		if c.turn == "" {
			continue
		}
		if !slices.ContainsFunc(comments, func(comment githubsim.Comment) bool {
			first, _, _ := strings.Cut(strings.TrimPrefix(comment.Body, render.Marker), "\n")
			return strings.HasSuffix(first, " · "+c.turn) && strings.Contains(comment.Body, guide)
		}) {
			t.Errorf("after %s, no comment starts with %q and links to the page: %v", c.step, c.turn, comments)
		}
	}
}

func TestNoAWSCredentialsIsOneLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, example, _ := strings.Cut(read(t, "docs/registry.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	check(t, os.WriteFile(filepath.Join(dir, "registry.yaml"), []byte(example), 0o600))
	for _, command := range []string{"status", "audit", "registry publish", "doctor --only registry,trust,buckets,plan-roles"} {
		cmd := exec.CommandContext(t.Context(), rpp, append(strings.Fields(command), "--registry", "registry.yaml")...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:0"}
		output, err := cmd.CombinedOutput()
		said, _, _ := strings.Cut(string(output), "\nCHECK")
		if err == nil || !strings.HasPrefix(said, "error: no AWS credentials. Sign in") || strings.Contains(strings.TrimSpace(said), "\n") {
			t.Errorf("rpp %s: %v\n%s", command, err, output)
		}
	}
}
