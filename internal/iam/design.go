package iam

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// AWS's quotas. Sizes are in characters, without white space.
const (
	TrustPolicyLimit  = 2048
	InlinePolicyLimit = 10240
	BucketPolicyLimit = 20480
	// usualRoleQuota is an account's number of roles until AWS is asked for more.
	usualRoleQuota = 1000
)

// PolicyName names the inline policy that rpp gives each role.
const PolicyName = "rpp"

// Installation is everything in IAM that a registry needs.
type Installation struct {
	Partition Partition `json:"partition"`
	// Account and Region are the pipeline's.
	Account string `json:"account"`
	Region  string `json:"region"`
	// Provider is the ARN of the OIDC provider for GitHub Actions.
	Provider string `json:"oidc_provider"`
	// Roles are sorted by ARN.
	Roles        []Role   `json:"roles"`
	Records      Bucket   `json:"records_bucket"`
	StateBuckets []Bucket `json:"state_buckets"`
	// Hops are the roles under allow.roles and profiles. Their trust needs these statements, and may have others.
	Hops []Role `json:"next_hops"`
	// Auditor is what `rpp audit` and `rpp status` need.
	Auditor Policy `json:"auditor_policy"`
}

// RoleKind says what a role is for.
type RoleKind string

// The kinds of role.
const (
	EntryRole     RoleKind = "entry"
	PublisherRole RoleKind = "publisher"
	WorkspaceRole RoleKind = "workspace"
	// StateRole is one of state.roles.
	StateRole RoleKind = "state"
	HopRole   RoleKind = "next-hop"
)

// Role is an IAM role as it should be.
type Role struct {
	ARN  registry.RoleARN `json:"arn"`
	Kind RoleKind         `json:"kind"`
	// Phase is set for entry and workspace roles, and Repo for entry roles and the publisher.
	Phase      registry.Phase           `json:"phase,omitempty"`
	Repo       registry.Repo            `json:"repo,omitempty"`
	Workspaces []registry.WorkspaceName `json:"workspaces,omitempty"`
	Trust      Policy                   `json:"trust"`
	// Policy is the inline policy named PolicyName. A next hop has none.
	Policy Policy `json:"policy,omitzero"`
}

// IsTeams reports whether others may have made the role, and may add to it.
func (r Role) IsTeams() bool { return r.Kind == WorkspaceRole || r.Kind == StateRole }

// Account is the account that holds the role.
func (r Role) Account() string { return arnField(r.ARN, arnAccount) }

// Name is the role's name, without its path.
func (r Role) Name() string { return path.Base(string(r.ARN)) }

// Path starts and ends with a slash.
func (r Role) Path() string {
	return strings.TrimSuffix(strings.TrimPrefix(arnField(r.ARN, arnResource), "role"), r.Name())
}

// Bucket is an S3 bucket and its policy.
type Bucket struct {
	Name   string `json:"name"`
	Region string `json:"region,omitempty"`
	Policy Policy `json:"policy"`
}

// designer holds what several policies need to know of the registry.
type designer struct {
	reg       *registry.Registry
	pipeline  *registry.Pipeline
	partition Partition
	found     diag.List

	workspaces []*registry.Workspace
	repos      []registry.Repo
	// roleUses are the workspaces' own roles, and their backends'. A hop is a role that their code assumes next, with assume_role or a profile.
	roleUses []*roleUse
	hops     map[registry.RoleARN][]*roleUse
	// known holds every ARN and lock key in the registry, so that no wildcard matches another workspace's.
	known []string
	// states are those of every workspace and pattern.
	states []state
}

// Design works out the roles and policies of a registry. The installation is nil if there is an error.
func Design(reg *registry.Registry) (*Installation, diag.List) {
	if reg.Pipeline == nil {
		return nil, diag.List{diag.Errorf(reg.Source, "the registry has no pipeline section, which says where the roles and records go").
			WithFix("Add pipeline, with repo, owner_id, account, region and bucket.")}
	}
	d := &designer{reg: reg, pipeline: reg.Pipeline, partition: PartitionOf(reg.Pipeline.Region), workspaces: reg.Declared()}
	if d.indexWorkspaces(); d.found.HasErrors() {
		return nil, d.found
	}
	in := &Installation{
		Partition: d.partition, Account: d.pipeline.Account, Region: d.pipeline.Region, Provider: d.provider(),
		Roles: []Role{d.publisher()}, Records: d.recordsBucket(), StateBuckets: d.stateBuckets(), Hops: []Role{}, Auditor: d.auditor(),
	}
	for _, repo := range d.repos {
		in.Roles = append(in.Roles, d.entryRole(repo, registry.Plan), d.entryRole(repo, registry.Apply))
	}
	for _, u := range d.roleUses {
		in.Roles = append(in.Roles, d.workspaceRole(u))
	}
	for _, hop := range sortedKeys(d.hops) {
		if role, fits := d.hop(hop); fits {
			in.Hops = append(in.Hops, role)
		}
	}
	slices.SortFunc(in.Roles, func(a, b Role) int { return cmp.Compare(a.ARN, b.ARN) })
	if d.countRoles(in.Roles); d.found.HasErrors() {
		return nil, d.found
	}
	return in, d.found
}

func (d *designer) countRoles(roles []Role) {
	counts := map[string]int{}
	for _, role := range roles {
		counts[role.Account()]++
	}
	for _, account := range sortedKeys(counts) {
		if counts[account] > usualRoleQuota {
			d.found = append(d.found, diag.Warningf(d.pipeline.Source, "account %s gets %d roles, and AWS allows %d unless asked", account, counts[account], usualRoleQuota).
				WithFix("Raise the quota \"Roles per account\", split the workspaces among accounts, or let a team's workspaces share roles."))
		}
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
