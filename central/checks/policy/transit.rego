# Encryption in transit. network.rego has the listeners that serve plain HTTP.
package aws

argument_rules contains {
	"rule": "plain-http", "fault": "serves plain HTTP",
	"bad": {false}, "good": "true",
	"arguments": [
		"aws_elasticsearch_domain.domain_endpoint_options.enforce_https",
		"aws_opensearch_domain.domain_endpoint_options.enforce_https",
	],
}

argument_rules contains {
	"rule": "no-transit-encryption", "fault": "accepts clients without TLS",
	"bad": {"PLAINTEXT", "TLS_PLAINTEXT"}, "good": `"TLS"`,
	"arguments": ["aws_msk_cluster.encryption_info.encryption_in_transit.client_broker"],
}

argument_rules contains {
	"rule": "no-transit-encryption", "fault": "turns off TLS",
	"bad": {false}, "good": "true", "only_new": true,
	"arguments": ["aws_memorydb_cluster.tls_enabled", "aws_msk_cluster.encryption_info.encryption_in_transit.in_cluster"],
}

argument_advice contains {"rule": "old-tls", "fault": "accepts TLS older than 1.2", "bad": bad, "good": good, "arguments": arguments} if {
	some [arguments, bad, good] in [
		[["aws_api_gateway_domain_name.security_policy"], {"TLS_1_0"}, `"TLS_1_2" or a later policy`],
		[
			["aws_cloudfront_distribution.viewer_certificate.minimum_protocol_version"],
			{"SSLv3", "TLSv1", "TLSv1_2016", "TLSv1.1_2016"}, `"TLSv1.2_2021" or later`,
		],
		[
			["aws_elasticsearch_domain.domain_endpoint_options.tls_security_policy", "aws_opensearch_domain.domain_endpoint_options.tls_security_policy"],
			{"Policy-Min-TLS-1-0-2019-07"}, `"Policy-Min-TLS-1-2-2019-07" or later`,
		],
		[["aws_alb_listener.ssl_policy", "aws_lb_listener.ssl_policy"], old_listener_policies, `"ELBSecurityPolicy-TLS13-1-2-2021-06" or later`],
	]
}

old_listener_policies := {policy |
	some resource in changed_among({"aws_alb_listener", "aws_lb_listener"})
	policy := resource.change.after.ssl_policy
	is_string(policy)
	regex.match(`^ELBSecurityPolicy-(201[456]-|FS-2018-|(TLS|TLS13|FS)-1-[01]-)`, policy)
}

# CloudFront's own certificate offers no choice.
is_exempt("old-tls", resource) if resource.change.after.viewer_certificate[_].cloudfront_default_certificate == true

internal_plaintext := {"rule": "internal-plaintext", "fault": "sends data inside the VPC without TLS"}

argument_advice contains object.union(internal_plaintext, {
	"bad": "unset", "good": "true", "only_new": true,
	"arguments": [
		"aws_elasticache_replication_group.transit_encryption_enabled",
		"aws_elasticsearch_domain.node_to_node_encryption.enabled",
		"aws_opensearch_domain.node_to_node_encryption.enabled",
	],
})

is_exempt("internal-plaintext", resource) if has_value(resource, ["global_replication_group_id"])

argument_advice contains object.union(internal_plaintext, {
	"bad": {"DISABLED", "", null}, "good": `"ENABLED"`,
	"arguments": ["aws_ecs_task_definition.volume.efs_volume_configuration.transit_encryption"],
})

advice contains finding(internal_plaintext.rule, resource, internal_plaintext.fault, "Set EnableInTransitEncryption to true.") if {
	some resource in changed_of_type.aws_emr_security_configuration
	decoded(resource.change.after.configuration).EncryptionConfiguration.EnableInTransitEncryption == false
}
