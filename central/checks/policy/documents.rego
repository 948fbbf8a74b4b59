# Reads IAM policy documents for the rules on buckets and IAM.
package aws

document_arguments := {
	"aws_iam_group_policy": "policy",
	"aws_iam_policy": "policy",
	"aws_iam_role": "assume_role_policy",
	"aws_iam_role_policy": "policy",
	"aws_iam_user_policy": "policy",
	"aws_s3_bucket": "policy",
	"aws_s3_bucket_policy": "policy",
	"aws_ssoadmin_permission_set_inline_policy": "inline_policy",
}

warn contains finding("unknown-policy", resource, "has a policy that is unknown until the apply, so it was not checked", fix) if {
	some resource in changed
	argument := document_arguments[resource.type]
	resource.change.after_unknown[argument] == true
	is_stated(resource, argument)
	deferred_statements(resource, argument) == []
	fix := "Write it as an aws_iam_policy_document, whose statements a plan shows."
}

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
deferred_statements(resource, argument) := [as_statement(statement) |
	resource.change.after_unknown[argument] == true
	some reference in block(resource).expressions[argument].references
	some document in deferred_documents[[module_of(resource), reference]]
	some statement in document.statement
]

deferred_documents[[module_of(source), concat(".", ["data", source.type, source.name])]] contains source.change.after if {
	some source in input.resource_changes
	source.type == "aws_iam_policy_document"
}

as_statement(statement) := {
	"Effect": effect(statement),
	"Action": [action | some action in statement.actions],
	"NotAction": [action | some action in statement.not_actions],
	"Resource": [name | some name in statement.resources],
	"Principal": {"AWS": [name | some principal in statement.principals; some name in principal.identifiers]},
	"Condition": {"any": {condition.variable: true | some condition in statement.condition}},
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

# Anyone can meet a condition on the connection.
is_narrowed(statement) if {
	some test in statement.Condition
	some key, _ in test
	is_string(key)
	not lower(key) in {"aws:securetransport", "s3:tlsversion", "aws:referer", "aws:useragent"}
}
