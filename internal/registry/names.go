package registry

import "strings"

// WorkspaceName names a workspace. Names are unique whatever their case.
type WorkspaceName string

// TeamName names a team of the registry.
type TeamName string

// RunnerName names a runner of pipeline.runners.
type RunnerName string

// GitHubTeam is "organisation/slug", in lower case.
type GitHubTeam string

// RoleARN is the ARN of an IAM role.
type RoleARN string

// SecretARN is the ARN of a Secrets Manager secret or an SSM parameter.
type SecretARN string

// Repo is "owner/name", in lower case: GitHub ignores case.
type Repo string

// NewRepo folds a repository's name as GitHub does.
func NewRepo(name string) Repo { return Repo(strings.ToLower(name)) }

// Owner is the part before the slash.
func (r Repo) Owner() string {
	owner, _, _ := strings.Cut(string(r), "/")
	return owner
}

// Name is the part after the slash.
func (r Repo) Name() string {
	_, name, _ := strings.Cut(string(r), "/")
	return name
}

// Login is a GitHub account, in lower case: GitHub ignores case.
type Login string

// NewLogin folds a login as GitHub does.
func NewLogin(login string) Login { return Login(strings.ToLower(login)) }

const botEnding = "[bot]"

// AsBot gives the login of an account that GitHub calls a bot. Most have the ending already, but not Copilot's.
func (l Login) AsBot() Login { return Login(strings.TrimSuffix(string(l), botEnding) + botEnding) }

// IsBot reports whether the account is an app's. No person's login can hold a bracket.
func (l Login) IsBot() bool { return strings.HasSuffix(string(l), botEnding) }

// Phase is the half of the pipeline that a job, a role or a secret belongs to.
type Phase string

// The phases.
const (
	Plan  Phase = "plan"
	Apply Phase = "apply"
)

// ByPhase holds one value for each phase.
type ByPhase[T any] struct {
	Plan  T `json:"plan,omitzero"`
	Apply T `json:"apply,omitzero"`
}

// In gives the value of one phase.
func (b ByPhase[T]) In(phase Phase) T {
	if phase == Apply {
		return b.Apply
	}
	return b.Plan
}
