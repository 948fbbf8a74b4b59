package registry

import "slices"

// formatVersion is the one value of `version` that this rpp reads.
const formatVersion = "1"

// shape says what a value may be. Exactly one of fields, values, items and literal is set, or else scalar alone.
type shape struct {
	// fields makes it a map with fixed fields.
	fields []field
	// keys and values make it a map with names of the user's choice.
	keys   *format
	values *shape
	// items makes it a list. With values, it may be either.
	items *shape
	// scalar makes it a single value. With items, it may be either.
	scalar *format
	// literal makes it any YAML value, taken as it is.
	literal bool
}

// field is one row of the reference.
type field struct {
	name     string
	required bool
	shape    *shape
	doc      string
}

const (
	required = true
	optional = false
)

func object(fields ...field) *shape            { return &shape{fields: fields} }
func one(f *format) *shape                     { return &shape{scalar: f} }
func listOf(f *format) *shape                  { return &shape{items: one(f)} }
func named(keys *format, values *shape) *shape { return &shape{keys: keys, values: values} }

func byPhase(need bool, each *shape) *shape {
	return object(
		field{"plan", need, each, "for a plan"},
		field{"apply", need, each, "for an apply"},
	)
}

var profileShape = object(
	field{"plan", required, one(filled(roleARN)), "for a plan"},
	field{"apply", optional, one(filled(roleARN)), "for an apply; without it, the profile only reads"},
)

func (s *shape) field(name string) *field {
	for i := range s.fields {
		if s.fields[i].name == name {
			return &s.fields[i]
		}
	}
	return nil
}

func (s *shape) fieldNames() []string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	return names
}

// child gives the shape of a map's entry.
func (s *shape) child(name string) *shape {
	if f := s.field(name); f != nil {
		return f.shape
	}
	return s.values
}

var documentShape = object(
	field{"version", required, one(wholeNumber), "the version of this format"},
	field{"pipeline", optional, pipelineShape, "the installation"},
	field{"defaults", optional, workspaceShape, "values for every workspace"},
	field{"environments", optional, named(name, environmentShape), "values for the workspaces of each environment"},
	field{"repos", optional, named(repoName, repoShape), "settings of repositories"},
	field{"teams", optional, named(name, teamShape), "the teams"},
	field{"workspaces", optional, named(name, workspaceShape), "the workspaces"},
)

var pipelineShape = object(
	field{"repo", required, one(spelledRepoName), "the central repository, as GitHub spells it"},
	field{"ref", optional, one(gitRef), "the ref of the central workflows"},
	field{"owner_id", required, one(wholeNumber), "the GitHub organisation's id"},
	field{"issuer", optional, one(issuer), "the issuer of GitHub's OIDC tokens, if it is not github.com's"},
	field{"actions", optional, one(oneOf(ownCommitWord, ActionsByName)), "how the central workflows name the central actions"},
	field{"account", required, one(accountID), "the AWS account of the pipeline"},
	field{"region", required, one(region), "the region of the records bucket"},
	field{"bucket", required, one(bucket), "the records bucket"},
	field{"release", optional, object(
		field{"url", required, one(webAddress), "where jobs download rpp"},
		field{"sha256", required, one(checksum), "the archive's checksum"},
	), "the binary that jobs download"},
	field{"github_app", optional, object(
		field{"id", required, one(wholeNumber), "the App's id"},
		field{"private_key", required, one(secretARN), "the secret that holds the App's key"},
	), "the App that reads GitHub teams and private modules"},
	field{"model", optional, object(
		field{"api", required, one(oneOf(Bedrock, OpenAI)), "how the model is called"},
		field{"id", required, one(modelID), "the model's id"},
		field{"region", optional, one(region), "Bedrock's region"},
		field{"url", optional, one(webAddress), "the API's address"},
		field{"api_key", optional, one(secretARN), "the secret that holds the API's key"},
		field{"context", optional, one(contextSize), "how many tokens the model takes, question and answer together"},
	), "the model of the AI review"},
	field{"emulator", optional, emulatorShape, "the emulator of the dry run"},
	field{"mirror", optional, object(
		field{"terraform", optional, one(webAddress), "a mirror of Terraform's releases"},
		field{"opentofu", optional, one(webAddress), "a mirror of OpenTofu's releases"},
		field{"terragrunt", optional, one(webAddress), "a mirror of Terragrunt's releases"},
		field{"providers", optional, one(webAddress), "a network mirror of providers"},
	), "replacements for the public download sites"},
	field{"runners", optional, named(runnerName, &shape{scalar: runnerLabel, items: one(runnerLabel)}), "GitHub's labels, for each runner that a workspace may choose"},
)

var repoShape = object(
	field{"id", optional, one(wholeNumber), "the repository's id"},
	field{"ignore", optional, listOf(pathPattern), "roots that rpp leaves alone"},
)

var teamShape = object(
	field{"description", optional, one(prose), "what the team does"},
	field{"members", optional, listOf(login), "the owners' logins"},
	field{"github", optional, listOf(githubTeam), "GitHub teams whose members are owners"},
	field{"email", optional, one(email), "where to reach the team"},
	field{"defaults", optional, workspaceShape, "values for the team's workspaces"},
)

var workspaceShape = object(append(slices.Clone(environmentShape.fields),
	field{"environments", optional, &shape{items: one(name), keys: name, values: environmentShape}, "the environments in which the entry has a workspace"},
)...)

var paramsShape = named(paramName, one(paramValue))

var envValueShape = one(filled(environmentValue))

var environmentShape = object(
	field{"description", optional, one(prose), "what the workspace holds"},
	field{"repo", required, one(filled(repoName)), "the repository that holds its code"},
	field{"dir", required, one(starred(filled(folder))), "its root module's folder in the repository"},
	field{"team", required, one(filled(name)), "the team that owns it"},
	field{"state", required, stateShape, "the bucket, key, region and kms_key of its state"},
	field{"roles", required, byPhase(required, one(filled(roleARN))), "its plan and apply roles"},
	field{"approvals", optional, one(approvals), "how many approvals must count, or none"},
	field{"escalate", optional, &shape{items: escalationShape}, "changes that need another team's approval too"},
	field{"plan_by", optional, one(oneOf(PlanByTeam, PlanByWriters)), "whose pushes are planned without a command"},
	field{"engine", optional, one(oneOf(Terraform, OpenTofu)), "the program that plans and applies"},
	field{"engine_version", optional, one(engineVersion), "the engine's version"},
	field{"terragrunt", optional, one(trueOrFalse), "whether dir is a Terragrunt unit"},
	field{"terragrunt_version", optional, one(exactVersion), "the version of Terragrunt"},
	field{"env", optional, named(environmentName, envValueShape), "plain values, by environment variable"},
	field{"secret_files", optional, named(environmentName, one(filled(repositoryFile))), "the path at which a unit reads a plan secret as a file"},
	field{"var_files", optional, listOf(filled(relativeFile)), "variable files, relative to dir"},
	field{"vars", optional, named(variableName, &shape{literal: true}), "literal values of variables"},
	field{"secrets", optional, byPhase(optional, named(environmentName, one(filled(secretARN)))), "secrets, by environment variable"},
	field{"profiles", optional, named(profileName, profileShape), "roles for the AWS profiles that the code names"},
	field{"watch", optional, listOf(filled(pathPattern)), "more inputs, relative to the repository"},
	field{"depends_on", optional, listOf(filled(name)), "workspaces to apply first"},
	field{"promote_from", optional, listOf(filled(name)), "earlier stages, whose changes must be applied first"},
	field{"apply", optional, one(oneOf(beforeMergeWord, AfterMerge)), "whether a command or the merge starts the apply"},
	field{"emergency", optional, one(emergencyTeam), "the team whose members may apply alone in an emergency"},
	field{"allow", optional, allowShape, "exceptions to the guard"},
	field{"checks", optional, checksShape, "the central checks"},
	field{"paused", optional, one(pauseReason), "why applies are stopped"},
	field{"runner", optional, one(runnerChoice), "the runner of its plans and applies"},
	field{"registry_tokens", optional, named(registryHost, one(filled(secretARN))), "the secret with the token of each private Terraform registry"},
	field{"params", optional, paramsShape, "values for placeholders of your own"},
)

var stateShape = object(
	field{"bucket", required, one(filled(bucket)), "the S3 bucket of the state"},
	field{"key", required, one(filled(objectKey)), "the state's key in the bucket"},
	field{"region", required, one(filled(region)), "the bucket's region"},
	field{"kms_key", required, one(filled(kmsKey)), "the ARN, id or alias of the state's KMS key, or none"},
	field{"cli_workspace", optional, one(filled(name)), "the workspace that `terraform workspace` selects"},
	field{"workspace_key_prefix", optional, one(filled(objectKey)), "the folder of the CLI workspaces' states"},
	field{"dynamodb_table", optional, one(filled(tableName)), "the table that locks the state"},
	field{"roles", optional, byPhase(required, one(filled(roleARN))), "the backend's own roles, which teams may share"},
)

var escalationShape = object(
	field{"types", optional, listOf(typePattern), "patterns for resource types"},
	field{"actions", optional, listOf(oneOf(Create, Update, Delete, Replace, Import, Move, Forget)), "kinds of change"},
	field{"team", required, one(filled(name)), "the team that must approve too"},
)

var allowShape = object(
	field{"providers", optional, listOf(providerAddress), "providers besides hashicorp's"},
	field{"modules", optional, listOf(filled(moduleSource)), "prefixes of module sources"},
	field{"programs", optional, &shape{scalar: anyProgram, items: one(command)}, "true, or the first words of commands"},
	field{"read_state", optional, listOf(filled(stateAddress)), "workspaces or s3:// addresses whose state the code may read"},
	field{"roles", optional, byPhase(optional, listOf(filled(roleARN))), "roles that the code may assume"},
)

// How Off, BeforeMerge, NoApprovals and ActionsOwnCommit are written.
const (
	offWord         = "off"
	beforeMergeWord = "before_merge"
	noApprovalsWord = "none"
	ownCommitWord   = "own_commit"
)

var checkMode = one(oneOf(Block, Advise, offWord))

var checksShape = object(
	field{"semgrep", optional, checkMode, "the rules in checks/semgrep"},
	field{"policy", optional, checkMode, "the rules in checks/policy"},
	field{"ai", optional, checkMode, "the model's review"},
	field{"dry_run", optional, checkMode, "the dry run"},
	field{"waive", optional, &shape{items: object(
		field{"rule", required, one(ruleID), "the rule whose findings pass"},
		field{"reason", required, one(reason), "why they pass"},
		field{"until", required, one(date), "the waiver's last day"},
	)}, "rules whose findings pass for a while"},
)
