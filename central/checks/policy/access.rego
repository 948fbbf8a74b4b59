# Who is let in by managed policies, by resources' own policies and by federation.
package aws

managed_policy_arguments := {
	"aws_iam_group_policy_attachment": "policy_arn",
	"aws_iam_group_policy_attachments_exclusive": "policy_arns",
	"aws_iam_policy_attachment": "policy_arn",
	"aws_iam_role": "managed_policy_arns",
	"aws_iam_role_policy_attachment": "policy_arn",
	"aws_iam_role_policy_attachments_exclusive": "policy_arns",
	"aws_iam_user_policy_attachment": "policy_arn",
	"aws_iam_user_policy_attachments_exclusive": "policy_arns",
	"aws_ssoadmin_managed_policy_attachment": "managed_policy_arn",
	"aws_ssoadmin_managed_policy_attachments_exclusive": "managed_policy_arns",
}

attached_aws_policies contains [resource, name] if {
	some type, argument in managed_policy_arguments
	some resource in changed_of_type[type]
	not only_mirrors(resource, argument)
	some arn in as_list(resource.change.after[argument])
	is_string(arn)
	some [_, name] in regex.find_all_string_submatch_n(`^arn:[\w-]+:iam::aws:policy/(.+)$`, arn, 1)
}

# A role, queue, topic or key that exists shows what other resources have attached to it, even while they mend that.
only_mirrors(resource, argument) if {
	not "create" in resource.change.actions
	block(resource)
	not is_stated(resource, argument)
}

narrower_policy := "Attach a policy that lists the actions and the resources that are needed."

deny contains finding("admin-policy", resource, sprintf("attaches %s, which makes an administrator", [name]), narrower_policy) if {
	some [resource, name] in attached_aws_policies
	name in {"AdministratorAccess", "AdministratorAccess-Amplify", "IAMFullAccess"}
}

advice contains finding("broad-iam", resource, sprintf("attaches %s, which reaches the whole account's data", [name]), narrower_policy) if {
	some [resource, name] in attached_aws_policies
	name in {"AmazonDynamoDBFullAccess", "AmazonS3FullAccess", "AmazonSSMFullAccess", "PowerUserAccess", "SecretsManagerReadWrite"}
}

open_policy_fix := "Name the principals, or add a condition such as aws:SourceArn or aws:PrincipalOrgID."

# IAM and buckets have rules of their own.
deny contains finding("public-policy", resource, "has a policy that admits anyone", open_policy_fix) if {
	some type, argument in document_arguments
	not regex.match(`^aws_(iam_|ssoadmin_|s3_bucket)`, type)
	some resource in changed_of_type[type]
	not only_mirrors(resource, argument)
	some statement in grants(resource)
	admits_anyone(statement)
	not is_guarded_domain(resource.change.after)
}

# An open policy is how a search domain leaves access to its security groups or to its own users.
is_guarded_domain(values) if values.vpc_options[0]

is_guarded_domain(values) if values.advanced_security_options[_].enabled == true

deny contains finding("public-policy", resource, "admits anyone", "Name the principal, or limit it to a source or an organisation.") if {
	some resource in changed_among({"aws_cloudwatch_event_permission", "aws_lambda_layer_version_permission", "aws_lambda_permission"})
	resource.change.after.principal == "*"
	not names_a_source(resource)
}

advice contains finding("any-source", resource, "lets the service invoke the function on behalf of any AWS account", "Set source_arn or source_account.") if {
	some resource in changed_of_type.aws_lambda_permission
	is_string(resource.change.after.principal)
	regex.match(`^(apigateway|cognito-idp|config|elasticloadbalancing|events|iot|logs|s3|ses|sns)\.([\w-]+\.)?amazonaws\.com`, resource.change.after.principal)
	not names_a_source(resource)
}

names_a_source(resource) if {
	some argument in ["condition", "organization_id", "principal_org_id", "source_account", "source_arn"]
	has_value(resource, [argument])
}

deny contains finding("open-federation", resource, "can be assumed by anyone who has a token from its identity provider", fix) if {
	some resource in changed_of_type.aws_iam_role
	some statement in grants(resource)
	statement.Principal.Federated
	not only_labels_sessions(statement)
	not limits_identity(statement)
	fix := "Add a condition on the token's sub claim that names the repository or the service account. For SAML, test SAML:aud."
}

only_labels_sessions(statement) if {
	{lower(action) | some action in as_list(statement.Action); is_string(action)} - {"sts:tagsession", "sts:setsourceidentity"} == set()
	is_string(as_list(statement.Action)[0])
}

limits_identity(statement) if {
	some operator, test in statement.Condition
	not regex.match(`Not|^Null`, sprintf("%v", [operator]))
	some claim, values in test
	not is_shared_claim(claim)
	not matches_everyone(values)
}

# Each customer of these issuers, and each pod of a cluster, has the same issuer and can ask for any audience.
is_shared_claim(claim) if {
	is_string(claim)
	regex.match(`(?i)^(token\.actions\.githubusercontent\.com|gitlab\.com|app\.terraform\.io|agent\.buildkite\.com|oidc\.eks\..*):(aud|iss)$`, claim)
}

matches_everyone(values) if {
	some value in as_list(values)
	is_string(value)
	regex.match(`^((repo|project_path|organization|system:serviceaccount):)?\*[*/:]*($|ref:|environment:)`, value)
}
