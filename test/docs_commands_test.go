package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/git/gittest"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/testenv"
)

var shellBlock = regexp.MustCompile("(?ms)^```(?:sh)?\n(.*?)^```$|^```\\w+\n.*?^```$")

// commandsIn lists the lines of a page's shell blocks.
func commandsIn(t *testing.T, page string) (lines []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(read(t, page), -1) {
		lines = slices.AppendSeq(lines, strings.Lines(block[1]))
	}
	return lines
}

// Most of the manual's commands need an installation, so this asks only that rpp knows their words and flags.
func TestTheManualsCommandsExist(t *testing.T) {
	t.Parallel()
	call := regexp.MustCompile(`^rpp((?: [a-z]+)+)(?: [^#>|\n]*)?`)
	for _, page := range pages(t) {
		for _, line := range commandsIn(t, page) {
			if match := call.FindStringSubmatch(line); match != nil {
				help := outputOf(t, ".", rpp, append(strings.Fields(match[0])[1:], "--help")...)
				contains(t, page+": the help for "+line, help, "Usage:\n  rpp "+strings.Fields(match[1])[0])
			}
		}
	}
}

// fillIn does what the page asks of its reader, to the registry files that there are so far.
func fillIn(t *testing.T, central string) {
	values := map[string]string{
		`your-org-rpp-records`: lab.RecordsBucket, `your-org/rpp`: "acme/rpp", `owner_id: 1 `: fmt.Sprintf("owner_id: %d ", githubsim.OwnerID),
		`"0{12}"`: `"` + lab.Account + `"`, `"0{64}"`: `"` + strings.Repeat("ab", 32) + `"`, `example.com/rpp`: "downloads.example.org/rpp",
		`<fill in: [^>]*KMS[^>]*>`: "alias/state", `<fill in: the (plan|apply) [^>]*>`: "arn:aws:iam::111111111111:role/app-$1",
	}
	files, err := filepath.Glob(filepath.Join(central, "registry", "*.yaml"))
	check(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		for gap, value := range values {
			text = regexp.MustCompile(gap).ReplaceAll(text, []byte(value))
		}
		check(t, os.WriteFile(file, text, 0o600))
	}
}

func TestTheInstallationPageRunsAsWritten(t *testing.T) {
	t.Parallel()
	r, dir, infra := start(t, "", lab.Options{}), t.TempDir(), gittest.New(t)
	infra.Commit(gittest.Files{
		"CODEOWNERS":        "* @app-dev @app-lead\n",
		"envs/prod/main.tf": "terraform {\n  backend \"s3\" {\n    bucket = \"acme-tfstate\"\n    key    = \"prod\"\n    region = \"us-east-1\"\n  }\n}\n",
	})
	check(t, os.Rename(infra.Dir, filepath.Join(dir, "infra")))
	admin := r.AWS.Admin()
	for _, line := range commandsIn(t, "docs/install.md") {
		// The doctor needs IAM, which the lab lacks, and the self-test starts on GitHub. Each has tests of its own.
		if strings.HasPrefix(line, "rpp doctor") || strings.HasPrefix(line, "gh workflow run") {
			continue
		}
		cmd := exec.CommandContext(t.Context(), "bash", "-c", line)
		cmd.Dir, cmd.Env = dir, []string{
			"PATH=" + filepath.Dir(rpp) + ":" + os.Getenv("PATH"), "HOME=" + dir, "AWS_ENDPOINT_URL=" + r.AWS.URL(), "AWS_EC2_METADATA_DISABLED=true",
			"AWS_ACCESS_KEY_ID=" + admin.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + admin.SecretAccessKey,
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s%v\n%s", line, err, output)
		}
		fillIn(t, filepath.Join(dir, "central"))
	}
	contains(t, "the published registry", string(r.record("registry/", "current.json").Body), `"infra-prod"`)
	outputOf(t, dir, rpp, "init", "central", "--check")
	outputOf(t, dir, "ls", "iam/111111111111/rpp.tf", "infra/.github/workflows/rpp.yml")
}

// Its blocks run in one shell, and each line of a text block must be in what they print.
func TestTheTutorialRunsAsWritten(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "terraform")
	script := "set -e\n" + strings.Join(commandsIn(t, "docs/tutorial.md"), "")
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Dir, cmd.Env = "..", append(os.Environ(), "HOME="+t.TempDir())
	// The new home must not cost a cold build.
	for _, name := range []string{"GOCACHE", "GOPATH", "GOENV"} {
		cmd.Env = append(cmd.Env, name+"="+strings.TrimSpace(outputOf(t, ".", "go", "env", name)))
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	demo, own, _ := strings.Cut(string(output), "Every expectation held.")
	for _, block := range regexp.MustCompile("(?s)```text\n(.*?)```").FindAllStringSubmatch(read(t, "docs/tutorial.md"), -1) {
		for line := range strings.Lines(block[1]) {
			contains(t, "the tutorial's output", own, strings.TrimSpace(line))
		}
	}
	pictured := regexp.MustCompile(`!\[(.*)\]\(docs/pictures/comment.png\)`).FindStringSubmatch(read(t, "README.md"))[1]
	contains(t, "the demo, whose comment the README shows,", demo, pictured)
}
