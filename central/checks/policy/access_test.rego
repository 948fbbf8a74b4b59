package aws_test

managed(name) := sprintf("arn:aws:iam::aws:policy/%s", [name])

# An update of a resource whose block has these expressions.
updated(type, values, expressions) := verdict(
	{
		"resource_changes": [resource_change(type, {"actions": ["update"], "after": values})],
		"configuration": {"root_module": {"resources": [{"address": sprintf("%s.x", [type]), "expressions": expressions}]}},
	},
	{},
)

test_admin_policy if {
	new("aws_iam_role_policy_attachment", {"policy_arn": managed("AdministratorAccess")}) == ["admin-policy"]
	new("aws_iam_user_policy_attachment", {"policy_arn": "arn:aws-us-gov:iam::aws:policy/IAMFullAccess"}) == ["admin-policy"]
	new("aws_iam_role_policy_attachment", {"policy_arn": managed("ReadOnlyAccess")}) == []
	new("aws_iam_role_policy_attachment", {"policy_arn": "arn:aws:iam::111111111111:policy/AdministratorAccess"}) == []
	role := {"managed_policy_arns": [managed("AdministratorAccess")]}
	updated("aws_iam_role", role, {"managed_policy_arns": {}}) == ["admin-policy"]
	updated("aws_iam_role", role, {}) == []
}

test_broad_iam if {
	advises("broad-iam", "aws_iam_role_policy_attachment", {"policy_arn": managed("PowerUserAccess")}, {"policy_arn": managed("ViewOnlyAccess")})
	advises(
		"broad-iam", "aws_iam_policy",
		{"policy": allowing({"Action": "kms:*", "Resource": "*"})},
		{"policy": allowing({"Action": "kms:*", "Resource": "*", "Condition": {"StringEquals": {"aws:ResourceTag/Owner": "storage"}}})},
	)
}

test_public_policy if {
	open := {"policy": allowing({"Principal": {"AWS": "*"}})}
	narrowed := {"policy": allowing({"Principal": "*", "Condition": {"ArnEquals": {"aws:SourceArn": "arn:aws:s3:::logs"}}})}
	every type in ["aws_sqs_queue", "aws_sqs_queue_policy", "aws_sns_topic_policy", "aws_kms_key", "aws_ecr_repository_policy"] {
		denies("public-policy", type, open, narrowed)
	}
	updated("aws_sqs_queue", open, {"policy": {}}) == ["public-policy"]
	updated("aws_sqs_queue", open, {}) == []
	denies(
		"public-policy", "aws_kms_key",
		{"policy": allowing({"Principal": "*", "Condition": {"StringEquals": {"kms:ViaService": "rds.us-east-1.amazonaws.com"}}})},
		{"policy": allowing({"Principal": "*", "Condition": {"StringEquals": {"kms:ViaService": "rds.us-east-1.amazonaws.com", "kms:CallerAccount": "111111111111"}}})},
	)
	domain := {"access_policies": open.policy, "encrypt_at_rest": [{"enabled": true}]}
	denies("public-policy", "aws_opensearch_domain", domain, object.union(domain, {"vpc_options": [{}]}))
	denies("public-policy", "aws_lambda_permission", {"principal": "*"}, {"principal": "*", "principal_org_id": "o-acme"})
}

test_any_source if {
	advises("any-source", "aws_lambda_permission", {"principal": "s3.amazonaws.com"}, {"principal": "s3.amazonaws.com", "source_account": "111111111111"})
}

federated(statement) := new("aws_iam_role", {"assume_role_policy": allowing(object.union(
	{"Principal": {"Federated": "provider"}, "Action": "sts:AssumeRoleWithWebIdentity"},
	statement,
))})

github(operator, claim, value) := federated({"Condition": {operator: {sprintf("token.actions.githubusercontent.com:%s", [claim]): value}}})

test_open_federation if {
	federated({}) == ["open-federation"]
	github("StringEquals", "aud", "sts.amazonaws.com") == ["open-federation"]
	github("StringEquals", "iss", "https://token.actions.githubusercontent.com") == ["open-federation"]
	github("StringLike", "sub", ["repo:acme/infra:*", "repo:*"]) == ["open-federation"]
	github("StringNotLike", "sub", "repo:acme/infra:*") == ["open-federation"]
	github("StringLike", "sub", "repo:acme/*") == []
	federated({"Condition": {"StringEquals": {"SAML:aud": "https://signin.aws.amazon.com/saml"}}}) == []
	federated({"Action": "sts:TagSession"}) == []
}
