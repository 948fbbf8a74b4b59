package backend

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// sessionOptions are the fields of assume_role that leave the role the same.
var sessionOptions = []string{
	"duration", "external_id", "policy", "policy_arns", "session_name", "source_identity", "tags", "transitive_tag_keys",
}

func (b s3Block) assumeRole(arg argument) (found diag.List) {
	const fix = `Write it as assume_role = { role_arn = "..." }, or leave it out.`
	if !arg.value.Type().IsObjectType() && !arg.value.Type().IsMapType() {
		return arg.refuse(fix, "assume_role is not an object")
	}
	role := argument{name: "role_arn", value: cty.NullVal(cty.String), at: arg.at}
	for name, value := range arg.value.AsValueMap() {
		if name == role.name {
			role.value = value
		} else if !slices.Contains(sessionOptions, name) {
			found = append(found, unknown(argument{name: "assume_role." + name, at: arg.at})...)
		}
	}
	if role.value.IsNull() {
		return append(found, arg.refuse(fix, "assume_role has no role_arn")...)
	}
	return append(found, b.check(role)...)
}

func (b s3Block) role(arg argument, stated string) diag.List {
	workspace, role := b.workspace, registry.RoleARN(stated)
	listed := slices.Concat(workspace.Allow.Roles.Plan, workspace.Allow.Roles.Apply)
	listed = append(listed, workspace.Roles.Plan, workspace.Roles.Apply, workspace.StateRole(registry.Plan), workspace.StateRole(registry.Apply))
	for _, roles := range workspace.Profiles {
		listed = append(listed, roles.Plan, roles.Apply)
	}
	if slices.Contains(listed, role) {
		return nil
	}
	found := arg.refuse("Remove it, or list it under allow.roles. The pipeline reaches the state with the workspace's own roles.",
		"the registry does not list the role %.200q for %s", stated, workspace.Name)
	if isPlain(stated) {
		// A role that serves runs by hand writes the state, so the fix does not suggest it for plans.
		lines := []string{"allow:", "  roles:", "    apply:"}
		for _, allowed := range append(slices.Clone(workspace.Allow.Roles.Apply), role) {
			lines = append(lines, fmt.Sprintf("      - %q", allowed))
		}
		found[0].Snippet = b.snippet(lines...)
	}
	return found
}

func (b s3Block) profile(arg argument, profile string) diag.List {
	if _, listed := b.workspace.Profiles[profile]; listed {
		return nil
	}
	found := arg.refuse("Remove it and set AWS_PROFILE for runs by hand, or list it under profiles.",
		"the registry does not list the profile %.200q for %s", profile, b.workspace.Name)
	if isPlain(profile) {
		roles := b.workspace.Roles
		found[0].Snippet = b.snippet("profiles:", fmt.Sprintf("  %q:", profile),
			fmt.Sprintf("    plan: %q", roles.Plan), fmt.Sprintf("    apply: %q", roles.Apply))
	}
	return found
}
