package aws_test

test_levels_of_advice if {
	subnet := {"map_public_ip_on_launch": true}
	advised("public-ip", "deny", "aws_subnet", subnet) == ["public-ip"]
	advised("public-ip", "warn", "aws_subnet", subnet) == ["warn public-ip"]
	advised("public-ip", "ignore", "aws_subnet", subnet) == []
	advised("public-ip", "block", "aws_subnet", subnet) == ["policy-settings"]
	new("aws_subnet", subnet) == []
}

test_imds_default if {
	advises("imds-default", "aws_launch_template", {}, {"metadata_options": [{"http_tokens": "required"}]})
	advises("imds-default", "aws_instance", {"launch_template": []}, {"launch_template": [{"name": "web"}]})
}

test_images if {
	advises("mutable-image-tags", "aws_ecr_repository", {"image_tag_mutability": "MUTABLE"}, {"image_tag_mutability": "IMMUTABLE"})
	advises("no-image-scan", "aws_ecr_repository", {"image_scanning_configuration": [{"scan_on_push": false}]}, {"image_scanning_configuration": []})
}

test_invalid_headers if {
	advises(
		"invalid-headers", "aws_lb",
		{"load_balancer_type": "application", "drop_invalid_header_fields": false},
		{"load_balancer_type": "network", "drop_invalid_header_fields": false},
	)
}

test_no_waf if advises("no-waf", "aws_cloudfront_distribution", {"web_acl_id": null}, {"web_acl_id": "edge"})

test_audit_gap if {
	advises("audit-gap", "aws_cloudtrail", {"enable_log_file_validation": false}, {"enable_log_file_validation": true})
	advises("audit-gap", "aws_guardduty_detector", {"enable": false}, {"enable": true})
	advises(
		"audit-gap", "aws_config_configuration_aggregator",
		{"account_aggregation_source": [{"all_regions": false}]},
		{"account_aggregation_source": [{"all_regions": true}], "organization_aggregation_source": []},
	)
}
