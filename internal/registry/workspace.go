package registry

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
)

// Workspace is one root module with one state.
type Workspace struct {
	Name        WorkspaceName `json:"name"`
	Description string        `json:"description,omitempty"`
	Repo        Repo          `json:"repo"`
	// Dir is a clean, slash-separated path in the repository; "." is its top.
	Dir           string           `json:"dir"`
	Team          TeamName         `json:"team"`
	State         State            `json:"state"`
	Roles         ByPhase[RoleARN] `json:"roles"`
	Approvals     int              `json:"approvals"`
	Escalate      []Escalation     `json:"escalate,omitempty"`
	PlanBy        PlanBy           `json:"plan_by"`
	Engine        Engine           `json:"engine"`
	EngineVersion string           `json:"engine_version,omitempty"`
	// VarFiles are clean paths relative to Dir.
	VarFiles []string `json:"var_files,omitempty"`
	// Vars holds each variable's literal value as JSON.
	Vars      map[string]json.RawMessage    `json:"vars,omitempty"`
	Secrets   ByPhase[map[string]SecretARN] `json:"secrets,omitzero"`
	Profiles  map[string]ByPhase[RoleARN]   `json:"profiles,omitempty"`
	Watch     []string                      `json:"watch,omitempty"`
	DependsOn []WorkspaceName               `json:"depends_on,omitempty"`
	Allow     Allow                         `json:"allow,omitzero"`
	Checks    Checks                        `json:"checks,omitzero"`
	// NoApprovals stands for `approvals: none`. Approvals is then 1, which is all that an older release would read.
	NoApprovals bool            `json:"no_approvals,omitempty"`
	Apply       ApplyWhen       `json:"apply,omitempty"`
	PromoteFrom []WorkspaceName `json:"promote_from,omitempty"`
	// Emergency is the team whose members may apply alone, or empty.
	Emergency TeamName `json:"emergency,omitempty"`
	// Paused is the reason that applies are stopped, or empty.
	Paused string `json:"paused,omitempty"`
	// Runner is empty for GitHub's own.
	Runner RunnerName `json:"runner,omitempty"`
	// RegistryTokens holds the secret of each private Terraform registry, by its host.
	RegistryTokens map[string]SecretARN `json:"registry_tokens,omitempty"`
	// Terragrunt says that Dir is a unit. Without a TerragruntVersion, the program on PATH reads it.
	Terragrunt        bool   `json:"terragrunt,omitempty"`
	TerragruntVersion string `json:"terragrunt_version,omitempty"`
	// Env holds plain values for the environment of the engine and of Terragrunt.
	Env map[string]string `json:"env,omitempty"`
	// SecretFiles has the path in the repository at which a unit reads a plan secret, by the secret's name.
	SecretFiles map[string]string `json:"secret_files,omitempty"`
	// Unit is set only in a copy whose Dir is the root module that a unit comes to. It is then the unit's folder.
	Unit string `json:"-"`
	// Pattern is the one that made this workspace of a folder, or empty.
	Pattern WorkspaceName `json:"pattern,omitempty"`
	Source  diag.Place    `json:"-"`
}

// OwnDir is the folder that the registry names.
func (w *Workspace) OwnDir() string { return cmp.Or(w.Unit, w.Dir) }

// IsSecretFile reports whether a path of the repository is under secret_files.
func (w *Workspace) IsSecretFile(name string) bool {
	return slices.Contains(slices.Collect(maps.Values(w.SecretFiles)), name)
}

// MayRead reports whether allow.read_state lists another workspace's state, by its name or by its address.
func (w *Workspace) MayRead(other *Workspace) bool {
	return slices.Contains(w.Allow.ReadState, string(other.Name)) || slices.Contains(w.Allow.ReadState, s3Scheme+other.State.Bucket+"/"+other.State.ObjectKey())
}

// State says where a workspace's state is kept.
type State struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
	Region string `json:"region"`
	// KMSKey is an ARN, an id, an alias or NoKMSKey.
	KMSKey string `json:"kms_key"`
	// CLIWorkspace is empty for Terraform's default workspace.
	CLIWorkspace       string `json:"cli_workspace,omitempty"`
	WorkspaceKeyPrefix string `json:"workspace_key_prefix,omitempty"`
	DynamoDBTable      string `json:"dynamodb_table,omitempty"`
	// Roles are the backend's own. With none, it uses the workspace's.
	Roles ByPhase[RoleARN] `json:"roles,omitzero"`
}

// HasRoles reports whether the backend has roles of its own.
func (s State) HasRoles() bool { return s.Roles != ByPhase[RoleARN]{} }

// StateRole is the role that reaches the workspace's state in a phase.
func (w *Workspace) StateRole(phase Phase) RoleARN {
	return cmp.Or(w.State.Roles.In(phase), w.Roles.In(phase))
}

// NoKMSKey is the stated exception for a state that has no KMS key yet.
const NoKMSKey = "none"

// KeyPrefix is the folder of the CLI workspaces' states, with Terraform's default.
func (s State) KeyPrefix() string { return cmp.Or(s.WorkspaceKeyPrefix, "env:") }

// ObjectKey is the S3 key that Terraform reads and writes.
func (s State) ObjectKey() string {
	if s.CLIWorkspace == "" {
		return s.Key
	}
	return s.KeyPrefix() + "/" + s.CLIWorkspace + "/" + s.Key
}

// LockKey is the S3 key of Terraform's own lock.
func (s State) LockKey() string { return s.ObjectKey() + ".tflock" }

// PlanBy says whose pushes are planned without an owner's command.
type PlanBy string

// The values of plan_by.
const (
	PlanByTeam    PlanBy = "team"
	PlanByWriters PlanBy = "writers"
)

// ApplyWhen says what starts an apply.
type ApplyWhen string

// The values of apply.
const (
	BeforeMerge ApplyWhen = ""
	AfterMerge  ApplyWhen = "after_merge"
)

// MaxStages is the longest chain of promote_from. The central workflow has one wave of apply jobs for each.
const MaxStages = 5

// Engine is the program that plans and applies.
type Engine string

// The engines.
const (
	Terraform Engine = "terraform"
	OpenTofu  Engine = "opentofu"
)

// Action is a kind of change that an escalation can name.
type Action string

// The actions. A replacement counts as a deletion and as a creation too.
const (
	Create  Action = "create"
	Update  Action = "update"
	Delete  Action = "delete"
	Replace Action = "replace"
	Import  Action = "import"
	Move    Action = "move"
	Forget  Action = "forget"
)

// Escalation names changes that need another team's approval too. An empty list matches everything.
type Escalation struct {
	// Types are patterns for resource types, such as "aws_iam_*".
	Types   []string `json:"types,omitempty"`
	Actions []Action `json:"actions,omitempty"`
	Team    TeamName `json:"team"`
}

// Allow holds the exceptions to the guard.
type Allow struct {
	Providers []string `json:"providers,omitempty"`
	Modules   []string `json:"modules,omitempty"`
	Programs  Programs `json:"programs,omitzero"`
	// ReadState holds workspace names and s3:// addresses.
	ReadState []string           `json:"read_state,omitempty"`
	Roles     ByPhase[[]RoleARN] `json:"roles,omitzero"`
}

// Programs says what a plan may run: anything, or commands that start with the given words.
type Programs struct {
	Any      bool     `json:"any,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// CheckMode says what a central check's findings do. The zero value is off.
type CheckMode string

// The modes.
const (
	Off    CheckMode = ""
	Advise CheckMode = "advise"
	Block  CheckMode = "block"
)

// Checks turns the central checks on.
type Checks struct {
	Semgrep CheckMode `json:"semgrep,omitempty"`
	Policy  CheckMode `json:"policy,omitempty"`
	AI      CheckMode `json:"ai,omitempty"`
	DryRun  CheckMode `json:"dry_run,omitempty"`
	Waive   []Waiver  `json:"waive,omitempty"`
}

// Waiver lets one rule's findings through for a while.
type Waiver struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Until is the last day, in UTC, as YYYY-MM-DD.
	Until string `json:"until"`
}
