package iam

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// What Terraform adds to a state's name for its lock in S3, and for its digest in DynamoDB.
const (
	lockEnding   = ".tflock"
	digestEnding = "-md5"
)

// item is the key of a state's lock in DynamoDB.
func (o object) item() string { return anyFolder(o.bucket + "/" + o.key) }

func (d *designer) workspaceRole(u *roleUse) Role {
	role, at := u.Role, u.workspaces[0].Source
	var callers []string
	for _, ws := range u.workspaces {
		callers = append(callers, d.entryARN(ws.Repo, u.Phase))
	}
	role.Trust = d.fitQuota(at, "the trust policy of "+string(u.ARN), TrustPolicyLimit,
		"Split the role, so that fewer repositories share it.",
		func(c *nameCompactor) []Statement { return d.trust(c, callers) })
	spelledOut := d.spelledOut(u)
	role.Policy = d.fitQuota(at, "the policy of "+string(u.ARN), InlinePolicyLimit,
		fmt.Sprintf("Split its %d workspaces among more roles, or keep their states in a bucket or under a prefix of their own.", len(u.workspaces)),
		func(c *nameCompactor) []Statement {
			return slices.Concat(d.readStates(c, u), d.writeStates(c, u), d.lockTables(c, u), secretsAndHops(c, u), d.shutStates(c, u), spelledOut)
		})
	return role
}

// shutStates holds whatever a team attaches.
func (d *designer) shutStates(c *nameCompactor, u *roleUse) []Statement {
	shut := slices.DeleteFunc(slices.Clone(u.shut), func(s state) bool {
		return slices.ContainsFunc(slices.Concat(u.own, u.others), func(used state) bool { return used.object == s.object || s.covers(used.object) })
	})
	return deny("StatesHaveOwnRoles", c.resources(d.objectARNs(shut, "")), nil, "s3:*")
}

// covers reports whether it is a pattern's state, and the other is that of one of its folders.
func (o object) covers(other object) bool {
	return o.bucket == other.bucket && strings.Contains(o.key, registry.FolderMark) && doublestar.MatchUnvalidated(anyFolder(o.key), other.key)
}

// spelledOut takes back from a pattern's role the states of the folders that have gone to entries with other roles.
func (d *designer) spelledOut(u *roleUse) []Statement {
	var closed, readable []string
	for _, pattern := range slices.Concat(u.own, u.others) {
		if pattern.owner == nil || !pattern.owner.IsPattern() {
			continue
		}
		for _, s := range d.states {
			switch {
			case !pattern.covers(s.object) || s.owner.IsPattern() || slices.Contains(u.own, s) || s.owner.Pattern != "":
			case slices.Contains(u.others, s):
				readable = append(readable, d.objectARN(s.object))
				closed = append(closed, d.objectARN(s.object)+lockEnding)
			default:
				closed = append(closed, d.objectARN(s.object), d.objectARN(s.object)+lockEnding)
			}
		}
	}
	return slices.Concat(deny("NotSpelledOutFolders", convert[Resource](distinct(closed)), nil, "s3:*"),
		deny("", convert[Resource](distinct(readable)), nil, PutObject, DeleteObject))
}

// trust names accounts and tests the caller's ARN. Naming the caller itself would fail until it exists, and stop
// working if it were ever made again.
func (d *designer) trust(c *nameCompactor, callers []string) []Statement {
	var accounts []string
	for _, caller := range callers {
		accounts = append(accounts, d.partition.Account(arnField(caller, arnAccount)))
	}
	return []Statement{{
		Sid: "RPP", Effect: Allow, Principal: Principal{"AWS": distinct(accounts)}, Action: []Action{AssumeRole, SetSourceIdentity},
		Condition: Condition{"ArnLike": {"aws:PrincipalArn": c.list(callers)}},
	}}
}

// hop is false for a role whose trust rpp cannot write. That role is someone else's, so it does not stop the rest.
func (d *designer) hop(arn registry.RoleARN) (Role, bool) {
	role, at := Role{ARN: arn, Kind: HopRole}, d.hops[arn][0].workspaces[0].Source
	var callers []string
	for _, u := range d.hops[arn] {
		callers = append(callers, string(u.ARN))
		for _, ws := range u.workspaces {
			if slices.Contains(AssumableRoles(ws, u.Phase), arn) {
				role.Workspaces = append(role.Workspaces, ws.Name)
			}
		}
	}
	role.Workspaces = distinct(role.Workspaces)
	if slices.ContainsFunc(d.roleUses, func(u *roleUse) bool { return u.ARN == arn }) {
		d.found = append(d.found, diag.Warningf(at, "the code of %s may assume %s, which is a workspace's own role and is not made to trust it", role.Workspaces[0], arn).
			WithFix("Name another role in allow.roles or profiles. A session policy ends at the next hop, so the code would reach every state that this one can."))
	}
	role.Trust = d.fitQuota(at, "the trust policy of "+string(arn), TrustPolicyLimit,
		"rpp writes no trust for it, and `rpp doctor` checks none. Split the role, or write a trust that tests aws:PrincipalOrgID and aws:PrincipalArn, "+
			"and allows sts:AssumeRole and sts:SetSourceIdentity.",
		func(c *nameCompactor) []Statement { return d.trust(c, callers) })
	fits := role.Trust.size() <= TrustPolicyLimit
	if !fits {
		d.found[len(d.found)-1].Severity = diag.Warning
	}
	return role, fits
}

func (d *designer) readStates(c *nameCompactor, u *roleUse) []Statement {
	all := slices.Concat(u.own, u.others)
	var buckets []Resource
	for _, s := range all {
		buckets = append(buckets, d.partition.Bucket(s.bucket))
	}
	// An apply role's own states are in its statements for writing.
	if u.Phase == registry.Apply {
		all = u.others
	}
	return slices.Concat(
		allow("FindStates", distinct(buckets), nil, ListBucket),
		allow("ReadStates", c.resources(d.objectARNs(all, "")), nil, GetObject),
		useKeys(c, d.stateKeys(all), Decrypt),
	)
}

func (d *designer) writeStates(c *nameCompactor, u *roleUse) []Statement {
	if u.Phase == registry.Apply {
		return slices.Concat(
			allow("WriteStates", c.resources(d.objectARNs(u.own, "")), nil, GetObject, PutObject),
			allow("LockStates", c.resources(d.objectARNs(u.own, lockEnding)), nil, GetObject, PutObject, DeleteObject),
			useKeys(c, d.stateKeys(u.own), Decrypt, GenerateDataKey),
		)
	}
	// The denials hold whatever a team attaches.
	first := u.firstStates()
	var all, closed, open []Resource
	for _, s := range first {
		open = append(open, d.partition.Objects(s.bucket))
	}
	open = distinct(open)
	for _, s := range slices.Concat(u.own, u.others, u.shut) {
		objects := d.partition.Objects(s.bucket)
		if all = append(all, objects); !slices.Contains(open, objects) {
			closed = append(closed, objects)
		}
	}
	return slices.Concat(
		deny("NeverDeleteStates", distinct(all), nil, DeleteObject, "s3:DeleteObjectVersion"),
		deny("NeverWriteStates", distinct(closed), nil, PutObject),
		deny("NeverOverwriteStates", open, unlessIfAbsent, PutObject),
		allow("CreateFirstStates", c.resources(d.objectARNs(first, "")), ifAbsent, PutObject),
		useKeys(c, d.stateKeys(first), GenerateDataKey),
	)
}

// firstStates lists the CLI workspaces' states. Terraform cannot plan in one until its state exists.
func (u *roleUse) firstStates() []state {
	return slices.DeleteFunc(slices.Clone(u.own), func(s state) bool { return s.owner.State.CLIWorkspace == "" })
}

// lockTables looks for a table where DynamoDB does: in the role's own account.
func (d *designer) lockTables(c *nameCompactor, u *roleUse) []Statement {
	var statements []Statement
	use := func(states []state, endings []string, actions ...Action) {
		var tables, items []string
		for _, s := range states {
			if s.owner != nil && s.owner.State.DynamoDBTable != "" {
				tables = append(tables, fmt.Sprintf("arn:%s:dynamodb:%s:%s:table/%s", d.partition, s.owner.State.Region, u.Account(), s.owner.State.DynamoDBTable))
				for _, ending := range endings {
					items = append(items, s.item()+ending)
				}
			}
		}
		statements = append(statements, allow("", convert[Resource](distinct(tables)),
			Condition{"ForAllValues:StringLike": {"dynamodb:LeadingKeys": c.list(items)}}, actions...)...)
	}
	if u.Phase == registry.Apply {
		use(u.own, []string{"", digestEnding}, getItem, putItem, deleteItem)
		use(u.others, []string{digestEnding}, getItem)
	} else {
		use(slices.Concat(u.own, u.others), []string{digestEnding}, getItem)
	}
	return statements
}

func secretsAndHops(c *nameCompactor, u *roleUse) []Statement {
	if u.Kind == StateRole {
		return deny("AssumeNothing", []Resource{AnyResource}, nil, AssumeRole)
	}
	var secrets, hops []string
	for _, ws := range u.workspaces {
		for _, secret := range ws.Secrets.In(u.Phase) {
			secrets = append(secrets, string(secret))
		}
		hops = append(hops, convert[string](AssumableRoles(ws, u.Phase))...)
	}
	return slices.Concat(readSecrets(c.list(secrets)), allow("AssumeNextHops", c.roles(hops), nil, AssumeRole, SetSourceIdentity))
}
