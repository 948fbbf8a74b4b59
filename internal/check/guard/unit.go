package guard

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/tgcode"
)

// CheckUnit is Check for the root that a unit comes to, and checks the unit's own files too. repository is as committed.
func CheckUnit(repository fs.FS, reg *registry.Registry, unit *tgcode.Unit, root *tgcode.Root) diag.List {
	g := newGuard(root.View(repository), reg, root.ForChecks(unit.Workspace))
	g.unit(repository, unit)
	g.committedPlugins()
	g.walkRoot()
	return g.report()
}

// UnitNeeds is Needs for a unit.
func UnitNeeds(repository fs.FS, reg *registry.Registry, unit *tgcode.Unit, root *tgcode.Root) Grants {
	g := newGuard(root.View(repository), reg, withoutGrants(root.ForChecks(unit.Workspace)))
	g.unit(repository, unit)
	g.walkRoot()
	return g.grants
}

func (g *guard) unit(repository fs.FS, unit *tgcode.Unit) {
	v := &visit{guard: g, node: g.tree.RootNode(registry.Plan, nil)}
	commands := slices.Concat(unit.Commands, unit.InheritedCommands(repository))
	for _, hook := range unit.Hooks() {
		commands = append(commands, hook.Command)
	}
	for _, command := range commands {
		v.program(command.At, command.What, command.Words)
	}
	if source := unit.Source(); strings.HasPrefix(source.Package, "git::.") {
		v.refuse(ruleModule, source.At, nil, "Write the repository's address, as in github.com/OWNER/NAME//FOLDER?ref=REF, and ask for it under allow.modules.",
			"the source is another commit of this clone, and a run has only its own")
	} else if source.Package != "" {
		call := &block{attributes: hcl.Attributes{}}
		if source.Version != "" {
			call.attributes["version"] = &hcl.Attribute{Expr: hcl.StaticExpr(cty.StringVal(source.Version), source.At), Range: source.At}
		}
		v.remoteSource(call, source.At, source.Address())
	}
	if role := unit.Setting("iam_role"); role.Text != "" || !role.Known {
		value := cty.DynamicVal
		if role.Known {
			value = cty.StringVal(role.Text)
		}
		for _, g.phase = range []registry.Phase{registry.Plan, registry.Apply} {
			v.judgeRole(role.At, value)
		}
	}
	for _, dependency := range unit.Dependencies {
		if dependency.ReadsState {
			v.dependency(dependency)
		}
	}
}

func (v *visit) dependency(d *tgcode.Dependency) {
	what := "the dependency " + strconv.Quote(d.Name)
	switch all, allowed := d.Upstreams(v.reg, v.workspace); {
	case len(allowed) == 1:
	case len(allowed) > 1:
		v.refuse(ruleState, d.At, nil, "Have only one of them listed.", "%s could mean %s or %s: allow.read_state lists both, and both have the folder %s", what, allowed[0].Name, allowed[1].Name, d.Dir)
	case len(all) == 0:
		v.refuse(ruleState, d.At, nil, "Correct config_path, or have that folder registered and listed under allow.read_state.", "%s is %s, which is no workspace's folder", what, d.Dir)
	case len(all) > 1:
		v.refuse(ruleState, d.At, nil, "Ask for the right one under allow.read_state.", "%s is one of the workspaces in %s, such as %s, and %s may read none of them", what, d.Dir, all[0].Name, v.workspace.Name)
	case all[0].Name == v.workspace.Name:
		v.refuse(ruleState, d.At, nil, "Correct config_path.", "%s is the unit itself", what)
	default:
		v.readsStateOf(d.At, all[0])
	}
}
