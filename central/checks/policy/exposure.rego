# What the internet, or every AWS account, can reach.
package aws

argument_rules contains {
	"rule": "public-database", "fault": "can be reached from the internet",
	"bad": {true}, "good": "false",
	"arguments": [
		"aws_db_instance.publicly_accessible",
		"aws_dms_replication_instance.publicly_accessible",
		"aws_lightsail_database.publicly_accessible",
		"aws_mq_broker.publicly_accessible",
		"aws_neptune_cluster_instance.publicly_accessible",
		"aws_rds_cluster_instance.publicly_accessible",
		"aws_rds_shard_group.publicly_accessible",
		"aws_redshift_cluster.publicly_accessible",
		"aws_redshiftserverless_workgroup.publicly_accessible",
		"aws_timestreaminfluxdb_db_cluster.publicly_accessible",
		"aws_timestreaminfluxdb_db_instance.publicly_accessible",
	],
}

argument_rules contains {
	"rule": "public-database", "fault": "can be reached from the internet",
	"bad": {"SERVICE_PROVIDED_EIPS"}, "good": `"DISABLED"`,
	"arguments": ["aws_msk_cluster.broker_node_group_info.connectivity_info.public_access.type"],
}

deny contains finding("public-snapshot", resource, "lets every AWS account copy its data", `Name the accounts in place of "all".`) if {
	some type, argument in {"aws_ami_launch_permission": "group", "aws_db_cluster_snapshot": "shared_accounts", "aws_db_snapshot": "shared_accounts"}
	some resource in changed_of_type[type]
	"all" in as_list(resource.change.after[argument])
}

argument_advice contains {
	"rule": "public-ip", "fault": "gives public addresses to instances",
	"bad": {true, "true"}, "good": "false",
	"arguments": [
		"aws_instance.associate_public_ip_address",
		"aws_launch_configuration.associate_public_ip_address",
		"aws_launch_template.network_interfaces.associate_public_ip_address",
		"aws_spot_instance_request.associate_public_ip_address",
		"aws_subnet.map_public_ip_on_launch",
	],
}

argument_advice contains {
	"rule": "public-load-balancer", "fault": "faces the internet",
	"bad": "unset", "good": "true",
	"arguments": ["aws_alb.internal", "aws_elb.internal", "aws_lb.internal"],
}

is_exempt("public-load-balancer", resource) if resource.change.after.load_balancer_type == "gateway"

advice contains finding("default-vpc", resource, "keeps a default network, whose subnets are all public", "Use an aws_vpc with private subnets.") if {
	some resource in changed_among({"aws_default_subnet", "aws_default_vpc"})
	not resource.change.after.force_destroy == true
}

argument_advice contains {
	"rule": "default-vpc", "fault": "goes into the default network, whose subnets are all public",
	"bad": "unset", "good": "a group of private subnets", "only_new": true,
	"arguments": ["aws_redshift_cluster.cluster_subnet_group_name"],
}

# An ACL that denies something first, and then allows the rest, is a deny list.
advice contains finding("open-network-acl", resource, "admits every protocol from the whole internet", "Admit only the ports that are needed.") if {
	some resource in changed_among({"aws_network_acl", "aws_network_acl_rule"})
	entries := inbound_entries(resource.type, resource.change.after)
	some entry in entries
	acl_action(entry) == "allow"
	entry.protocol in {"-1", "all"}
	names_everywhere(entry)
	not "deny" in {acl_action(other) | some other in entries}
}

inbound_entries("aws_network_acl", values) := values.ingress

inbound_entries("aws_network_acl_rule", values) := [values] if not values.egress == true

acl_action(entry) := lower(object.get(entry, "rule_action", object.get(entry, "action", "")))

advice contains finding("open-egress", resource, "allows traffic out to the whole internet", "Name the ranges, prefix lists or security groups that are needed.") if {
	some resource in changed_among({"aws_default_security_group", "aws_security_group", "aws_security_group_rule", "aws_vpc_security_group_egress_rule"})
	some rule in outbound_rules(resource.type, resource.change.after)
	names_everywhere(rule)
}

outbound_rules(type, values) := values.egress if type in {"aws_default_security_group", "aws_security_group"}

outbound_rules("aws_security_group_rule", values) := [values] if values.type == "egress"

outbound_rules("aws_vpc_security_group_egress_rule", values) := [values]

names_everywhere(rule) if {
	some argument, value in rule
	contains(argument, "cidr")
	some range in as_list(value)
	range in everywhere
}
