package iam

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// SessionPolicyLimit is the most characters that STS takes in a session policy.
const SessionPolicyLimit = 2048

// SessionPolicy narrows a workspace's role to its own state, its allow.read_state and the roles that it may assume.
// With state.roles, it has no access to its own state. The role's other permissions are left alone.
//
// It always restricts the records bucket and the state buckets that the role is known to reach. If there is room, it
// also denies a plan the apply's secrets, and with still more room it restricts the registry's other state buckets.
func SessionPolicy(reg *registry.Registry, ws *registry.Workspace, phase registry.Phase) (string, error) {
	s, err := newSession(reg, ws, phase)
	if err != nil {
		return "", err
	}
	reached := s.reachedBuckets(reg)
	var text string
	fewest := s.policy(distinct(reached))
	for _, statements := range [][]Statement{
		slices.Concat(s.policy(distinct(slices.Concat(reached, stateBuckets(reg.Declared())))), s.applySecrets()),
		slices.Concat(fewest, s.applySecrets()),
		fewest,
	} {
		if text, err = NewPolicy(statements...).JSON(); err != nil {
			return "", err
		}
		if len(text) <= SessionPolicyLimit {
			return text, nil
		}
	}
	return "", diag.Errorf(ws.Source,
		"the %s session policy of %s needs %d characters and STS takes %d: it names %d buckets, %d states and %d roles",
		phase, ws.Name, len(text), SessionPolicyLimit, len(distinct(reached)), len(s.readable), len(s.roles())).
		WithFix("Split %s so that each part needs fewer of allow.read_state, allow.roles and profiles, "+
			"or stop sharing its role with workspaces whose states are in other buckets.", ws.Name)
}

type object struct{ bucket, key string }

// session is what one phase of one workspace may reach.
type session struct {
	ws        *registry.Workspace
	phase     registry.Phase
	partition Partition
	readable  []object
}

func newSession(reg *registry.Registry, ws *registry.Workspace, phase registry.Phase) (session, error) {
	s := session{ws: ws, phase: phase}
	if !ws.State.HasRoles() {
		s.readable = []object{stateOf(ws)}
	}
	fields := strings.Split(string(ws.Roles.In(phase)), ":")
	if len(fields) < 6 {
		return s, diag.Errorf(ws.Source, "%s has no valid %s role", ws.Name, phase).
			WithFix("Set roles.%s to the ARN of an IAM role.", phase)
	}
	s.partition = Partition(fields[1])
	for _, entry := range ws.Allow.ReadState {
		state, ok := findState(reg, entry)
		if !ok {
			return s, diag.Errorf(ws.Source, "allow.read_state of %s names %q, which is not a state", ws.Name, entry).
				WithFix("Name a workspace of the registry, or write s3://BUCKET/KEY.")
		}
		s.readable = append(s.readable, state)
	}
	return s, nil
}

func stateOf(ws *registry.Workspace) object { return object{ws.State.Bucket, ws.State.ObjectKey()} }

func findState(reg *registry.Registry, entry string) (object, bool) {
	if address, ok := strings.CutPrefix(entry, "s3://"); ok {
		bucket, key, _ := strings.Cut(address, "/")
		return object{bucket, key}, bucket != "" && key != ""
	}
	if other := cmp.Or(reg.Patterns[registry.WorkspaceName(entry)], reg.Find(entry)); other != nil {
		return stateOf(other), true
	}
	return object{}, false
}

func stateBuckets(workspaces []*registry.Workspace) []string {
	var buckets []string
	for _, ws := range workspaces {
		buckets = append(buckets, ws.State.Bucket)
	}
	return buckets
}

// reachedBuckets lists the buckets that the policy must restrict, however long that makes it.
func (s session) reachedBuckets(reg *registry.Registry) []string {
	buckets := stateBuckets(slices.DeleteFunc(reg.Declared(), func(other *registry.Workspace) bool {
		return !strings.EqualFold(string(other.Roles.In(s.phase)), string(s.ws.Roles.In(s.phase)))
	}))
	for _, state := range s.readable {
		buckets = append(buckets, state.bucket)
	}
	if reg.Pipeline != nil {
		buckets = append(buckets, reg.Pipeline.Bucket)
	}
	return buckets
}

func (s session) policy(fenced []string) []Statement {
	var buckets, objects []Resource
	for _, bucket := range fenced {
		buckets = append(buckets, s.partition.Bucket(bucket))
		objects = append(objects, s.partition.Objects(bucket))
	}
	statements := []Statement{{Effect: Allow, Action: []Action{AnyAction}, NotResource: slices.Concat(buckets, objects)}}
	if len(s.readable) > 0 {
		statements = append(statements, s.reading())
	}
	return slices.Concat(statements, []Statement{s.assumeRoleLimits()}, s.writing(objects, s.phase == registry.Apply && !s.ws.State.HasRoles()))
}

// applySecrets is a denial because a team's plan role may be able to read everything, as with ReadOnlyAccess.
func (s session) applySecrets() []Statement {
	if s.phase == registry.Apply {
		return nil
	}
	own := secretNames(convert[string](slices.Collect(maps.Values(s.ws.Secrets.Plan)))...)
	var closed []Resource
	for _, secret := range s.ws.Secrets.Apply {
		if slices.ContainsFunc(secretNames(string(secret)), func(name string) bool { return slices.Contains(own, name) }) {
			continue
		}
		closed = append(closed, Resource(secret))
		if arnField(secret, arnService) == "secretsmanager" {
			closed = append(closed, Resource(secret)+secretEnding)
		}
	}
	return deny("", distinct(closed), nil, "secretsmanager:GetSecretValue", "ssm:GetParameter*")
}

// reading includes the listing because S3 answers 403, not 404, for a missing state without it. Each action applies
// to only one kind of resource, so one statement serves for both.
func (s session) reading() Statement {
	var resources []Resource
	for _, state := range s.readable {
		resources = append(resources, s.partition.Bucket(state.bucket), s.partition.Object(state.bucket, state.key))
	}
	return Statement{Effect: Allow, Action: []Action{ListBucket, GetObject}, Resource: distinct(resources)}
}

func (s session) writing(fencedObjects []Resource, writes bool) []Statement {
	if !writes {
		// Only an explicit denial outweighs a bucket policy that names the session itself.
		return []Statement{{Effect: Deny, NotAction: []Action{GetObject}, Resource: fencedObjects}}
	}
	state := s.partition.Object(s.ws.State.Bucket, s.ws.State.ObjectKey())
	lock := s.partition.Object(s.ws.State.Bucket, s.ws.State.LockKey())
	return []Statement{
		{Effect: Allow, Action: []Action{PutObject}, Resource: []Resource{state}},
		{Effect: Allow, Action: []Action{GetObject, PutObject, DeleteObject}, Resource: []Resource{lock}},
	}
}

// assumeRoleLimits are needed because a session policy does not carry over to a role that the session assumes.
func (s session) assumeRoleLimits() Statement {
	denial := Statement{Effect: Deny, Action: []Action{AssumeRole}, NotResource: s.roles()}
	if len(denial.NotResource) == 0 {
		denial.Resource = []Resource{AnyResource}
	}
	return denial
}

func (s session) roles() []Resource {
	var roles []Resource
	for _, role := range AssumableRoles(s.ws, s.phase) {
		roles = append(roles, Resource(literal(string(role))))
	}
	return roles
}

// AssumableRoles lists the roles that a workspace's code may assume in a phase. An apply may also assume those under
// allow.roles.plan: a provider that only reads names one role for both phases. A profile that stands for the
// workspace's own role needs no hop, and assuming it again would drop the session policy.
func AssumableRoles(ws *registry.Workspace, phase registry.Phase) []registry.RoleARN {
	roles := slices.Concat(ws.Allow.Roles.Plan, ws.Allow.Roles.In(phase))
	for _, profile := range ws.Profiles {
		if role := profile.In(phase); role != "" && role != ws.Roles.In(phase) {
			roles = append(roles, role)
		}
	}
	return distinct(roles)
}

func distinct[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
