package aws_test

test_public_database if {
	denies("public-database", "aws_rds_cluster_instance", {"publicly_accessible": true}, {"publicly_accessible": false})
	judged("aws_db_instance", {"actions": ["update"], "after": {"publicly_accessible": true}}) == ["public-database"]
	denies("public-database", "aws_msk_cluster", brokers("SERVICE_PROVIDED_EIPS"), brokers("DISABLED"))
}

brokers(access) := {"broker_node_group_info": [{"connectivity_info": [{"public_access": [{"type": access}]}]}]}

test_public_snapshot if {
	denies("public-snapshot", "aws_db_snapshot", {"shared_accounts": ["all"]}, {"shared_accounts": ["111111111111"]})
	denies("public-snapshot", "aws_ami_launch_permission", {"group": "all"}, {"group": null})
}

test_public_ip if {
	advises(
		"public-ip", "aws_launch_template",
		{"network_interfaces": [{"associate_public_ip_address": "true"}]},
		{"network_interfaces": [{"associate_public_ip_address": "false"}]},
	)
}

test_public_load_balancer if {
	advises("public-load-balancer", "aws_lb", {"internal": false}, {"internal": true})
	advises("public-load-balancer", "aws_lb", {}, {"load_balancer_type": "gateway"})
}

test_default_vpc if {
	advises("default-vpc", "aws_default_vpc", {}, {"force_destroy": true})
	advises("default-vpc", "aws_redshift_cluster", {}, {"cluster_subnet_group_name": "private"})
}

test_open_network_acl if {
	everything := {"action": "allow", "protocol": "-1", "cidr_block": "0.0.0.0/0"}
	advises("open-network-acl", "aws_network_acl", {"ingress": [everything]}, {"ingress": [{"action": "deny", "protocol": "tcp"}, everything]})
	rule := {"rule_action": "allow", "protocol": "all", "ipv6_cidr_block": "::/0"}
	advises("open-network-acl", "aws_network_acl_rule", rule, object.union(rule, {"egress": true}))
}

test_open_egress if {
	advises("open-egress", "aws_security_group", {"egress": [{"cidr_blocks": ["0.0.0.0/0"]}]}, {"egress": [{"cidr_blocks": ["10.0.0.0/8"]}]})
}
