package aws_test

# The tests bring their own settings, so that editing settings.yaml breaks none.
settings := {"required_tags": ["Owner"], "public_ports": [443], "stateful_types": ["aws_db_instance"]}

judged(type, change) := verdict({"resource_changes": [resource_change(type, change)]}, {})

new(type, values) := judged(type, {"actions": ["create"], "after": values})

allowing(statement) := json.marshal({"Statement": [object.union({"Effect": "Allow"}, statement)]})

test_required_tags if {
	new("aws_vpc", {"tags": null, "tags_all": {"Owner": "storage"}}) == []
	new("aws_vpc", {"tags_all": {"owner": "storage"}}) == ["required-tags"]
	new("aws_vpc", {"tags_all": {"Owner": ""}}) == ["required-tags"]
	new("aws_vpc", {"tags_all": null}) == ["required-tags"]
	new("aws_route", {}) == []
	judged("aws_vpc", {"actions": ["no-op"], "after": {"tags_all": {}}}) == []
	judged("aws_vpc", {"actions": ["update"], "after": {"tags_all": {}}}) == ["required-tags"]
	judged("aws_vpc", {"actions": ["create"], "after": {}, "after_unknown": {"tags": true, "tags_all": true}}) == ["warn required-tags"]
}

test_default_tags_in_a_module if {
	resource := {
		"address": `module.a["x.y"].aws_vpc.x`, "module_address": `module.a["x.y"]`, "mode": "managed", "type": "aws_vpc", "name": "x",
		"change": {"actions": ["create"], "after": {}, "after_unknown": {"tags_all": true}},
	}
	plan := {"resource_changes": [resource], "configuration": {
		"provider_config": {"aws": {"expressions": {"default_tags": [{"tags": {"constant_value": {"Owner": "storage"}}}]}}},
		"root_module": {"module_calls": {"a": {"module": {"resources": [{"address": "aws_vpc.x", "provider_config_key": "aws"}]}}}},
	}}
	data.aws.deny == set() with input as plan with data.settings as settings
}

test_stateful_deletion if {
	judged("aws_db_instance", {"actions": ["delete"], "after": null}) == ["stateful-deletion"]
	judged("aws_db_instance", {"actions": ["create", "delete"], "after": {"storage_encrypted": true}}) == ["stateful-deletion"]
	judged("aws_db_instance", {"actions": ["forget"], "after": null}) == []
	judged("aws_route", {"actions": ["delete"], "after": null}) == []
}

test_public_bucket if {
	new("aws_s3_bucket", {"acl": "public-read-write"}) == ["public-bucket"]
	new("aws_s3_object", {"acl": "public-read"}) == ["public-bucket"]
	new("aws_s3_bucket_policy", {"policy": allowing({"Principal": "*", "Condition": {"IpAddress": {"aws:SourceIp": "0.0.0.0/0"}}})}) == ["public-bucket"]
	new("aws_s3_bucket_policy", {"policy": allowing({"Principal": "*", "Condition": {"IpAddress": {"aws:SourceIp": ["192.0.2.0/24"]}}})}) == []
	new("aws_s3_bucket", {"acl": null, "policy": ""}) == []
	new("aws_s3_bucket_policy", {"policy": allowing({"Principal": "*", "Condition": {"Bool": {"aws:SecureTransport": true}}})}) == ["public-bucket"]
	new("aws_s3_bucket_policy", {"policy": allowing({"Principal": "*", "Condition": {"StringEquals": {"aws:SourceVpce": "vpce-1"}}})}) == []
	new("aws_s3_bucket_policy", {"policy": allowing({"Principal": "*", "Effect": "Deny"})}) == []
}

test_wildcard_iam if {
	new("aws_iam_role_policy", {"policy": allowing({"Action": ["IAM:*"], "Resource": ["*"]})}) == ["wildcard-iam"]
	new("aws_iam_policy", {"policy": allowing({"NotAction": "s3:*", "Resource": "*"})}) == ["wildcard-iam"]
	new("aws_iam_policy", {"policy": allowing({"Action": "*", "NotResource": "arn:aws:s3:::logs"})}) == ["wildcard-iam"]
	new("aws_iam_role", {"inline_policy": [{"policy": allowing({"Action": "*", "Resource": "*"})}]}) == ["wildcard-iam"]
	new("aws_iam_policy", {"policy": allowing({"Action": "s3:*", "Resource": "arn:aws:s3:::logs/*"})}) == []
}

test_wildcard_trust if {
	new("aws_iam_role", {"assume_role_policy": allowing({"Principal": {"AWS": ["*"]}})}) == ["wildcard-trust"]
	new("aws_iam_role", {"assume_role_policy": allowing({"Principal": {"AWS": "111111111111"}})}) == []
}

open_rule(type, protocol, from, to) := new("aws_security_group_rule", {
	"type": type, "protocol": protocol, "from_port": from, "to_port": to,
	"cidr_blocks": ["0.0.0.0/0"], "ipv6_cidr_blocks": null,
})

test_open_security_group if {
	open_rule("ingress", "tcp", 443, 444) == ["open-security-group"]
	open_rule("ingress", "-1", 443, 443) == ["open-security-group"]
	open_rule("ingress", "tcp", 443, 443) == []
	open_rule("ingress", "icmp", -1, -1) == []
	open_rule("egress", "-1", 0, 0) == []
}

test_no_encryption if {
	new("aws_db_instance", {"storage_encrypted": null}) == ["no-encryption"]
	new("aws_db_instance", {"snapshot_identifier": "nightly"}) == []
	new("aws_instance", {"root_block_device": [{"encrypted": false}]}) == ["no-encryption"]
	judged("aws_db_instance", {"actions": ["update"], "after": {"storage_encrypted": false}}) == []
}

test_plain_http if {
	new("aws_elb", {"listener": [{"lb_protocol": "http"}]}) == ["plain-http"]
	new("aws_cloudfront_distribution", {"default_cache_behavior": [{"viewer_protocol_policy": "allow-all"}]}) == ["plain-http"]
	new("aws_lb_listener", {"protocol": "HTTPS", "default_action": [{"type": "forward"}]}) == []
}

test_public_eks if {
	new("aws_eks_cluster", {"vpc_config": [{"endpoint_public_access": true, "public_access_cidrs": ["0.0.0.0/0"]}]}) == ["public-eks"]
	new("aws_eks_cluster", {"vpc_config": [{"endpoint_public_access": true, "public_access_cidrs": ["192.0.2.0/24"]}]}) == []
	new("aws_eks_cluster", {"vpc_config": [{"endpoint_public_access": false}]}) == []
}

test_imdsv1 if {
	new("aws_instance", {"metadata_options": [{"http_tokens": "optional"}]}) == ["imdsv1"]
	new("aws_instance", {"metadata_options": [{"http_tokens": "optional", "http_endpoint": "disabled"}]}) == []
	new("aws_instance", {"metadata_options": [{"http_tokens": "required"}]}) == []
}
