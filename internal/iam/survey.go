package iam

import (
	"slices"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/records"
	"github.com/rpp-project/rpp/internal/registry"
)

var phases = []registry.Phase{registry.Plan, registry.Apply}

// holder is a workspace role, and the workspaces that share it.
type holder struct {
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

// survey sorts the workspaces by role, and notes every name that belongs to someone.
func (d *designer) survey() {
	d.repos, d.hops = sortedKeys(d.reg.Repos), map[registry.RoleARN][]*holder{}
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
	byIdentity := map[string]*holder{}
	for _, phase := range phases {
		for _, ws := range d.workspaces {
			role := Role{ARN: ws.Roles.In(phase), Kind: WorkspaceRole, Phase: phase}
			identity := role.Account() + "/" + strings.ToLower(role.Name())
			h := byIdentity[identity]
			if h == nil {
				h = &holder{Role: role}
				byIdentity[identity], d.holders = h, append(d.holders, h)
			} else if h.ARN != role.ARN {
				d.found = append(d.found, diag.Errorf(ws.Source, "%s spells a role %s, and %s spells it %s", ws.Name, role.ARN, h.Workspaces[0], h.ARN).
					WithFix("Write both as IAM does: an account has one role of that name, and policies compare case and path."))
			}
			d.enrol(h, ws, owners)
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

func (d *designer) enrol(h *holder, ws *registry.Workspace, owners map[object]*registry.Workspace) {
	own := state{stateOf(ws), ws}
	h.workspaces, h.Workspaces, h.own = append(h.workspaces, ws), append(h.Workspaces, ws.Name), append(h.own, own)
	d.known = append(d.known, string(h.ARN), d.objectARN(own.object), d.objectARN(own.object)+lockEnding, own.item(), own.item()+digestEnding)
	if key, ok := d.stateKey(ws); ok {
		d.known = append(d.known, key.name())
	}
	for _, entry := range ws.Allow.ReadState {
		if other, ok := findState(d.reg, entry); ok && other.bucket != d.pipeline.Bucket {
			h.others = append(h.others, state{other, owners[other]})
			d.known = append(d.known, d.objectARN(other))
		} else if h.Phase == registry.Plan {
			d.found = append(d.found, diag.Errorf(ws.Source, "allow.read_state of %s names %q, which is not a state", ws.Name, entry).
				WithFix("Name a workspace of the registry, or a state outside the records bucket."))
		}
	}
	for _, secret := range ws.Secrets.In(h.Phase) {
		d.known = append(d.known, secretNames(string(secret))...)
	}
	for _, hop := range AssumableRoles(ws, h.Phase) {
		if !slices.Contains(d.hops[hop], h) {
			d.hops[hop] = append(d.hops[hop], h)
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
	return key{d.keyHome(d.pipeline.Region, d.pipeline.Account), records.KeyAlias}
}
