package aws

# Left out, http_tokens follows the image and the account, which the plan does not show.
deny contains finding("imdsv1", resource, "allows version 1 of the instance metadata service", `Set http_tokens to "required".`) if {
	some resource in changed
	some options in metadata_options(resource.type, resource.change.after)
	options.http_tokens == "optional"
	object.get(options, "http_endpoint", "") != "disabled"
}

metadata_options(type, values) := values.metadata_options if {
	type in {"aws_instance", "aws_launch_configuration", "aws_launch_template", "aws_spot_instance_request"}
}

metadata_options("aws_ec2_instance_metadata_defaults", values) := [values]
