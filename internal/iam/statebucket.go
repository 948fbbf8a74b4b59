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
	for _, h := range d.holders {
		d.noteUses(uses, h)
	}
	buckets := []Bucket{}
	for _, name := range sortedKeys(uses) {
		use := uses[name]
		split := fmt.Sprintf("Split %s, for example by team or by account (%d use it), or give each account's states a prefix of their own.", name, len(use.byAccount))
		buckets = append(buckets, Bucket{Name: name, Region: use.region,
			Policy: d.fit(use.at, "the policy of bucket "+name, BucketPolicyLimit, split, func(l *lister) []Statement {
				return append(d.fence(l, name, use), d.admit(l, name, use)...)
			})})
	}
	return buckets
}

func (d *designer) noteUses(uses map[string]*bucketUse, h *holder) {
	role, creates := string(h.ARN), map[string]bool{}
	for _, s := range h.creatable() {
		creates[s.bucket] = true
	}
	for i, s := range slices.Concat(h.own, h.others) {
		if uses[s.bucket] == nil {
			uses[s.bucket] = &bucketUse{at: h.workspaces[0].Source, byAccount: map[string]*accountUse{}, hopReads: map[string][]string{}}
		}
		use, arn, own := uses[s.bucket], d.objectARN(s.object), i < len(h.own)
		if use.byAccount[h.Account()] == nil {
			use.byAccount[h.Account()] = &accountUse{}
		}
		account := use.byAccount[h.Account()]
		use.users, account.roles, account.states = append(use.users, role), append(account.roles, role), append(account.states, arn)
		if s.owner != nil {
			use.region = s.owner.State.Region
		}
		switch {
		case h.Phase == registry.Plan && creates[s.bucket]:
			use.creators = append(use.creators, role)
		case h.Phase == registry.Plan:
			use.planners = append(use.planners, role)
		case own:
			account.locks = append(account.locks, arn+lockEnding)
		}
		if own && (h.Phase == registry.Apply || s.owner.State.CLIWorkspace != "") {
			account.written = append(account.written, arn)
		}
	}
	for _, ws := range h.workspaces {
		for _, entry := range ws.Allow.ReadState {
			other, _ := findState(d.reg, entry)
			for _, hop := range AssumableRoles(ws, h.Phase) {
				reads := uses[other.bucket].hopReads
				reads[string(hop)] = append(reads[string(hop)], d.objectARN(other))
			}
		}
	}
}

// fence does what a session policy cannot: it holds after the next hop, and in buckets that did not fit into it.
func (d *designer) fence(l *lister, bucket string, use *bucketUse) []Statement {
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
		Condition{"StringLike": pullRequestSession, "ArnNotLike": {"aws:PrincipalArn": l.list(admitted)}}, "s3:*")...)
	for _, reads := range sortedKeys(byReads) {
		hops := Condition{"StringLike": pullRequestSession, "ArnLike": {"aws:PrincipalArn": l.list(byReads[reads])}}
		statements = append(statements,
			Statement{Effect: Deny, NotAction: []Action{GetObject}, Resource: objects, Condition: hops},
			Statement{Effect: Deny, Action: []Action{GetObject}, NotResource: l.resources(strings.Fields(reads)), Condition: hops})
	}
	if len(use.planners) > 0 {
		statements = append(statements, deny("RPPPlansDoNotWrite", objects,
			Condition{"ArnLike": {"aws:PrincipalArn": l.list(use.planners)}}, PutObject, DeleteObject, "s3:DeleteObjectVersion")...)
	}
	if len(use.creators) > 0 {
		creators := Tests{"aws:PrincipalArn": l.list(use.creators)}
		statements = slices.Concat(statements,
			deny("RPPPlansDoNotDelete", objects, Condition{"ArnLike": creators}, DeleteObject, "s3:DeleteObjectVersion"),
			deny("RPPPlansDoNotOverwrite", objects, Condition{"ArnLike": creators, "Null": unlessIfAbsent["Null"]}, PutObject))
	}
	return to(everyone, statements)
}

// admit lets each account reach its own states, since the registry does not say which account owns the bucket.
// Naming an account grants nothing by itself: the role's own policy must allow the call too.
func (d *designer) admit(l *lister, bucket string, use *bucketUse) []Statement {
	var statements []Statement
	for _, id := range sortedKeys(use.byAccount) {
		account := use.byAccount[id]
		roles := Condition{"ArnLike": {"aws:PrincipalArn": l.list(account.roles)}}
		statements = append(statements, to(Principal{"AWS": {d.partition.Account(id)}},
			allow("", append([]Resource{d.partition.Bucket(bucket)}, l.resources(account.states)...), roles, ListBucket, GetObject),
			allow("", l.resources(account.written), roles, PutObject),
			allow("", l.resources(account.locks), roles, GetObject, PutObject, DeleteObject),
		)...)
	}
	return statements
}
