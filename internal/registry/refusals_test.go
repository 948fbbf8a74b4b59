package registry

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/diag"
)

const (
	role   = "arn:aws:iam::111111111111:role/"
	secret = "arn:aws:ssm:us-east-1:111111111111:parameter/x"
)

// Each workspace here is on line 14, after a valid one named "a".
func TestEachProblemIsOneLocatedMessage(t *testing.T) {
	for workspace, want := range map[string]string{
		`a: {}`:                             "defined twice",
		`A: {}`:                             "only by case",
		`"b; $(id)": {}`:                    "not a valid name",
		`b: {terragrunt: "yes"}`:            "true or false",
		`b: {terragrunt_version: "~> 1.0"}`: "not one version",
		`b: {env: {LD_PRELOAD: x}}`:         "steers the loader",
		`b: {env: {A: "a\nb"}}`:             "line break",
		`b: {env: {A: x}, secrets: {plan: {A: "` + secret + `"}}}`: "both env and secrets",
		`b: {terragrunt: true, secret_files: {A: a.tfvars}}`:       "not under secrets.plan",
		`b: {secret_files: {A: ../a.tfvars}}`:                      "repository",
		`b: text`:                                                  "must be a map",
		`b: {teem: storage}`:                                       `Did you mean "team"`,
		`b: {team: storge}`:                                        `Did you mean "storage"`,
		`b: {dir: x, dir: y}`:                                      "defined twice",
		`b: {dir: }`:                                               "is empty",
		`b: {dir: ""}`:                                             "not a plain path",
		`b: {dir: {name}}`:                                         "Quote a value",
		`b: {dir: !Ref x}`:                                         "YAML tag",
		`b: {dir: x/../../y}`:                                      "outside the repository",
		`b: {dir: /etc}`:                                           "absolute",
		`b: {dir: .GIT/hooks}`:                                     "git's own",
		`b: {dir: 'envs\prod'}`:                                    "forward slashes",
		`b: {<<: text}`:                                            "merges only maps",
		`b: {repo: infra}`:                                         "OWNER/NAME",
		`b: {repo: acme/..}`:                                       "OWNER/NAME",
		`b: {approvals: 0}`:                                        "cannot be switched off",
		`b: {approvals: 1.5}`:                                      "whole number",
		`b: {team: network, approvals: 2}`:                         "more than the members",
		`b: {engine: opentofo}`:                                    `Did you mean "opentofu"`,
		`b: {engine_version: latest}`:                              "not a version",
		`b: {paused: true}`:                                        "not a reason",
		`b: {watch: data}`:                                         "must be a list",
		`b: {watch: ["../*"]}`:                                     "outside the repository",
		`b: {watch: ["[a"]}`:                                       "not closed",
		`b: {var_files: [../../../x]}`:                             "outside the repository",
		`b: {vars: {"a b": 1}}`:                                    "name of a variable",
		`b: {depends_on: [nope]}`:                                  "unknown workspace",
		`b: {depends_on: [b]}`:                                     "itself",
		`b: {repo: acme/x, depends_on: [a]}`:                       "another repository",
		`b: {escalate: [{team: nope}]}`:                            "unknown team",
		`b: {escalate: [{types: [x]}]}`:                            "escalate.team is missing",
		`b: {checks: {ai: false}}`:                                 "block, advise, off",
		`b: {allow: {programs: "yes"}}`:                            "true, false or a list",
		`b: {allow: {programs: [""]}}`:                             "first words",
		`b: {allow: {modules: [""]}}`:                              "module's source",
		`b: {allow: {read_state: [nope]}}`:                         "unknown workspace",
		`b: {allow: {read_state: [s3://abc]}}`:                     "address of one state",
		`b: {state: {key: a.tfstate}}`:                             "same state as a",
		`b: {state: {key: a.tfstate.tflock}}`:                      "lock file of a",
		`b: {state: {key: x/../a.tfstate}}`:                        "has a part",
		`b: {state: {key: /a.tfstate}}`:                            "has a part",
		`b: {state: {bucket: records}}`:                            "records bucket",
		`b: {roles: {plan: storage-plan}}`:                         "ARN of an IAM role",
		`b: {allow: {read_state: [s3://records/x]}}`:               "records bucket",
		`b: {state: {key: a.tfstate, cli_workspace: default}}`:     "same state as a",
		`b: {escalate: [{team: network, actions: [destroy]}]}`:     "Use one of create",
		`b: {checks: {waive: [{rule: r, reason: x, until: 2030-02-30}]}}`:                 "not a date",
		`b: {checks: {waive: [{rule: r, until: 2030-02-03}]}}`:                            "reason is missing",
		`b: {roles: {plan: "` + role + `path/Storage-Apply"}}`:                            "is an apply role",
		`b: {allow: {roles: {plan: ["` + role + `storage-apply"]}}}`:                      "is an apply role",
		`b: {roles: {apply: "` + role + `x/rppactionsrole-1"}}`:                           "pipeline's own roles",
		`b: {team: network, roles: {apply: "` + role + `STORAGE-apply"}}`:                 "shares the apply role",
		`b: {team: network, allow: {roles: {apply: ["` + role + `storage-apply"]}}}`:      "shares the apply role",
		`b: {profiles: {p: {plan: "` + role + `storage-apply", apply: "` + role + `x"}}}`: "is an apply role",
	} {
		t.Run(workspace, func(t *testing.T) {
			registry, found := load(t, head+"  a: {}\n  "+workspace)
			found = errorsOf(found)
			wantOne(t, found, want)
			wantOne(t, found, "registry.yaml:14: error")
			if registry != nil {
				t.Error("a registry with an error was returned")
			}
		})
	}
}

func errorsOf(found diag.List) diag.List {
	return slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
}

func TestProblemsOfTheWhole(t *testing.T) {
	edit := func(old, changed string) string { return strings.Replace(head, old, changed, 1) }
	for content, want := range map[string]string{
		"":                                "empty",
		"a: 1\nb:\u00a02\nc: 3":           "Line 2 has a no-break space",
		"- a":                             "must be a map",
		head + "  a: {repo: other/infra}": "outside acme",
		head + "  a: {}\nrepos: {Other/infra: {id: 1}}":                                    "outside acme",
		head + "  a: {roles: {apply: '" + role + "RPPPublisherRole'}}":                     "publishes the registry",
		"version: 2\nnew_field: 1":                                                         "Upgrade rpp",
		"version: 1\nteams:\n\ta: {}":                                                      ":3: error: this is not valid YAML",
		edit("version: 1\n", ""):                                                           "version is missing",
		edit("network-dev", ""):                                                            "has no members",
		edit("network-dev", `"renovate[bot]"`):                                             "is a bot",
		edit("network-dev", "\u212Aim"):                                                    "not a GitHub login",
		edit(", bucket: records", ""):                                                      "pipeline.bucket is missing",
		edit("records", "records, ref: main"):                                              "full git ref",
		edit("records", "records, mirror: {terraform: 'http://example.com'}"):              "https://",
		edit("storage-lead", "Storage-Dev") + "  a: {approvals: 2}":                        "more than the members",
		head + "  a: {depends_on: [b]}\n  b: {depends_on: [c]}\n  c: {depends_on: [A]}":    "a -> b -> c -> a",
		head + "  a: {state: {key: x, cli_workspace: p}}\n  b: {state: {key: 'env:/p/x'}}": "same state",
		head + "  a: {}\n  b: {approvals: 2}":                                              "warning: b shares the apply role",
		head + "  a: {}\n  b: {escalate: [{team: network}]}":                               "warning: b shares the apply role",
		head + "  a: {roles: {apply: 'arn:aws:iam::999999999999:role/x'}}":                 "warning: a: roles.apply is in the pipeline's account",
		head + "  a: {state: {kms_key: 'arn:aws:kms:eu-west-1:111111111111:alias/x'}}":     "warning: a: kms_key is not in the state's region",
	} {
		_, found := load(t, content)
		wantOne(t, found, want)
	}
}

func TestEveryProblemInOneRun(t *testing.T) {
	_, found := load(t, head+"  a: {}\n  b:\n    dir: ../x\n    team: nope\n    state: {key: a.tfstate}\n    colour: red\n    depends_on: [c]")
	var lines []int
	for _, d := range found {
		lines = append(lines, d.Line)
	}
	if !slices.Equal(lines, []int{15, 16, 17, 18, 19}) {
		t.Errorf("got:\n%s", found)
	}
}

func TestNothingCanWidenAPolicy(t *testing.T) {
	for _, field := range []string{
		`state: {bucket: "abc%sd"}`, `state: {key: "a%sb"}`, `state: {kms_key: "alias/a%sb"}`, `state: {cli_workspace: "a%sb"}`,
		`state: {workspace_key_prefix: "a%sb"}`, `state: {dynamodb_table: "abc%sd"}`, `state: {region: "us-east%s-1"}`,
		`state: {key: "{name}%s"}`, `roles: {apply: "` + role + `a%sb"}`, `allow: {roles: {plan: ["` + role + `a%sb"]}}`,
		`allow: {read_state: ["s3://abc/a%sb"]}`, `secrets: {plan: {A: "` + secret + `%s"}}`, `repo: "acme/a%sb"`,
	} {
		for _, extra := range []string{"", "*", "?", "${aws:userid}", "$", `\"`, `\n`, " ", "`", "|"} {
			registry, found := load(t, head+"  a: {"+fmt.Sprintf(field, extra)+"}")
			if (registry != nil) != (extra == "") {
				t.Errorf("%s with %q: %s", field, extra, found)
			}
		}
	}
}

func TestSecretsCannotSteer(t *testing.T) {
	withSecret := func(variable, value string) diag.List {
		_, found := load(t, head+fmt.Sprintf("  a: {secrets: {plan: {%s: %q}}}", variable, value))
		return found
	}
	for variable := range strings.FieldsSeq("TF_CLI_ARGS TF_CLI_ARGS_plan TF_LOG AWS_PROFILE PATH HOME LD_PRELOAD https_proxy GIT_SSH_COMMAND BASH_ENV") {
		wantOne(t, withSecret(variable, secret), "steers")
	}
	for variable := range strings.FieldsSeq("TF_VAR_password TF_VAR_http_proxy DD_API_KEY GITHUB_TOKEN") {
		if found := withSecret(variable, secret); len(found) > 0 {
			t.Error(found)
		}
	}
	if found := withSecret("A", "hunter2"); len(found) != 1 || strings.Contains(found.String(), "hunter2") {
		t.Errorf("a pasted secret must be refused and not printed, got:\n%s", found)
	}
}
