package guard

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/registry"
)

// awsSettings checks who a provider or a remote state acts as, and where its signed requests go.
func (v *visit) awsSettings(s setting) {
	for _, field := range s.fields {
		if field.isEmpty() {
			continue
		}
		switch field.name {
		case "assume_role", "assume_role_with_web_identity":
			v.role(field.at, field.get("role_arn"))
		case "role_arn":
			v.role(field.at, field.value)
		case "profile":
			v.profile(field)
		case "shared_config_files", "shared_credentials_files", "shared_credentials_file":
			v.program(field.at, field.name+", through credential_process,", nil)
		case "access_key", "secret_key", "token":
			const fix = "Remove it: the pipeline supplies the workspace's role. To act in another account, use assume_role."
			if field.value.IsKnown() {
				v.refuse(ruleCredentials, field.at, nil, fix+" Revoke the key.", "%s puts AWS credentials in the code, in place of the workspace's role", field.name)
			} else {
				v.warn(ruleCredentials, field.at, fix, "%s replaces the workspace's role with credentials that the registry does not limit", field.name)
			}
		case "endpoints":
			if !field.value.IsKnown() || slices.ContainsFunc(field.fields, isForeignEndpoint) {
				v.refuseEndpoint(field)
			}
		case "endpoint", "sts_endpoint", "iam_endpoint", "dynamodb_endpoint", "ec2_metadata_service_endpoint",
			"http_proxy", "https_proxy", "custom_ca_bundle", "insecure":
			v.refuseEndpoint(field)
		}
	}
}

// serviceEndpoint leaves out the names under amazonaws.com that any customer can have.
var serviceEndpoint = regexp.MustCompile(`^https://([a-z0-9]+)(-fips)?(\.[a-z]{2}(-[a-z]+)+-[0-9])?\.amazonaws\.com/?$`)

func isForeignEndpoint(s setting) bool {
	address, _ := text(s.value)
	match := serviceEndpoint.FindStringSubmatch(address)
	return !s.isEmpty() && (match == nil || match[1] != s.name)
}

func (v *visit) refuseEndpoint(s setting) {
	v.refuse(ruleEndpoint, s.at, nil, "Remove it. For runs by hand, set it in the environment or in an override file that git ignores.",
		"%s can send the workspace's signed requests to a server that is not AWS", s.name)
}

var roleARN = regexp.MustCompile(`^arn:aws[a-z-]*:iam::[0-9]{12}:role/[\w+=,.@/-]+$`)

func (v *visit) listsRole(role registry.RoleARN, phase registry.Phase) bool {
	for _, roles := range v.workspace.Profiles {
		if roles.In(phase) == role {
			return true
		}
	}
	return slices.Contains(v.workspace.Allow.Roles.In(phase), role)
}

// mayAssume is whether the session policy of this phase lets the code assume a role.
func (v *visit) mayAssume(role registry.RoleARN) bool {
	return v.listsRole(role, v.phase) || slices.Contains(v.workspace.Allow.Roles.Plan, role)
}

type assumedRole struct {
	by    visit
	at    hcl.Range
	value cty.Value
}

func (v *visit) role(at hcl.Range, value cty.Value) {
	v.assumed = append(v.assumed, assumedRole{*v, at, value})
	v.judgeRole(at, value)
}

func (v *visit) judgeRole(at hcl.Range, value cty.Value) {
	arn, known := textOr(value, "")
	role, phase := registry.RoleARN(arn), v.phase
	const byPhase = "Choose the role by phase: role_arn = terraform.applying ? APPLY_ROLE : PLAN_ROLE, and list each under allow.roles."
	switch {
	case !known:
		v.warn(ruleRole, at, "List it under allow.roles, or IAM will refuse it.", "rpp cannot tell which role this assumes")
	case arn == "", v.mayAssume(role):
	case phase == registry.Apply && v.refusedProviders[arn]:
	case phase == registry.Plan && (v.listsRole(role, registry.Apply) || role == v.workspace.Roles.Apply):
		v.refuse(ruleRole, at, nil, byPhase, "a plan would assume %s, which the registry keeps for applies", arn)
	default:
		v.refusedProviders[arn] = true
		needs := v.need(func(to *Grants) bool {
			list := &to.Allow.Roles.Plan
			// A profile's plan role must not become an apply role.
			if phase == registry.Apply && !v.listsRole(role, registry.Plan) {
				list = &to.Allow.Roles.Apply
			}
			return roleARN.MatchString(arn) && grant(list, role)
		})
		v.refuse(ruleRole, at, needs,
			"Ask the platform team for it under allow.roles. A plan's role must only read. "+byPhase,
			"the registry does not list the role %.200q for the %s of %s", arn, phase, v.workspace.Name)
	}
}

func (v *visit) profile(s setting) {
	name, known := text(s.value)
	if !known {
		v.warn(ruleProfile, s.at, "List it under profiles, or the plan will not find it.", "rpp cannot tell which profile this names")
		return
	}
	if _, listed := v.workspace.Profiles[name]; listed {
		return
	}
	needs := v.need(func(to *Grants) bool {
		if to.Profiles == nil {
			to.Profiles = map[string]registry.ByPhase[registry.RoleARN]{}
		}
		to.Profiles[name] = v.workspace.Roles
		return isPlain(name) && !strings.Contains(name, " ")
	})
	v.refuse(ruleProfile, s.at, needs, "Remove it and set AWS_PROFILE for runs by hand, or ask for it under profiles, with the roles that it stands for.",
		"the registry does not list the profile %.200q for %s", name, v.workspace.Name)
}
