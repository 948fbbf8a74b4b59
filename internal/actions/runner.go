// Package actions is what rpp asks of a GitHub Actions runner: its variables, its event, outputs, the job summary
// and the log.
package actions

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// Runner is what the runner tells a job: its variables and its event.
type Runner struct {
	APIURL, ServerURL string
	// Token is the job's GITHUB_TOKEN.
	Token string
	// Temp is a folder that the runner empties after the job.
	Temp string
	// TokenURL and TokenBearer ask for OIDC tokens. They are empty in a fork's run.
	TokenURL, TokenBearer string
	// Account, Region and Bucket place the installation. The central workflows state them.
	Account, Region, Bucket string
	// Name is the runner of pipeline.runners that the central workflow chose, or empty for GitHub's own.
	Name registry.RunnerName
	// Repo, RunID and RunAttempt are hints, until a job has compared them with its OIDC token.
	Repo       registry.Repo
	RunID      int64
	RunAttempt int
	Event      Event

	outputFile, summaryFile string
	summaryFull             bool
}

const (
	runnerFix   = "Run this command in a GitHub Actions job; `rpp-lab run` simulates one on this machine."
	tokenFix    = "Set GITHUB_TOKEN to `${{ github.token }}` in the step's env."
	pipelineFix = "Set RPP_ACCOUNT, RPP_REGION and RPP_BUCKET in the central repository to the registry's " +
		"pipeline.account, pipeline.region and pipeline.bucket."
)

var (
	accountShape = regexp.MustCompile(`^\d{12}$`)
	regionShape  = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	bucketShape  = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	repoShape    = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)
	numberShape  = regexp.MustCompile(`^[1-9]\d{0,17}$`)
	urlShape     = regexp.MustCompile(`^https?://[^/\s]+\S*$`)
)

// Load reads the job's variables and its event. Its error is one diag.Diagnostic that names every problem.
func Load(getenv func(string) string) (*Runner, error) {
	env := environment{getenv: getenv}
	runner := &Runner{
		APIURL:      env.matching("GITHUB_API_URL", urlShape, "a URL", runnerFix),
		ServerURL:   env.matching("GITHUB_SERVER_URL", urlShape, "a URL", runnerFix),
		Token:       env.required("GITHUB_TOKEN", tokenFix),
		Temp:        env.required("RUNNER_TEMP", runnerFix),
		TokenURL:    getenv("ACTIONS_ID_TOKEN_REQUEST_URL"),
		TokenBearer: getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
		Account:     env.matching("RPP_ACCOUNT", accountShape, "an AWS account id of 12 digits", pipelineFix),
		Region:      env.matching("RPP_REGION", regionShape, "an AWS region such as us-east-1", pipelineFix),
		Bucket:      env.matching("RPP_BUCKET", bucketShape, "the name of an S3 bucket", pipelineFix),
		Name:        registry.RunnerName(getenv("RPP_RUNNER")),
		Repo:        registry.NewRepo(env.matching("GITHUB_REPOSITORY", repoShape, "a repository such as acme/infra", runnerFix)),
		RunID:       env.number("GITHUB_RUN_ID"),
		RunAttempt:  int(env.number("GITHUB_RUN_ATTEMPT")),
		outputFile:  env.required("GITHUB_OUTPUT", runnerFix),
		summaryFile: env.required("GITHUB_STEP_SUMMARY", runnerFix),
		Event:       env.event(),
	}
	if err := env.err(); err != nil {
		return nil, err
	}
	return runner, nil
}

// environment reads variables and gathers what is wrong with them.
type environment struct {
	getenv                   func(string) string
	missing, problems, fixes []string
}

func (e *environment) required(name, fix string) string {
	value := e.getenv(name)
	if value == "" {
		e.missing = append(e.missing, name)
		e.suggest(fix)
	}
	return value
}

func (e *environment) matching(name string, shape *regexp.Regexp, want, fix string) string {
	value := e.required(name, fix)
	if value != "" && !shape.MatchString(value) {
		e.refuse(fix, "%s is %q, which is not %s", name, value, want)
	}
	return value
}

func (e *environment) number(name string) int64 {
	value, _ := strconv.ParseInt(e.matching(name, numberShape, "a number", runnerFix), 10, 64) // Its shape is checked.
	return value
}

func (e *environment) event() Event {
	name := EventName(e.required("GITHUB_EVENT_NAME", runnerFix))
	path := e.required("GITHUB_EVENT_PATH", runnerFix)
	if name != "" && !slices.Contains(supportedEvents, name) {
		e.refuse(eventFix(), "rpp does not run on the event %q", name)
		return Event{}
	}
	if name == "" || path == "" {
		return Event{}
	}
	event, err := readEvent(name, path)
	if err != nil {
		e.refuse(runnerFix, "GITHUB_EVENT_PATH, %s, does not hold a %s event: %v", path, name, err)
	}
	return event
}

func (e *environment) refuse(fix, format string, args ...any) {
	e.problems = append(e.problems, fmt.Sprintf(format, args...))
	e.suggest(fix)
}

func (e *environment) suggest(fix string) {
	if !slices.Contains(e.fixes, fix) {
		e.fixes = append(e.fixes, fix)
	}
}

func (e *environment) err() error {
	problems := e.problems
	if len(e.missing) > 0 {
		problems = append([]string{"missing from the environment: " + strings.Join(e.missing, ", ")}, problems...)
	}
	if len(problems) == 0 {
		return nil
	}
	return diag.Errorf(diag.Place{}, "%s", strings.Join(problems, "; ")).WithFix("%s", strings.Join(e.fixes, " "))
}
