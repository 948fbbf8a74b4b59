package iam

import (
	"fmt"
	"slices"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// What Terraform adds to a state's name for its lock in S3, and for its digest in DynamoDB.
const (
	lockEnding   = ".tflock"
	digestEnding = "-md5"
)

// item is the key of a state's lock in DynamoDB.
func (o object) item() string { return o.bucket + "/" + o.key }

func (d *designer) workspaceRole(h *holder) Role {
	role, at := h.Role, h.workspaces[0].Source
	var callers []string
	for _, ws := range h.workspaces {
		callers = append(callers, d.entryARN(ws.Repo, h.Phase))
	}
	role.Trust = d.fit(at, "the trust policy of "+string(h.ARN), TrustPolicyLimit,
		"Split the role, so that fewer repositories share it.",
		func(l *lister) []Statement { return d.trust(l, callers) })
	role.Policy = d.fit(at, "the policy of "+string(h.ARN), InlinePolicyLimit,
		fmt.Sprintf("Split its %d workspaces among more roles, or keep their states in a bucket or under a prefix of their own.", len(h.workspaces)),
		func(l *lister) []Statement {
			return slices.Concat(d.readStates(l, h), d.writeStates(l, h), d.lockTables(l, h), reachFurther(l, h))
		})
	return role
}

// trust names accounts and tests the caller's ARN. Naming the caller itself would fail until it exists, and stop
// working if it were ever made again.
func (d *designer) trust(l *lister, callers []string) []Statement {
	var accounts []string
	for _, caller := range callers {
		accounts = append(accounts, d.partition.Account(arnField(caller, arnAccount)))
	}
	return []Statement{{
		Sid: "RPP", Effect: Allow, Principal: Principal{"AWS": distinct(accounts)}, Action: []Action{AssumeRole, SetSourceIdentity},
		Condition: Condition{"ArnLike": {"aws:PrincipalArn": l.list(callers)}},
	}}
}

func (d *designer) hop(arn registry.RoleARN) Role {
	role, at := Role{ARN: arn, Kind: HopRole}, d.hops[arn][0].workspaces[0].Source
	var callers []string
	for _, h := range d.hops[arn] {
		callers = append(callers, string(h.ARN))
		for _, ws := range h.workspaces {
			if slices.Contains(AssumableRoles(ws, h.Phase), arn) {
				role.Workspaces = append(role.Workspaces, ws.Name)
			}
		}
	}
	role.Workspaces = distinct(role.Workspaces)
	if slices.ContainsFunc(d.holders, func(h *holder) bool { return h.ARN == arn }) {
		d.found = append(d.found, diag.Warningf(at, "the code of %s may assume %s, which is a workspace's own role and is not made to trust it", role.Workspaces[0], arn).
			WithFix("Name another role in allow.roles or profiles. A session policy ends at the next hop, so the code would reach every state that this one can."))
	}
	role.Trust = d.fit(at, "the trust policy of "+string(arn), TrustPolicyLimit,
		"Split the role, so that fewer workspaces' roles assume it.",
		func(l *lister) []Statement { return d.trust(l, callers) })
	return role
}

func (d *designer) readStates(l *lister, h *holder) []Statement {
	all := slices.Concat(h.own, h.others)
	var buckets []Resource
	for _, s := range all {
		buckets = append(buckets, d.partition.Bucket(s.bucket))
	}
	// An apply role's own states are in its statements for writing.
	if h.Phase == registry.Apply {
		all = h.others
	}
	return slices.Concat(
		allow("FindStates", distinct(buckets), nil, ListBucket),
		allow("ReadStates", l.resources(d.objectARNs(all, "")), nil, GetObject),
		useKeys(l, d.stateKeys(all), Decrypt),
	)
}

func (d *designer) writeStates(l *lister, h *holder) []Statement {
	if h.Phase == registry.Apply {
		return slices.Concat(
			allow("WriteStates", l.resources(d.objectARNs(h.own, "")), nil, GetObject, PutObject),
			allow("LockStates", l.resources(d.objectARNs(h.own, lockEnding)), nil, GetObject, PutObject, DeleteObject),
			useKeys(l, d.stateKeys(h.own), Decrypt, GenerateDataKey),
		)
	}
	// The denials hold whatever a team attaches.
	first := h.creatable()
	var all, closed, open []Resource
	for _, s := range first {
		open = append(open, d.partition.Objects(s.bucket))
	}
	open = distinct(open)
	for _, s := range slices.Concat(h.own, h.others) {
		objects := d.partition.Objects(s.bucket)
		if all = append(all, objects); !slices.Contains(open, objects) {
			closed = append(closed, objects)
		}
	}
	return slices.Concat(
		deny("NeverDeleteStates", distinct(all), nil, DeleteObject, "s3:DeleteObjectVersion"),
		deny("NeverWriteStates", distinct(closed), nil, PutObject),
		deny("NeverOverwriteStates", open, unlessIfAbsent, PutObject),
		allow("CreateFirstStates", l.resources(d.objectARNs(first, "")), ifAbsent, PutObject),
		useKeys(l, d.stateKeys(first), GenerateDataKey),
	)
}

// creatable lists the CLI workspaces' states. Terraform cannot plan in one until its state exists.
func (h *holder) creatable() []state {
	return slices.DeleteFunc(slices.Clone(h.own), func(s state) bool { return s.owner.State.CLIWorkspace == "" })
}

// lockTables looks for a table where DynamoDB does: in the role's own account.
func (d *designer) lockTables(l *lister, h *holder) []Statement {
	var statements []Statement
	use := func(states []state, endings []string, actions ...Action) {
		var tables, items []string
		for _, s := range states {
			if s.owner != nil && s.owner.State.DynamoDBTable != "" {
				tables = append(tables, fmt.Sprintf("arn:%s:dynamodb:%s:%s:table/%s", d.partition, s.owner.State.Region, h.Account(), s.owner.State.DynamoDBTable))
				for _, ending := range endings {
					items = append(items, s.item()+ending)
				}
			}
		}
		statements = append(statements, allow("", convert[Resource](distinct(tables)),
			Condition{"ForAllValues:StringLike": {"dynamodb:LeadingKeys": l.list(items)}}, actions...)...)
	}
	if h.Phase == registry.Apply {
		use(h.own, []string{"", digestEnding}, "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:DeleteItem")
		use(h.others, []string{digestEnding}, "dynamodb:GetItem")
	} else {
		use(slices.Concat(h.own, h.others), []string{digestEnding}, "dynamodb:GetItem")
	}
	return statements
}

func reachFurther(l *lister, h *holder) []Statement {
	var secrets, hops []string
	for _, ws := range h.workspaces {
		for _, secret := range ws.Secrets.In(h.Phase) {
			secrets = append(secrets, string(secret))
		}
		hops = append(hops, convert[string](AssumableRoles(ws, h.Phase))...)
	}
	return slices.Concat(readSecrets(l.list(secrets)), allow("AssumeNextHops", l.roles(hops), nil, AssumeRole, SetSourceIdentity))
}
