package iam

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// bucketUse is what the registry's roles do in one state bucket.
type bucketUse struct {
	region    string
	at        diag.Place
	byAccount map[string]*accountUse
	// users are the workspace roles that belong there. Planners are those that may write nothing, and creators those
	// that may write a first state.
	users, planners, creators []string
	// hopReads holds the states that a next hop may read on its workspace's behalf.
	hopReads map[string][]string
}

type accountUse struct{ roles, states, written, locks []string }

func (d *designer) stateBuckets() []Bucket {
	uses := map[string]*bucketUse{}
	for _, u := range d.roleUses {
		d.addBucketUses(uses, u)
	}
	buckets := []Bucket{}
	for _, name := range sortedKeys(uses) {
		use := uses[name]
		split := use.advice(name)
		buckets = append(buckets, Bucket{Name: name, Region: use.region,
			Policy: d.fitQuota(use.at, "the policy of bucket "+name, BucketPolicyLimit, split, func(c *nameCompactor) []Statement {
				return append(d.bucketDenials(c, name, use), d.bucketGrants(c, name, use)...)
			})})
	}
	return buckets
}

func (use *bucketUse) advice(bucket string) string {
	keepers := 0
	for _, account := range use.byAccount {
		if len(account.written) > 0 {
			keepers++
		}
	}
	if readers := len(use.byAccount) - keepers; readers > keepers {
		return fmt.Sprintf("%d accounts read states in %s through allow.read_state. Its policy has room for about 500 accounts, and each different set of readers takes the room of 15 more. Split the bucket.", readers, bucket)
	}
	return fmt.Sprintf("%d accounts write to %s, and its policy has room for about 20. Give their workspaces one pair of roles under state.roles, or split the bucket.", keepers, bucket)
}

func (d *designer) addBucketUses(uses map[string]*bucketUse, u *roleUse) {
	role, creates := string(u.ARN), map[string]bool{}
	for _, s := range u.firstStates() {
		creates[s.bucket] = true
	}
	for i, s := range slices.Concat(u.own, u.others) {
		if uses[s.bucket] == nil {
			uses[s.bucket] = &bucketUse{at: u.workspaces[0].Source, byAccount: map[string]*accountUse{}, hopReads: map[string][]string{}}
		}
		use, arn, own := uses[s.bucket], d.objectARN(s.object), i < len(u.own)
		if use.byAccount[u.Account()] == nil {
			use.byAccount[u.Account()] = &accountUse{}
		}
		account := use.byAccount[u.Account()]
		use.users, account.roles, account.states = append(use.users, role), append(account.roles, role), append(account.states, arn)
		if s.owner != nil {
			use.region = s.owner.State.Region
		}
		switch {
		case u.Phase == registry.Plan && creates[s.bucket]:
			use.creators = append(use.creators, role)
		case u.Phase == registry.Plan:
			use.planners = append(use.planners, role)
		case own:
			account.locks = append(account.locks, arn+lockEnding)
		}
		if own && (u.Phase == registry.Apply || s.owner.State.CLIWorkspace != "") {
			account.written = append(account.written, arn)
		}
	}
	if u.Kind == StateRole {
		return
	}
	for _, ws := range u.workspaces {
		for _, entry := range ws.Allow.ReadState {
			other, _ := findState(d.reg, entry)
			for _, hop := range AssumableRoles(ws, u.Phase) {
				reads := uses[other.bucket].hopReads
				reads[string(hop)] = append(reads[string(hop)], d.objectARN(other))
			}
		}
	}
}

// bucketDenials cover what a session policy cannot: a role that the code assumes next, and a bucket that did not fit in it.
func (d *designer) bucketDenials(c *nameCompactor, bucket string, use *bucketUse) []Statement {
	objects := []Resource{d.partition.Objects(bucket)}
	statements := deny("RPPOnlyTLS", []Resource{d.partition.Bucket(bucket), objects[0]}, withoutTLS, "s3:*")
	byReads := map[string][]string{}
	admitted := slices.Clone(use.users)
	for hop, reads := range use.hopReads {
		if !slices.Contains(use.users, hop) {
			same := strings.Join(distinct(reads), " ")
			byReads[same], admitted = append(byReads[same], hop), append(admitted, hop)
		}
	}
	statements = append(statements, deny("RPPNoOtherRoles", objects,
		Condition{"StringLike": pullRequestSession, "ArnNotLike": {"aws:PrincipalArn": c.principals(admitted, d.workspaceRoles())}}, "s3:*")...)
	for _, reads := range sortedKeys(byReads) {
		hops := Condition{"StringLike": pullRequestSession, "ArnLike": {"aws:PrincipalArn": c.list(byReads[reads])}}
		statements = append(statements,
			Statement{Effect: Deny, NotAction: []Action{GetObject}, Resource: objects, Condition: hops},
			Statement{Effect: Deny, Action: []Action{GetObject}, NotResource: c.resources(strings.Fields(reads)), Condition: hops})
	}
	if len(use.planners) > 0 {
		statements = append(statements, deny("RPPPlansDoNotWrite", objects,
			Condition{"ArnLike": {"aws:PrincipalArn": c.principals(use.planners, d.readOnlyRoles())}}, PutObject, DeleteObject, "s3:DeleteObjectVersion")...)
	}
	if len(use.creators) > 0 {
		creators := Tests{"aws:PrincipalArn": c.list(use.creators)}
		statements = slices.Concat(statements,
			deny("RPPPlansDoNotDelete", objects, Condition{"ArnLike": creators}, DeleteObject, "s3:DeleteObjectVersion"),
			deny("RPPPlansDoNotOverwrite", objects, Condition{"ArnLike": creators, "Null": unlessIfAbsent["Null"]}, PutObject))
	}
	return to(everyone, statements)
}

// workspaceRoles lists the roles that rpp only ever assumes under a session policy, which keeps each to its own states.
func (d *designer) workspaceRoles() (arns []string) {
	for _, u := range d.roleUses {
		if u.Kind == WorkspaceRole {
			arns = append(arns, string(u.ARN))
		}
	}
	return arns
}

// readOnlyRoles lists the plan roles that write no first state either.
func (d *designer) readOnlyRoles() (arns []string) {
	for _, u := range d.roleUses {
		if u.Phase == registry.Plan && len(u.firstStates()) == 0 {
			arns = append(arns, string(u.ARN))
		}
	}
	return arns
}

// bucketGrants let each account reach its own states, since the registry does not say which account owns the bucket.
// Naming an account grants nothing by itself: the role's own policy must allow the call too.
func (d *designer) bucketGrants(c *nameCompactor, bucket string, use *bucketUse) []Statement {
	var statements []Statement
	readers := map[string][]string{}
	for _, id := range sortedKeys(use.byAccount) {
		account := use.byAccount[id]
		if len(use.byAccount) > c.maxNames && len(account.written) == 0 {
			for _, state := range distinct(account.states) {
				readers[state] = append(readers[state], id)
			}
			continue
		}
		roles := Condition{"ArnLike": {"aws:PrincipalArn": c.list(account.roles)}}
		statements = append(statements, to(Principal{"AWS": {d.partition.Account(id)}},
			allow("", append([]Resource{d.partition.Bucket(bucket)}, c.resources(account.states)...), roles, ListBucket, GetObject),
			allow("", c.resources(account.written), roles, PutObject),
			allow("", c.resources(account.locks), roles, GetObject, PutObject, DeleteObject),
		)...)
	}
	return append(statements, d.readersGrants(c, bucket, use, readers)...)
}

// readersGrants are for many accounts that only read. States that the same accounts read share a statement.
func (d *designer) readersGrants(c *nameCompactor, bucket string, use *bucketUse, readers map[string][]string) (statements []Statement) {
	byReaders, lists := map[string][]string{}, map[string]bool{}
	for state, ids := range readers {
		byReaders[strings.Join(ids, " ")] = append(byReaders[strings.Join(ids, " ")], state)
	}
	for _, ids := range slices.SortedStableFunc(slices.Values(sortedKeys(byReaders)), func(a, b string) int { return len(b) - len(a) }) {
		var accounts, roles []string
		resources, actions := c.resources(byReaders[ids]), []Action{GetObject}
		for id := range strings.FieldsSeq(ids) {
			if !lists[id] && len(actions) == 1 {
				resources, actions = append(resources, d.partition.Bucket(bucket)), append(actions, ListBucket)
			}
			lists[id], accounts, roles = true, append(accounts, d.partition.Account(id)), append(roles, use.byAccount[id].roles...)
		}
		// The principal still names each account, whatever a pattern for the roles takes in.
		named := Condition{"ArnLike": {"aws:PrincipalArn": c.principals(roles, d.workspaceRoles())}}
		statements = append(statements, to(Principal{"AWS": accounts}, allow("", resources, named, actions...))...)
	}
	return statements
}
