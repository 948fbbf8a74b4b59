package backend

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/registry"
)

// s3Block is an s3 backend, beside what the registry says of it.
type s3Block struct {
	reg       *registry.Registry
	workspace *registry.Workspace
	arguments []argument
}

// textRules check the arguments whose value is a string or a bool. Only these values are ever printed.
var textRules = map[string]func(s3Block, argument, string) diag.List{
	"bucket":               s3Block.bucket,
	"key":                  s3Block.key,
	"region":               s3Block.region,
	"kms_key_id":           s3Block.kmsKey,
	"workspace_key_prefix": s3Block.keyPrefix,
	"dynamodb_table":       s3Block.lockTable,
	"use_lockfile":         s3Block.lockFile,
	"encrypt":              s3Block.encrypt,
	"acl":                  s3Block.acl,
	"profile":              s3Block.profile,
	"role_arn":             s3Block.role,
}

// harmless arguments change neither the state's place nor its readers.
var harmless = []string{
	"allowed_account_ids", "forbidden_account_ids", "max_retries", "retry_mode",
	"skip_credentials_validation", "skip_metadata_api_check", "skip_region_validation",
	"skip_requesting_account_id", "skip_s3_checksum",
	// The older spelling of assume_role's options.
	"session_name", "external_id", "assume_role_duration_seconds", "assume_role_policy", "assume_role_policy_arns",
	"assume_role_tags", "assume_role_transitive_tag_keys",
}

var harmlessInOpenTofu = []string{"state_tags", "lock_tags"}

var forbidden = []struct {
	names       []string
	reason, fix string
}{
	{
		[]string{
			"endpoints", "endpoint", "dynamodb_endpoint", "iam_endpoint", "sts_endpoint", "sts_region",
			"use_path_style", "force_path_style", "use_fips_endpoint", "use_dualstack_endpoint",
		},
		"changes the address that the state or the credentials are sent to",
		"Remove it. For a run by hand, pass it with -backend-config.",
	},
	{
		[]string{"http_proxy", "https_proxy", "no_proxy", "custom_ca_bundle", "insecure"},
		"changes who can see the state on its way to S3",
		"Remove it. For a run by hand, pass it with -backend-config.",
	},
	{
		[]string{"access_key", "secret_key", "token"},
		"puts a credential in the code",
		"Remove it, and revoke the credential: git's history keeps it.",
	},
	{
		[]string{"assume_role_with_web_identity", "ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"},
		"takes credentials from a source that rpp cannot check",
		"Remove it. For a run by hand, set it in your own AWS configuration.",
	},
	{
		[]string{"shared_config_files", "shared_credentials_files", "shared_credentials_file"},
		"names an AWS configuration file, which can run a program",
		"Remove it. For a run by hand, set AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE.",
	},
	{
		[]string{"sse_customer_key"},
		"encrypts the state with a key that the registry does not name",
		"Encrypt the state with the registry's state.kms_key instead, and remove the argument.",
	},
}

func (b s3Block) check(arg argument) diag.List {
	for _, group := range forbidden {
		if !slices.Contains(group.names, arg.name) {
			continue
		}
		if arg.isBlank() || arg.value.RawEquals(cty.False) {
			return nil
		}
		return arg.refuse(group.fix, "%s %s", arg.name, group.reason)
	}
	rule, hasRule := textRules[arg.name]
	switch {
	case !hasRule && arg.name != "assume_role" && !b.isHarmless(arg.name):
		return unknown(arg)
	case !arg.value.IsWhollyKnown():
		return b.notConstant(arg)
	// An empty prefix still counts: it moves a CLI workspace's state to the top of the bucket.
	case b.isHarmless(arg.name), arg.value.IsNull(), arg.isBlank() && arg.name != "workspace_key_prefix":
		return nil
	case !hasRule:
		return b.assumeRole(arg)
	}
	text, ok := arg.text()
	if !ok {
		return arg.refuse("Give it one value, or leave it out.", "%s is a list or an object", arg.name)
	}
	return rule(b, arg, text)
}

func (b s3Block) isHarmless(name string) bool {
	return slices.Contains(harmless, name) || b.workspace.Engine == registry.OpenTofu && slices.Contains(harmlessInOpenTofu, name)
}

func unknown(arg argument) diag.List {
	return arg.refuse("Correct its spelling, or remove it.", "rpp does not know the backend argument %.80q, so cannot tell what it does", arg.name)
}

func (b s3Block) notConstant(arg argument) diag.List {
	const fix = "Write the value itself, or leave the argument out: rpp supplies the registry's values."
	if b.workspace.Engine == registry.OpenTofu {
		return arg.refuse(fix, "the value of %s cannot be known: rpp follows locals, variables and common functions, but no loop or secret", arg.name)
	}
	return arg.refuse(fix, "%s is not a plain constant, and Terraform allows no variable, local or function in a backend block", arg.name)
}

func (b s3Block) encrypt(arg argument, _ string) diag.List {
	if arg.is(cty.True) {
		return nil
	}
	return arg.refuse("Set it to true, or leave it out.", "encrypt is not true, and without it Terraform uses no KMS key")
}

func (b s3Block) lockFile(arg argument, _ string) diag.List {
	if arg.is(cty.True) || arg.is(cty.False) && b.workspace.State.DynamoDBTable != "" {
		return nil
	}
	return arg.refuse("Set it to true, or leave it out.", "use_lockfile is not true, so a run by hand would ignore the pipeline's lock")
}

func (b s3Block) acl(arg argument, acl string) diag.List {
	if slices.Contains([]string{"private", "bucket-owner-read", "bucket-owner-full-control"}, acl) {
		return nil
	}
	return arg.refuse(`Use "private" or "bucket-owner-full-control", or leave it out.`, "acl %.80q could let others read the state", acl)
}
