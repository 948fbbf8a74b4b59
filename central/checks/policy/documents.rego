# Reads IAM policy documents for the other rules.
package aws

document_arguments := object.union(optional_documents, {
	"aws_backup_vault_policy": "policy",
	"aws_cloudwatch_event_bus_policy": "policy",
	"aws_cloudwatch_log_resource_policy": "policy_document",
	"aws_codeartifact_repository_permissions_policy": "policy_document",
	"aws_dynamodb_resource_policy": "policy",
	"aws_ecr_registry_policy": "policy",
	"aws_ecr_repository_policy": "policy",
	"aws_glue_resource_policy": "policy",
	"aws_iam_group_policy": "policy",
	"aws_iam_policy": "policy",
	"aws_iam_role": "assume_role_policy",
	"aws_iam_role_policy": "policy",
	"aws_iam_user_policy": "policy",
	"aws_kinesis_resource_policy": "policy",
	"aws_kms_key_policy": "policy",
	"aws_s3_bucket": "policy",
	"aws_s3_bucket_policy": "policy",
	"aws_s3control_access_point_policy": "policy",
	"aws_secretsmanager_secret_policy": "policy",
	"aws_sns_topic_policy": "policy",
	"aws_sqs_queue_policy": "policy",
	"aws_ssoadmin_permission_set_inline_policy": "inline_policy",
})

# Left out, these are unknown until the apply too.
optional_documents := {
	"aws_elasticsearch_domain": "access_policies",
	"aws_kms_external_key": "policy",
	"aws_kms_key": "policy",
	"aws_kms_replica_key": "policy",
	"aws_opensearch_domain": "access_policies",
	"aws_s3_access_point": "policy",
	"aws_secretsmanager_secret": "policy",
	"aws_sns_topic": "policy",
	"aws_sqs_queue": "policy",
}

warn contains finding("unknown-policy", resource, "has a policy that is unknown until the apply, so it was not checked", fix) if {
	some resource in changed
	argument := document_arguments[resource.type]
	resource.change.after_unknown[argument] == true
	is_stated(resource, argument)
	not may_be_left_out(resource, argument)
	deferred_statements(resource, argument) == []
	fix := "Write it as an aws_iam_policy_document, whose statements a plan shows."
}

warn contains finding("unknown-policy", resource, "merges in a policy that is unknown until the apply, so that part was not checked", fix) if {
	some resource in changed
	some document in deferred(resource, document_arguments[resource.type])
	some argument in merged_arguments
	true in as_list(document.after_unknown[argument])
	fix := "Write its statements in the document that the resource names."
}

# A module passes on a variable that is usually null.
may_be_left_out(resource, argument) if {
	optional_documents[resource.type]
	every reference in object.get(block(resource).expressions[argument], "references", []) {
		regex.match(`^(var|each)\.`, reference)
	}
}

merged_arguments := ["source_policy_documents", "override_policy_documents"]

# The Allow statements of a resource's document.
grants(resource) := [statement |
	argument := document_arguments[resource.type]
	known := statements(object.get(resource.change.after, argument, null))
	some statement in array.concat(known, deferred_statements(resource, argument))
	statement.Effect == "Allow"
]

statements(text) := [statement |
	is_string(text)
	json.is_valid(text)
	some statement in as_list(json.unmarshal(text).Statement)
]

# A document that names a new resource is read during the apply. The plan still shows its statements.
deferred_statements(resource, argument) := [statement |
	some document in deferred(resource, argument)
	own := [as_statement(written) | some written in document.after.statement]
	merged := [known | some name in merged_arguments; some text in document.after[name]; some known in statements(text)]
	some statement in array.concat(own, merged)
]

deferred(resource, argument) := {document |
	resource.change.after_unknown[argument] == true
	some reference in block(resource).expressions[argument].references
	some document in deferred_documents[[module_of(resource), reference]]
}

deferred_documents[[module_of(source), concat(".", ["data", source.type, source.name])]] contains source.change if {
	some source in input.resource_changes
	source.type == "aws_iam_policy_document"
}

as_statement(statement) := {
	"Effect": effect(statement),
	"Action": [action | some action in statement.actions],
	"NotAction": [action | some action in statement.not_actions],
	"Resource": [name | some name in statement.resources],
	"NotResource": [name | some name in statement.not_resources],
	"Principal": {type: [name | some principal in statement.principals; principal.type == type; some name in principal.identifiers] |
		type := statement.principals[_].type
	},
	"Condition": conditions(statement),
}

# A key that is unknown until the apply is null.
conditions(statement) := {sprintf("%v %d", [object.get(condition, "test", ""), i]): {object.get(condition, "variable", null): object.get(condition, "values", [])} |
	some i, condition in object.get(statement, "condition", [{}])
}

effect(statement) := "Deny" if statement.effect == "Deny"

else := "Allow"

admits_anyone(statement) if {
	names_anyone(statement)
	not is_narrowed(statement)
}

names_anyone(statement) if statement.Principal == "*"

names_anyone(statement) if {
	some names in statement.Principal
	"*" in as_list(names)
}

names_anyone(statement) if statement.NotPrincipal

# Anyone can meet a condition on the connection, or on the service that uses a key.
is_narrowed(statement) if {
	some test in statement.Condition
	some key, values in test
	is_string(key)
	not lower(key) in {"aws:securetransport", "s3:tlsversion", "aws:referer", "aws:useragent", "kms:viaservice"}
	not is_any_address(key, values)
}

is_any_address(key, values) if {
	lower(key) == "aws:sourceip"
	some range in as_list(values)
	range in everywhere
}
