package iam

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

var phases = []registry.Phase{registry.Plan, registry.Apply}

// roleUse is a workspace role, and the workspaces that share it.
type roleUse struct {
	Role
	workspaces []*registry.Workspace
	// own are its workspaces' states, and others those under their allow.read_state.
	own, others []state
}

// state is one state's object. Its owner is nil if it lies outside the registry.
type state struct {
	object
	owner *registry.Workspace
}

// indexWorkspaces groups the workspaces by role, and fills d.known with every role, state, key and secret.
func (d *designer) indexWorkspaces() {
	d.repos, d.hops = sortedKeys(d.reg.Repos), map[registry.RoleARN][]*roleUse{}
	owners := map[object]*registry.Workspace{}
	for _, ws := range d.workspaces {
		owners[stateOf(ws)] = ws
		d.repos = append(d.repos, ws.Repo)
		if ws.State.Bucket == d.pipeline.Bucket {
			d.found = append(d.found, diag.Errorf(ws.Source, "%s keeps its state in %s, the records bucket", ws.Name, ws.State.Bucket).
				WithFix("Give the records a bucket of their own: no workspace may reach it."))
		}
	}
	d.repos = distinct(d.repos)
	byIdentity := map[string]*roleUse{}
	for _, phase := range phases {
		for _, ws := range d.workspaces {
			role := Role{ARN: ws.Roles.In(phase), Kind: WorkspaceRole, Phase: phase}
			identity := role.Account() + "/" + strings.ToLower(role.Name())
			u := byIdentity[identity]
			if u == nil {
				u = &roleUse{Role: role}
				byIdentity[identity], d.roleUses = u, append(d.roleUses, u)
			} else if u.ARN != role.ARN {
				d.found = append(d.found, diag.Errorf(ws.Source, "%s spells a role %s, and %s spells it %s", ws.Name, role.ARN, u.Workspaces[0], u.ARN).
					WithFix("Write both as IAM does: an account has one role of that name, and policies compare case and path."))
			}
			d.addWorkspace(u, ws, owners)
		}
	}
	for _, repo := range d.repos {
		d.known = append(d.known, d.entryARN(repo, registry.Plan), d.entryARN(repo, registry.Apply))
	}
	d.known = append(d.known, string(d.partition.Role(d.pipeline.Account, PublisherRoleName)), d.recordsKey().name())
	for _, phase := range phases {
		d.known = append(d.known, secretNames(d.pipelineSecrets(phase)...)...)
	}
	d.known = distinct(d.known)
}

func (d *designer) addWorkspace(u *roleUse, ws *registry.Workspace, owners map[object]*registry.Workspace) {
	own := state{stateOf(ws), ws}
	u.workspaces, u.Workspaces, u.own = append(u.workspaces, ws), append(u.Workspaces, ws.Name), append(u.own, own)
	d.known = append(d.known, string(u.ARN), d.objectARN(own.object), d.objectARN(own.object)+lockEnding, own.item(), own.item()+digestEnding)
	if key, ok := d.stateKey(ws); ok {
		d.known = append(d.known, key.name())
	}
	for _, entry := range ws.Allow.ReadState {
		if other, ok := findState(d.reg, entry); ok && other.bucket != d.pipeline.Bucket {
			u.others = append(u.others, state{other, owners[other]})
			d.known = append(d.known, d.objectARN(other))
		} else if u.Phase == registry.Plan {
			d.found = append(d.found, diag.Errorf(ws.Source, "allow.read_state of %s names %q, which is not a state", ws.Name, entry).
				WithFix("Name a workspace of the registry, or a state outside the records bucket."))
		}
	}
	for _, secret := range ws.Secrets.In(u.Phase) {
		d.known = append(d.known, secretNames(string(secret))...)
	}
	for _, hop := range AssumableRoles(ws, u.Phase) {
		if !slices.Contains(d.hops[hop], u) {
			d.hops[hop] = append(d.hops[hop], u)
		}
		d.known = append(d.known, string(hop))
	}
}

func (d *designer) objectARN(o object) string { return string(d.partition.Object(o.bucket, o.key)) }

func (d *designer) objectARNs(states []state, ending string) []string {
	var arns []string
	for _, s := range states {
		arns = append(arns, d.objectARN(s.object)+ending)
	}
	return arns
}

func (d *designer) recordsKey() key {
	return key{d.keyARNPrefix(d.pipeline.Region, d.pipeline.Account), records.KeyAlias}
}
