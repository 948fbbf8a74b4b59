package iamtf

import (
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/records"
)

const (
	providerType = "aws_iam_openid_connect_provider"
	planDays     = 90
	// replacedDays is how long an earlier registry or lock stays.
	replacedDays = 90
)

// pipeline adds what only the pipeline's account has.
func pipeline(root *hclwrite.Body, in *iam.Installation, options Options) {
	days := block(root, "variable", "plan_retention_days")
	set(days, "description", "How long a saved plan, which holds secrets in the clear, and a drift result are kept.")
	days.SetAttributeRaw("type", reference("number"))
	days.SetAttributeValue("default", cty.NumberIntVal(planDays))

	if !options.ExistingProvider {
		provider := block(root, "resource", providerType, "github")
		set(provider, "url", in.IssuerURL())
		provider.SetAttributeValue("client_id_list", list(iam.Audience))
	}

	key := block(root, "resource", "aws_kms_key", "records")
	set(key, "description", "Encrypts rpp's records")
	key.SetAttributeValue("enable_key_rotation", cty.True)
	nested(key, "lifecycle").SetAttributeValue("prevent_destroy", cty.True)
	alias := block(root, "resource", "aws_kms_alias", "records")
	set(alias, "name", records.KeyAlias)
	alias.SetAttributeRaw("target_key_id", reference("aws_kms_key", "records", "key_id"))

	recordsBucket(root, in.Records)

	auditor := block(root, "resource", "aws_iam_policy", "auditor")
	set(auditor, "name", iam.AuditorPolicy)
	// Another description would have Terraform replace the policy, which fails while it is attached.
	set(auditor, "description", "Reads rpp's audit events")
	auditor.SetAttributeRaw("policy", encoded(in.Auditor))
}

func recordsBucket(root *hclwrite.Body, of iam.Bucket) {
	bucket := block(root, "resource", "aws_s3_bucket", "records")
	set(bucket, "bucket", of.Name)
	nested(bucket, "lifecycle").SetAttributeValue("prevent_destroy", cty.True)
	setting := func(name string) *hclwrite.Body {
		body := block(root, "resource", "aws_s3_bucket_"+name, "records")
		body.SetAttributeRaw("bucket", reference("aws_s3_bucket", "records", "id"))
		return body
	}

	private := setting("public_access_block")
	for _, name := range []string{"block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"} {
		private.SetAttributeValue(name, cty.True)
	}
	set(nested(setting("versioning"), "versioning_configuration"), "status", "Enabled")
	encryption := nested(setting("server_side_encryption_configuration"), "rule", "apply_server_side_encryption_by_default")
	set(encryption, "sse_algorithm", "aws:kms")
	encryption.SetAttributeRaw("kms_master_key_id", reference("aws_kms_key", "records", "arn"))
	setting("policy").SetAttributeRaw("policy", encoded(of.Policy))

	lifecycle := setting("lifecycle_configuration")
	rule := func(id, prefix string, replacedDays int64) *hclwrite.Body {
		body := nested(lifecycle, "rule")
		set(body, "id", id)
		set(body, "status", "Enabled")
		set(nested(body, "filter"), "prefix", prefix)
		nested(body, "noncurrent_version_expiration").SetAttributeValue("noncurrent_days", cty.NumberIntVal(replacedDays))
		return body
	}
	nested(rule("old-plans", string(records.Plans)+"/", 1), "expiration").SetAttributeRaw("days", reference("var", "plan_retention_days"))
	nested(rule("old-drift", string(records.Drift)+"/", 1), "expiration").SetAttributeRaw("days", reference("var", "plan_retention_days"))
	rule("replaced-locks", string(records.Locks)+"/", replacedDays)
	rule("replaced-registries", records.RegistryKey, replacedDays)
}
