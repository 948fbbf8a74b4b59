package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// JobKind is the word after `rpp job`.
type JobKind string

// The jobs of a run.
const (
	Route  JobKind = "route"
	Apply  JobKind = "apply"
	Plan   JobKind = "plan"
	Report JobKind = "report"
)

// worksOnWorkspaces tells the jobs that have a workflow of their own.
func (k JobKind) worksOnWorkspaces() bool { return k == Plan || k == Apply }

// workflowFile is the path in the central repository of the workflow that has the job.
func (k JobKind) workflowFile() string {
	file := "rpp"
	if k.worksOnWorkspaces() {
		file = string(k)
	}
	return ".github/workflows/" + file + ".yml"
}

// workflow is the job's job_workflow_ref.
func (k JobKind) workflow() string { return centralRepo + "/" + k.workflowFile() + "@" + centralRef }

// Job is a job that has ended.
type Job struct {
	Run        int64
	Kind       JobKind
	Workspaces string
	// Exit is the exit status, or -1 after a fatal signal.
	Exit         int
	Log, Summary string
	Outputs      map[string]string
}

// Name is the kind and the workspaces, such as "plan storage-prod".
func (j Job) Name() string { return strings.TrimSpace(string(j.Kind) + " " + j.Workspaces) }

// runner is the folder of a job's files. Every job has the same one, emptied, unless another job is in it.
type runner string

func (l *Lab) takeRunner() (dir runner, release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	dir = runner(l.path("runner"))
	for l.runners[dir] {
		dir += "+"
	}
	l.runners[dir] = true
	return dir, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.runners, dir)
	}
}

func (r runner) path(name string) string { return filepath.Join(string(r), name) }

func (r runner) prepare(event githubsim.Event) error {
	return errors.Join(
		emptyFolder(string(r)), emptyFolder(r.path("home")), emptyFolder(r.path("temp")), emptyFolder(r.path("work")),
		os.WriteFile(r.path("event.json"), event.Payload(), 0o600),
		os.WriteFile(r.path("output"), nil, 0o600), os.WriteFile(r.path("summary"), nil, 0o600))
}

func (r runner) collect(job *Job) error {
	log, logErr := os.ReadFile(r.path("log"))
	summary, summaryErr := os.ReadFile(r.path("summary"))
	output, outputErr := os.ReadFile(r.path("output"))
	outputs, err := parseOutputs(string(output))
	job.Log, job.Summary, job.Outputs = withoutMasks(string(log)), string(summary), outputs
	return errors.Join(logErr, summaryErr, outputErr, err)
}

// job runs one job. A refusal or a failure, exit status 1, is no error; a crash is.
func (r *workflowRun) job(ctx context.Context, kind JobKind, workspaces string, env ...string) (Job, error) {
	l := r.lab
	dir, release := l.takeRunner()
	defer release()
	job := Job{Run: r.ID, Kind: kind, Workspaces: workspaces}
	if err := dir.prepare(r.Event); err != nil {
		return job, err
	}
	grant, err := r.grant(kind, job.Name())
	if err != nil {
		return job, err
	}
	defer l.GitHub.Revoke(grant)

	cmd := exec.CommandContext(ctx, l.options.RPP, "job", string(kind))
	if kind.worksOnWorkspaces() {
		cmd.Args = append(cmd.Args, "--workspaces", workspaces)
	}
	cmd.Dir, cmd.Env = dir.path("work"), append(r.environment(dir, grant), env...)
	signalled, err := l.execute(cmd, kind, dir.path("log"))
	if err != nil {
		return job, err
	}
	job.Exit = cmd.ProcessState.ExitCode()
	r.failed = r.failed || job.Exit != 0
	err = errors.Join(ctx.Err(), dir.collect(&job))

	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs = append(l.jobs, job)
	if err == nil && job.Exit != 0 && job.Exit != 1 && !signalled {
		err = fmt.Errorf("the job %q crashed: %s", job.Name(), cmd.ProcessState)
	}
	return job, err
}

// loopback is the environment of every rpp process. Nothing but PATH comes from the lab's own.
func (l *Lab) loopback(home string) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home,
		"AWS_ENDPOINT_URL=" + l.AWS.URL(), "AWS_EC2_METADATA_DISABLED=true",
		"CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + l.path("terraformrc"),
	}
	if l.options.Moto != "" {
		env = append(env, moto.Proxy(l.AWS.URL())...)
	}
	return env
}

func (r *workflowRun) environment(dir runner, grant *githubsim.Grant) []string {
	l := r.lab
	env := append(l.loopback(dir.path("home")),
		"GITHUB_ACTIONS=true", "GITHUB_API_URL="+l.GitHub.APIURL(), "GITHUB_SERVER_URL="+l.GitHub.URL(),
		"GITHUB_REPOSITORY="+githubsim.Repository, "GITHUB_TOKEN="+grant.Token,
		"GITHUB_EVENT_NAME="+r.Event.Name, "GITHUB_EVENT_PATH="+dir.path("event.json"),
		"GITHUB_RUN_ID="+strconv.FormatInt(r.ID, 10), "GITHUB_RUN_ATTEMPT=1",
		"GITHUB_OUTPUT="+dir.path("output"), "GITHUB_STEP_SUMMARY="+dir.path("summary"), "RUNNER_TEMP="+dir.path("temp"),
		"RPP_ACCOUNT="+Account, "RPP_REGION="+Region, "RPP_BUCKET="+RecordsBucket)
	if grant.IDRequestToken != "" {
		env = append(env, "ACTIONS_ID_TOKEN_REQUEST_URL="+grant.IDRequestURL, "ACTIONS_ID_TOKEN_REQUEST_TOKEN="+grant.IDRequestToken)
	}
	return append(env, l.options.Env...)
}

// process is a running job.
type process struct {
	kind      JobKind
	pid       int
	signalled bool
}

// execute runs a job's process to its end, and says whether Signal or Kill reached it.
func (l *Lab) execute(cmd *exec.Cmd, kind JobKind, logPath string) (signalled bool, err error) {
	// A file, since a pipe would stay open for as long as any child of a killed job.
	log, err := os.Create(logPath)
	if err != nil {
		return false, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	own := &process{kind: kind}
	l.mu.Lock()
	if err = cmd.Start(); err == nil {
		own.pid, l.running = cmd.Process.Pid, append(l.running, own)
	}
	l.mu.Unlock()
	if err != nil {
		return false, err
	}
	if err = cmd.Wait(); errors.As(err, new(*exec.ExitError)) {
		err = nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running = slices.DeleteFunc(l.running, func(p *process) bool { return p == own })
	return own.signalled, err
}

// Running gives the kind of the running job, or nothing. Of several, it means the newest, as do Signal and Kill.
func (l *Lab) Running() JobKind {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.running) == 0 {
		return ""
	}
	return l.running[len(l.running)-1].kind
}

// Signal sends a signal to the running job's own process, as the runner does when a run is cancelled.
func (l *Lab) Signal(signal syscall.Signal) error {
	return l.toRunningJob(func(pid int) error { return syscall.Kill(pid, signal) })
}

// Kill ends the running job and its process group at once, as when a runner is lost.
func (l *Lab) Kill() error {
	return l.toRunningJob(func(pid int) error { return syscall.Kill(-pid, syscall.SIGKILL) })
}

func (l *Lab) toRunningJob(send func(pid int) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.running) == 0 {
		return errors.New("no job is running")
	}
	newest := l.running[len(l.running)-1]
	newest.signalled = true
	return send(newest.pid)
}
