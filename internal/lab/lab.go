package lab

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/lab/clock"
	"github.com/rpp-project/rpp/internal/lab/githubsim"
	"github.com/rpp-project/rpp/internal/lab/modelsim"
	"github.com/rpp-project/rpp/internal/lab/traffic"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// Options adjust a lab. Only RPP is needed.
type Options struct {
	// RPP is the path of the rpp binary.
	RPP string
	// Providers is a provider mirror folder. Without one, only built-in providers work.
	Providers string
	// SessionLifetime cuts every STS session short, unless it is zero.
	SessionLifetime time.Duration
	// Env holds more NAME=VALUE pairs for each job. They win over the lab's own.
	Env []string
	// Upstream is the URL of a server, such as moto_server, for every other AWS service and bucket.
	Upstream string
	// Moto is the path of a moto_server for the lab to start as its Upstream. Each account then has its own resources,
	// and the jobs' proxy is the AWS stand-in, which refuses what is not a call to AWS.
	Moto string
	// FirstCaller gives the repository the first release's caller, which starts no run for a review, a close or a push.
	FirstCaller bool
}

// Lab is a running installation. Steps run one at a time, unless a hook holds the earlier one still. The stand-ins,
// Signal and Kill may be used meanwhile.
type Lab struct {
	GitHub  *githubsim.Server
	AWS     *awssim.Server
	Model   *modelsim.Server
	Traffic *traffic.Log
	// Registry is the one last published.
	Registry *registry.Registry

	options  Options
	files    Files
	dir      string
	clock    clock.Clock
	holding  bool
	queue    []githubsim.Event
	lastStep mark
	stopMoto func()
	// registrySource is where Registry was read from, and output what the last `run` printed.
	registrySource string
	output         *string

	mu      sync.Mutex
	jobs    []Job
	running []*process
	// runners holds the folders that jobs are using.
	runners map[runner]bool
}

// mark counts what had been seen when a step began.
type mark struct{ writes, statuses, sessions, jobs, calls int }

// Seen is what the stand-ins saw in some stretch of time.
type Seen struct {
	// Writes holds each version of a comment that rpp wrote.
	Writes   []githubsim.Comment
	Statuses []githubsim.Status
	Sessions []awssim.Session
	Jobs     []Job
	Calls    []traffic.Call
}

// signingKey is made once, since that takes longer than most steps.
var signingKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Start starts the stand-ins, with repo/ as the main branch, and publishes the registry in central/.
func Start(ctx context.Context, files Files, options Options) (*Lab, error) {
	dir, err := os.MkdirTemp("", "rpp-lab-")
	if err != nil {
		return nil, err
	}
	l := &Lab{Traffic: new(traffic.Log), runners: map[runner]bool{}, options: options, files: files, dir: dir}
	if err := l.start(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	l.beginStep()
	return l, nil
}

func (l *Lab) start(ctx context.Context) error {
	key, err := signingKey()
	if err != nil {
		return err
	}
	aws := awssim.Config{
		Account: Account, Issuer: githubsim.Issuer, IssuerKey: &key.PublicKey,
		SessionLifetime: l.options.SessionLifetime, Clock: &l.clock, Traffic: l.Traffic,
	}
	if l.options.Moto != "" {
		aws.AccountHeader = moto.AccountHeader
		if l.options.Upstream, l.stopMoto, err = moto.Start(ctx, l.options.Moto, l.dir, moto.ManagedPolicies); err != nil {
			return err
		}
	}
	if l.options.Upstream != "" {
		if aws.Upstream, err = url.Parse(l.options.Upstream); err != nil {
			return err
		}
	}
	l.Model = modelsim.Start()
	aws.Converse = l.Model.Converse
	l.AWS = awssim.Start(aws)
	generated, err := caller(l.options.FirstCaller)
	if err != nil {
		return err
	}
	l.GitHub, err = githubsim.Start(ctx, githubsim.Config{
		Dir: l.path("git"), Files: append(Files{generated}, l.files.Folder("repo")...), Key: key, Clock: &l.clock, Traffic: l.Traffic,
	})
	if err != nil {
		return err
	}
	if err := l.writeCLIConfig(); err != nil {
		return err
	}
	return l.publish(ctx, centralFolder)
}

// writeCLIConfig gives Terraform a mirror and no other way to a provider.
func (l *Lab) writeCLIConfig() error {
	mirror := l.path("providers")
	err := os.Mkdir(mirror, 0o750)
	if l.options.Providers != "" {
		mirror, err = filepath.Abs(l.options.Providers)
	}
	if err != nil {
		return err
	}
	config := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	return os.WriteFile(l.path("terraformrc"), []byte(config), 0o600)
}

func (l *Lab) path(name string) string { return filepath.Join(l.dir, name) }

// Close stops the stand-ins and removes the lab's files.
func (l *Lab) Close() error {
	if l.GitHub != nil {
		l.GitHub.Close()
	}
	if l.AWS != nil {
		l.AWS.Close()
	}
	if l.Model != nil {
		l.Model.Close()
	}
	if l.stopMoto != nil {
		l.stopMoto()
	}
	return os.RemoveAll(l.dir)
}

// SoFar gives everything since the lab started.
func (l *Lab) SoFar() Seen {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Seen{l.GitHub.Writes(), l.GitHub.Statuses(), l.AWS.Sessions(), slices.Clone(l.jobs), l.Traffic.Calls()}
}

// LastStep gives everything since the last step began. An expectation is not a step.
func (l *Lab) LastStep() Seen {
	all := l.SoFar()
	l.mu.Lock()
	defer l.mu.Unlock()
	at := l.lastStep
	return Seen{all.Writes[at.writes:], all.Statuses[at.statuses:], all.Sessions[at.sessions:], all.Jobs[at.jobs:], all.Calls[at.calls:]}
}

func (l *Lab) beginStep() {
	l.clock.Jump()
	all := l.SoFar()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastStep = mark{len(all.Writes), len(all.Statuses), len(all.Sessions), len(all.Jobs), len(all.Calls)}
}

// Comments gives the newest version of each comment that was written, in the order of their first writes.
func (s Seen) Comments() []githubsim.Comment {
	var comments []githubsim.Comment
	for _, write := range s.Writes {
		if i := slices.IndexFunc(comments, func(c githubsim.Comment) bool { return c.ID == write.ID }); i >= 0 {
			comments[i] = write
		} else {
			comments = append(comments, write)
		}
	}
	return comments
}

// Wait moves GitHub's and S3's clock on, at once.
func (l *Lab) Wait(long time.Duration) { l.clock.Advance(long) }
