package aws

deny contains finding("wildcard-iam", resource, "allows an administrator's actions on every resource", "List the actions and the resources that are needed.") if {
	some resource in changed
	some statement in identity_grants(resource)
	covers_every_resource(statement)
	is_administrative(statement)
}

deny contains finding("wildcard-trust", resource, "can be assumed from any AWS account", "Name the principals, or add a condition such as aws:PrincipalOrgID.") if {
	some resource in changed
	resource.type == "aws_iam_role"
	some statement in grants(resource)
	admits_anyone(statement)
}

identity_grants(resource) := [statement |
	some inline in resource.change.after.inline_policy
	some statement in statements(inline.policy)
	statement.Effect == "Allow"
] if {
	resource.type == "aws_iam_role"
} else := grants(resource) if {
	regex.match(`^aws_(iam|ssoadmin)_`, resource.type)
}

covers_every_resource(statement) if "*" in as_list(statement.Resource)

covers_every_resource(statement) if as_list(statement.NotResource) != []

# Whoever has every action of IAM can grant themselves the rest.
is_administrative(statement) if {
	some action in as_list(statement.Action)
	is_string(action)
	lower(action) in {"*", "*:*", "iam:*"}
}

is_administrative(statement) if {
	spared := [lower(action) | some action in as_list(statement.NotAction); is_string(action)]
	spared != []
	not "iam:*" in spared
}

advice contains finding("broad-iam", resource, sprintf("allows %s on every resource", [action]), "List the actions and the resources that are needed.") if {
	some type, _ in document_arguments
	regex.match(`^aws_(iam|ssoadmin)_`, type)
	some resource in changed_of_type[type]
	some statement in identity_grants(resource)
	covers_every_resource(statement)
	count(object.get(statement, "Condition", {})) == 0
	some action in as_list(statement.Action)
	is_string(action)
	lower(action) in {"dynamodb:*", "ec2:*", "kms:*", "lambda:*", "organizations:*", "rds:*", "s3:*", "secretsmanager:*", "ssm:*", "sts:*"}
}
