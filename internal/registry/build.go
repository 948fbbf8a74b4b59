package registry

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/rpp-project/rpp/internal/diag"
)

// newWorkspace copies checked fields into a workspace. The names of other workspaces and teams are resolved later.
func newWorkspace(name WorkspaceName, at diag.Place, n *node) *Workspace {
	return &Workspace{
		Name:           name,
		Description:    n.get("description").string(),
		Repo:           Repo(n.get("repo").string()),
		Dir:            n.get("dir").string(),
		Team:           TeamName(n.get("team").string()),
		State:          newState(n.get("state")),
		Roles:          newRoles(n.get("roles")),
		Approvals:      int(cmp.Or(n.get("approvals").number(), 1)),
		NoApprovals:    n.get("approvals").string() == noApprovalsWord,
		Apply:          ApplyWhen(unless(beforeMergeWord, n.get("apply"))),
		PlanBy:         cmp.Or(PlanBy(n.get("plan_by").string()), PlanByTeam),
		Engine:         cmp.Or(Engine(n.get("engine").string()), Terraform),
		EngineVersion:  n.get("engine_version").string(),
		VarFiles:       texts[string](n.get("var_files")),
		Vars:           mapOf(n.get("vars"), literalJSON),
		Secrets:        phases(n.get("secrets"), func(each *node) map[string]SecretARN { return mapOf(each, as[SecretARN]) }),
		Profiles:       newProfiles(n.get("profiles"), newRoles(n.get("roles"))),
		Watch:          texts[string](n.get("watch")),
		Allow:          newAllow(n.get("allow")),
		Checks:         newChecks(n.get("checks")),
		Paused:         unless("false", n.get("paused")),
		Source:         at,
		RegistryTokens: mapOf(n.get("registry_tokens"), as[SecretARN]),

		Terragrunt:        n.get("terragrunt").string() == "true",
		TerragruntVersion: n.get("terragrunt_version").string(),
		Env:               mapOf(n.get("env"), as[string]),
		SecretFiles:       mapOf(n.get("secret_files"), as[string]),
	}
}

func newState(n *node) State {
	state := State{
		Bucket:             n.get("bucket").string(),
		Key:                n.get("key").string(),
		Region:             n.get("region").string(),
		KMSKey:             n.get("kms_key").string(),
		CLIWorkspace:       n.get("cli_workspace").string(),
		WorkspaceKeyPrefix: n.get("workspace_key_prefix").string(),
		DynamoDBTable:      n.get("dynamodb_table").string(),
		Roles:              newRoles(n.get("roles")),
	}
	if state.CLIWorkspace == "default" {
		state.CLIWorkspace = ""
	}
	return state
}

func newRoles(n *node) ByPhase[RoleARN] { return phases(n, as[RoleARN]) }

// newProfiles uses a profile's only role for the apply too. If that is the workspace's own role, each phase uses its
// own, since the plan role does not trust the apply role.
func newProfiles(n *node, own ByPhase[RoleARN]) map[string]ByPhase[RoleARN] {
	return mapOf(n, func(n *node) ByPhase[RoleARN] {
		roles := newRoles(n)
		switch {
		case roles.Apply != "":
		case roles.Plan == own.Plan:
			roles.Apply = own.Apply
		default:
			roles.Apply = roles.Plan
		}
		return roles
	})
}

func newAllow(n *node) Allow {
	return Allow{
		Providers: texts[string](n.get("providers")),
		Modules:   texts[string](n.get("modules")),
		Programs:  Programs{Any: n.get("programs").string() == "true", Commands: texts[string](n.get("programs"))},
		Roles:     phases(n.get("roles"), texts[RoleARN]),
	}
}

func newChecks(n *node) Checks {
	mode := func(check string) CheckMode { return CheckMode(unless(offWord, n.get(check))) }
	checks := Checks{Semgrep: mode("semgrep"), Policy: mode("policy"), AI: mode("ai"), DryRun: mode("dry_run")}
	for _, waiver := range n.get("waive").elements() {
		checks.Waive = append(checks.Waive, Waiver{
			Rule: waiver.get("rule").string(), Reason: waiver.get("reason").string(), Until: waiver.get("until").string(),
		})
	}
	return checks
}

func as[T ~string](n *node) T { return T(n.string()) }

// unless gives a node's text, or nothing if that is the word which switches the field off.
func unless(word string, n *node) string {
	if strings.EqualFold(n.string(), word) {
		return ""
	}
	return n.string()
}

func phases[T any](n *node, read func(*node) T) ByPhase[T] {
	return ByPhase[T]{Plan: read(n.get(string(Plan))), Apply: read(n.get(string(Apply)))}
}

func mapOf[T any](n *node, read func(*node) T) map[string]T {
	if len(n.fields()) == 0 {
		return nil
	}
	values := make(map[string]T, len(n.entries))
	for _, e := range n.entries {
		values[e.key.text] = read(e.value)
	}
	return values
}

// literal gives a variable's value as encoding/json takes it. A number that would lose its spelling, such as 1.10 or
// 012345678901, stays text: Terraform still reads that as a number where the variable's type asks for one.
func literal(n *node) any {
	switch n.kind {
	case null:
		return nil
	case boolean:
		return strings.EqualFold(n.text, "true")
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = literal(item)
		}
		return items
	case mapping:
		fields := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			fields[e.key.text] = literal(e.value)
		}
		return fields
	case integer, decimal:
		_, fraction, _ := strings.Cut(n.text, ".")
		if json.Valid([]byte(n.text)) && !strings.ContainsAny(n.text, "eE") && !strings.HasSuffix(fraction, "0") {
			return json.Number(n.text)
		}
	}
	return n.text
}

func literalJSON(n *node) json.RawMessage {
	// Nothing that literal gives can fail to encode.
	encoded, _ := json.Marshal(literal(n))
	return encoded
}
