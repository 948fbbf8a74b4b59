package aws

deny contains finding("open-security-group", resource, sprintf("opens %s to the whole internet", [ports(rule)]), "Admit a narrower range, or another security group.") if {
	some resource in changed
	some rule in ingress(resource.type, resource.change.after)
	some range in ranges(rule)
	range in everywhere
	not is_harmless(rule)
}

ingress(type, values) := values.ingress if type in {"aws_security_group", "aws_default_security_group"}

ingress("aws_security_group_rule", values) := [values] if values.type == "ingress"

ingress("aws_vpc_security_group_ingress_rule", values) := [values]

ranges(rule) := {range |
	some argument in ["cidr_blocks", "ipv6_cidr_blocks", "cidr_ipv4", "cidr_ipv6"]
	some range in as_list(rule[argument])
}

protocol(rule) := lower(sprintf("%v", [object.get(rule, "ip_protocol", object.get(rule, "protocol", ""))]))

ports(rule) := "every port" if protocol(rule) in {"-1", "all"}

else := sprintf("port %v", [rule.from_port]) if rule.from_port == rule.to_port

else := sprintf("ports %v to %v", [rule.from_port, rule.to_port]) if is_number(rule.to_port)

else := "ports that are unknown until the apply"

is_harmless(rule) if protocol(rule) in {"icmp", "icmpv6", "1", "58"}

is_harmless(rule) if ports(rule) in {sprintf("port %v", [port]) | some port in data.settings.public_ports}

deny contains finding("plain-http", resource, "serves plain HTTP", "Use HTTPS, or redirect to it.") if {
	some resource in changed
	resource.type in {"aws_lb_listener", "aws_alb_listener", "aws_elb", "aws_cloudfront_distribution"}
	serves_http(resource.type, object.union(resource.change.after, implied_protocol(resource)))
}

# A listener with a port, and with no protocol or certificate, gets HTTP.
implied_protocol(resource) := {"protocol": "HTTP"} if {
	resource.change.after_unknown.protocol == true
	is_number(resource.change.after.port)
	not is_stated(resource, "protocol")
	not is_stated(resource, "certificate_arn")
} else := {}

serves_http(type, values) if {
	type in {"aws_lb_listener", "aws_alb_listener"}
	values.protocol in {"HTTP", "http"}
	some action in values.default_action
	lower(action.type) == "forward"
}

serves_http("aws_elb", values) if values.listener[_].lb_protocol in {"HTTP", "http"}

serves_http("aws_cloudfront_distribution", values) if {
	some behaviours in ["default_cache_behavior", "ordered_cache_behavior"]
	values[behaviours][_].viewer_protocol_policy == "allow-all"
}

deny contains finding("public-eks", resource, "has an API endpoint that is open to the whole internet", fix) if {
	some resource in changed
	resource.type == "aws_eks_cluster"
	some network in resource.change.after.vpc_config
	network.endpoint_public_access == true
	admits_every_address(resource, network)
	fix := "In vpc_config, set endpoint_public_access to false, or list public_access_cidrs."
}

admits_every_address(_, network) if network.public_access_cidrs[_] in everywhere

admits_every_address(resource, network) if {
	not network.public_access_cidrs[0]
	not waits_for_ranges(resource)
}

waits_for_ranges(resource) if block(resource).expressions.vpc_config[0].public_access_cidrs.references
