# Secrets in places that anyone who may describe the resource can read. A message never holds the value.
package aws

secret_fix := "Keep it in Secrets Manager or Parameter Store, and read it at run time. For AWS access, use a role."

# A name that ends in SECRET or TOKEN alone too often holds the name of a secret.
secret_name := `(?i:password|passwd|secret_?(?:access_?)?key|client_?secret|api_?key|private_?key|(?:access|api|auth|github|session)_?token)`

credential := `\b(?:AKIA|ASIA)[A-Z2-7]{16}\b|-----BEGIN [A-Z ]*PRIVATE KEY-----`

deny contains finding("plaintext-secret", resource, sprintf("has an AWS key or a private key in %s", [place]), secret_fix) if {
	some [resource, place, text] in readable_texts
	regex.match(credential, text)
}

# A name is only a hint, so this is advice.
advice contains finding("likely-secret", resource, sprintf("seems to have a secret in %s", [place]), secret_fix) if {
	some [resource, place, text] in readable_texts
	some [_, value] in regex.find_all_string_submatch_n(assignment, text, -1)
	is_literal(value)
}

assignment := concat("", [`(?m)^\s*(?:export\s+)?\w*`, secret_name, `=["']?([^\s"']*)`])

readable_texts contains [resource, "its user data", script] if {
	some resource in changed_among({"aws_instance", "aws_launch_configuration", "aws_launch_template", "aws_lightsail_instance", "aws_spot_instance_request"})
	some script in user_data(resource)
}

readable_texts contains [resource, sprintf("the environment variable %s", [variable.name]), concat("=", [variable.name, variable.value])] if {
	some resource in changed_among({"aws_codebuild_project", "aws_ecs_task_definition", "aws_lambda_function"})
	some variable in environment_variables(resource.type, resource.change.after)
}

user_data(resource) := {script |
	some argument in ["user_data", "user_data_base64"]

	# The plan has only a hash of a launch configuration's user_data.
	written := [text | text := block(resource).expressions[argument].constant_value]
	some text in array.concat(written, [object.get(resource.change.after, argument, null)])
	is_string(text)
	script := without_base64(text)
}

without_base64(text) := base64.decode(text) if base64.is_valid(text)

else := text

environment_variables("aws_codebuild_project", values) := [variable |
	variable := values.environment[_].environment_variable[_]
	is_variable(variable)
	not variable.type in {"PARAMETER_STORE", "SECRETS_MANAGER"}
]

environment_variables("aws_ecs_task_definition", values) := [variable | variable := decoded(values.container_definitions)[_].environment[_]; is_variable(variable)]

environment_variables("aws_lambda_function", values) := [{"name": name, "value": value} | value := values.environment[_].variables[name]; is_string(value)]

is_variable(variable) if {
	is_string(variable.name)
	is_string(variable.value)
}

# Not a switch, a number, a path, an ARN, a placeholder, or something that the shell works out.
is_literal(value) if not regex.match("(?i)^(|true|false|yes|no|on|off|none|null|\\d{1,4})$|^([$`/~<{%]|\\\\\\$|\\./|arn:|ssm:|https?://)", value)
