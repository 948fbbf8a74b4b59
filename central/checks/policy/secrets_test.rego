package aws_test

# In two parts, so that no scanner takes this file for a leak.
made_up_key := concat("", ["AKIA", "QQQQQQQQQQQQQQQQ"])

lambda_with(name, value) := {"environment": [{"variables": {name: value}}]}

test_plaintext_secret if {
	denies("plaintext-secret", "aws_instance", {"user_data": sprintf("login %s", [made_up_key])}, {"user_data": "login"})
	denies("plaintext-secret", "aws_launch_template", {"user_data": base64.encode(made_up_key)}, {"user_data": null})
	denies("plaintext-secret", "aws_lambda_function", lambda_with("ID", made_up_key), lambda_with("ID", null))
}

test_no_message_holds_the_secret if {
	plan := {"resource_changes": [resource_change("aws_lambda_function", {"actions": ["create"], "after": lambda_with("API_KEY", made_up_key)})]}
	found := data.aws.deny with input as plan with data.settings as {"advice": {"likely-secret": "deny"}}
	count(found) == 2
	not contains(json.marshal(found), made_up_key)
}

test_likely_secret if {
	advises("likely-secret", "aws_instance", {"user_data": "export DB_PASSWORD='hunter2'"}, {"user_data": `export DB_PASSWORD="$(fetch)"`})
	advises("likely-secret", "aws_lambda_function", lambda_with("API_KEY", "hunter2"), lambda_with("API_KEY", "/prod/key"))
	advises("likely-secret", "aws_ecs_task_definition", container_with("DB_PASSWORD"), container_with("DB_PASSWORD_NAME"))
	advises("likely-secret", "aws_codebuild_project", build_with("PLAINTEXT"), build_with("SECRETS_MANAGER"))
}

container_with(name) := {"container_definitions": json.marshal([{"environment": [{"name": name, "value": "hunter2"}, {"name": "PORT", "value": 80}]}])}

build_with(type) := {"environment": [{"environment_variable": [{"name": "GITHUB_TOKEN", "value": "hunter2", "type": type}]}]}
