package doctor

import (
	"errors"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// expected is the design of `rpp iam`, in the form that is compared.
type expected struct {
	provider provider
	roles    []role
	buckets  []bucket
	auditor  []rule
	// ownKeys are the condition keys of the permissions that rpp gives, in lower case.
	ownKeys map[string]bool
}

type provider struct{ arn, audience string }

type role struct {
	arn           registry.RoleARN
	trust, policy []rule
	// ofWorkspace is a role to which a team adds policies.
	ofWorkspace bool
	// shared is a role that the code assumes. It is not rpp's, and may trust others too.
	shared bool
}

type bucket struct {
	name, region string
	records      bool
	// owners are the accounts that it is likely to be in.
	owners    []string
	planRoles []registry.RoleARN
	needed    []rule
}

func expectedOf(reg *registry.Registry, design *iam.Installation) (expected, error) {
	var failures []error
	read := func(policy iam.Policy) []rule {
		text, encodeErr := policy.JSON()
		rules, err := parsePolicy(text)
		failures = append(failures, encodeErr, err)
		return rules
	}
	n := expected{provider: provider{design.Provider, iam.Audience}, auditor: read(design.Auditor), ownKeys: map[string]bool{}}
	for _, r := range slices.Concat(design.Roles, design.Hops) {
		n.roles = append(n.roles, role{arn: r.ARN, trust: read(r.Trust), policy: read(r.Policy), ofWorkspace: r.IsTeams(), shared: r.Kind == iam.HopRole})
		for _, s := range r.Policy.Statement {
			for _, tests := range s.Condition {
				for key := range tests {
					n.ownKeys[strings.ToLower(key)] = true
				}
			}
		}
	}
	n.buckets = []bucket{{
		name: design.Records.Name, region: design.Region, records: true, owners: []string{design.Account}, needed: read(design.Records.Policy),
	}}
	owners, readers := map[string][]string{}, map[string][]registry.RoleARN{}
	for _, ws := range reg.Declared() {
		name := ws.State.Bucket
		owners[name] = append(owners[name], accountOf(ws.StateRole(registry.Apply)), accountOf(ws.StateRole(registry.Plan)))
		readers[name] = slices.Concat(readers[name], iam.AssumableRoles(ws, registry.Plan), []registry.RoleARN{ws.Roles.Plan, ws.StateRole(registry.Plan)})
	}
	for _, b := range design.StateBuckets {
		// A bucket that only allow.read_state names is somebody else's.
		if owners[b.Name] != nil {
			n.buckets = append(n.buckets, bucket{
				name: b.Name, region: b.Region, owners: append(owners[b.Name], design.Account), planRoles: readers[b.Name], needed: read(b.Policy),
			})
		}
	}
	return n, errors.Join(failures...)
}
