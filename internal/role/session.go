package role

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// Request says which workspace's role to assume, and on whose behalf.
type Request struct {
	Registry  *registry.Registry
	Workspace *registry.Workspace
	// PullRequest is zero for a run that has none.
	PullRequest int
	// Person is the token's actor when it is empty.
	Person registry.Login
}

// Session is a session of a workspace's role, narrowed by its session policy.
type Session struct {
	region      string
	credentials *renewer
	// backend is the session of state.roles, or nil.
	backend *renewer
	// creator takes the state's role again, under iam.FirstStatePolicy.
	creator func(context.Context) (aws.Credentials, error)
}

// Assume takes the workspace's role of the entry's phase.
func (e *Entry) Assume(ctx context.Context, request Request) (*Session, error) {
	ws := request.Workspace
	if ws.Repo != e.Claims.Repo {
		return nil, diag.Errorf(ws.Source, "%s belongs to %s, and this job runs for %s", ws.Name, ws.Repo, e.Claims.Repo).
			WithFix("Open the pull request in %s.", ws.Repo)
	}
	policy, err := iam.SessionPolicy(request.Registry, ws, e.phase)
	if err != nil {
		return nil, err
	}
	identity := sourceIdentity(ws.Name, request.PullRequest, cmp.Or(request.Person, e.Claims.Actor))
	client := sts.NewFromConfig(e.Config())
	assumeUnder := func(ctx context.Context, role registry.RoleARN, policy string) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		answer, err := client.AssumeRole(ctx, &sts.AssumeRoleInput{
			RoleArn:         aws.String(string(role)),
			RoleSessionName: aws.String(sessionName(identity)),
			SourceIdentity:  &identity,
			Policy:          &policy,
			DurationSeconds: aws.Int32(sessionSeconds),
		})
		if err != nil {
			return aws.Credentials{}, e.explainAssume(ws, role, err)
		}
		return credentialsOf(answer.Credentials)
	}
	start := func(role registry.RoleARN, policy string) (*renewer, error) {
		assume := func(ctx context.Context) (aws.Credentials, error) { return assumeUnder(ctx, role, policy) }
		first, err := assume(ctx)
		return newRenewer(first, assume), err
	}
	session := &Session{region: ws.State.Region, creator: func(ctx context.Context) (aws.Credentials, error) {
		narrow, err := iam.FirstStatePolicy(request.Registry, ws)
		if err != nil {
			return aws.Credentials{}, err
		}
		return assumeUnder(ctx, ws.StateRole(e.phase), narrow)
	}}
	if ws.State.HasRoles() {
		narrow, err := iam.StatePolicy(request.Registry, ws, e.phase)
		if err == nil {
			session.backend, err = start(ws.StateRole(e.phase), narrow)
		}
		if err != nil {
			return nil, err
		}
	}
	if session.credentials, err = start(ws.Roles.In(e.phase), policy); err != nil {
		return nil, err
	}
	return session, nil
}

// StateConfig is for clients that reach the workspace's own state.
func (s *Session) StateConfig() aws.Config { return newConfig(s.region, s.ofBackend()) }

func (s *Session) ofBackend() *renewer { return cmp.Or(s.backend, s.credentials) }

// Config is for clients that act as the workspace's role, in its state's region. Its credentials renew themselves.
func (s *Session) Config() aws.Config { return newConfig(s.region, s.credentials) }

// FirstStateConfig is for a client that can create the workspace's state and do nothing else. It is no Session, so no
// endpoint can hand it to Terraform. Only a session from Assume has one.
func (s *Session) FirstStateConfig(ctx context.Context) (aws.Config, error) {
	if s.creator == nil {
		return aws.Config{}, errors.New("these credentials may not create a state")
	}
	first, err := s.creator(ctx)
	if err != nil {
		return aws.Config{}, err
	}
	return newConfig(s.region, newRenewer(first, s.creator)), nil
}

var outsideAlphabet = regexp.MustCompile(`[^\w.-]`)

// longestLogin is GitHub's 39 characters and ".bot".
const longestLogin = 43

// sessionName reads like "storage-prod.pr12@storage-dev". It ends the caller's ARN, which code puts in tags, and many
// services allow no comma in a tag's value.
func sessionName(identity string) string { return strings.ReplaceAll(identity, ",", ".") }

// sourceIdentity reads like "storage-prod,pr12@storage-dev". The workspace is what gets shortened: the role and the
// pull request lead back to it. No person's login holds a dot, so ".bot" cannot be mistaken for one.
func sourceIdentity(ws registry.WorkspaceName, pullRequest int, person registry.Login) string {
	login := outsideAlphabet.ReplaceAllString(strings.Replace(string(person), "[bot]", ".bot", 1), "_")
	// A drift run has "pr0", since the buckets' policies know rpp's sessions by this shape, comma and all.
	ending := fmt.Sprintf(",pr%d@%s", pullRequest, iam.Shorten(login, longestLogin))
	return iam.Shorten(outsideAlphabet.ReplaceAllString(string(ws), "_"), iam.NameLimit-len(ending)) + ending
}
