package iam

import (
	"maps"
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
	// own are the states that it keeps, and others those under its workspaces' allow.read_state. shut are its
	// workspaces' states that a role of state.roles keeps.
	own, others, shut []state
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
		owners[stateOf(ws)], d.states = ws, append(d.states, state{stateOf(ws), ws})
		d.repos = append(d.repos, ws.Repo)
		if ws.State.Bucket == d.pipeline.Bucket {
			d.found = append(d.found, diag.Errorf(ws.Source, "%s keeps its state in %s, the records bucket", ws.Name, ws.State.Bucket).
				WithFix("Give the records a bucket of their own: no workspace may reach it."))
		}
	}
	d.repos = distinct(d.repos)
	byIdentity := map[string]*roleUse{}
	use := func(ws *registry.Workspace, role Role) *roleUse {
		identity := role.Account() + "/" + strings.ToLower(role.Name())
		u := byIdentity[identity]
		if u == nil {
			u = &roleUse{Role: role}
			byIdentity[identity], d.roleUses, d.known = u, append(d.roleUses, u), append(d.known, string(u.ARN))
		} else if u.ARN != role.ARN {
			d.found = append(d.found, diag.Errorf(ws.Source, "%s spells a role %s, and %s spells it %s", ws.Name, role.ARN, u.Workspaces[0], u.ARN).
				WithFix("Write both as IAM does: an account has one role of that name, and policies compare case and path."))
		}
		u.workspaces, u.Workspaces = append(u.workspaces, ws), append(u.Workspaces, ws.Name)
		return u
	}
	for _, phase := range phases {
		for _, ws := range d.workspaces {
			own, keeper := state{stateOf(ws), ws}, use(ws, Role{ARN: ws.Roles.In(phase), Kind: WorkspaceRole, Phase: phase})
			if d.addWorkspace(keeper, ws, owners); ws.State.HasRoles() {
				keeper.shut = append(keeper.shut, own)
				keeper = use(ws, Role{ARN: ws.StateRole(phase), Kind: StateRole, Phase: phase})
			}
			keeper.own = append(keeper.own, own)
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
	d.known = append(d.known, secretNames(registryTokens(ws)...)...)
	d.known = append(d.known, d.objectARN(own.object), d.objectARN(own.object)+lockEnding, own.item(), own.item()+digestEnding)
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

func (d *designer) objectARN(o object) string {
	return anyFolder(string(d.partition.Object(o.bucket, o.key)))
}

// anyFolder makes a pattern's state match that of every folder. The registry has made sure that it matches no other
// entry's, but for one that spells a folder out.
func anyFolder(name string) string { return strings.ReplaceAll(name, registry.FolderMark, "*") }

func registryTokens(ws *registry.Workspace) []string {
	return convert[string](slices.Collect(maps.Values(ws.RegistryTokens)))
}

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
