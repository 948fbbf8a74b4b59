# Rules on which careful teams differ. `advice` in settings.yaml says whether each warns, denies or is ignored.
package aws

warn contains found if {
	some found in advice
	data.settings.advice[found.rule] == "warn"
}

deny contains found if {
	"deny" in data.settings.advice
	some found in advice
	data.settings.advice[found.rule] == "deny"
}

deny contains {"rule": "policy-settings", "msg": msg, "fix": "In checks/policy/settings.yaml, write warn, deny or ignore."} if {
	some rule, level in data.settings.advice
	not level in {"warn", "deny", "ignore"}
	msg := sprintf("the setting advice.%s is not a level", [rule])
}

advice contains found if {
	some entry in argument_advice
	data.settings.advice[entry.rule] != "ignore"
	some found in breaches(entry)
}

argument_advice contains {
	"rule": "imds-default", "fault": "leaves the version of the instance metadata service to the image and the account",
	"bad": "unset", "good": `"required"`, "only_new": true,
	"arguments": [
		"aws_instance.metadata_options.http_tokens",
		"aws_launch_configuration.metadata_options.http_tokens",
		"aws_launch_template.metadata_options.http_tokens",
	],
}

is_exempt("imds-default", resource) if resource.change.after.launch_template[0]

is_exempt("imds-default", resource) if resource.change.after.metadata_options[_].http_endpoint == "disabled"

argument_advice contains {
	"rule": "mutable-image-tags", "fault": "lets a push replace an image that is in use",
	"bad": {"MUTABLE"}, "good": `"IMMUTABLE"`,
	"arguments": ["aws_ecr_repository.image_tag_mutability"],
}

# Left out, scanning follows the registry's own configuration.
argument_advice contains {
	"rule": "no-image-scan", "fault": "turns off the scan of pushed images",
	"bad": {false}, "good": "true",
	"arguments": ["aws_ecr_repository.image_scanning_configuration.scan_on_push"],
}

argument_advice contains {
	"rule": "invalid-headers", "fault": "passes malformed HTTP headers to its targets, which helps request smuggling",
	"bad": {false}, "good": "true",
	"arguments": ["aws_alb.drop_invalid_header_fields", "aws_lb.drop_invalid_header_fields"],
}

is_exempt("invalid-headers", resource) if resource.change.after.load_balancer_type != "application"

is_exempt("invalid-headers", resource) if resource.change.after.desync_mitigation_mode == "strictest"

argument_advice contains {
	"rule": "no-waf", "fault": "has no web application firewall",
	"bad": "unset", "good": "the ARN of a web ACL", "only_new": true,
	"arguments": ["aws_cloudfront_distribution.web_acl_id"],
}

argument_advice contains {
	"rule": "audit-gap", "fault": "writes logs that can be altered unnoticed",
	"bad": {false}, "good": "true",
	"arguments": ["aws_cloudtrail.enable_log_file_validation"],
}

argument_advice contains {
	"rule": "audit-gap", "fault": "is turned off",
	"bad": {false}, "good": "true",
	"arguments": ["aws_cloudtrail.enable_logging", "aws_config_configuration_recorder_status.is_enabled", "aws_guardduty_detector.enable"],
}

argument_advice contains {
	"rule": "audit-gap", "fault": "leaves some regions out",
	"bad": {false, null}, "good": "true",
	"arguments": [
		"aws_config_configuration_aggregator.account_aggregation_source.all_regions",
		"aws_config_configuration_aggregator.organization_aggregation_source.all_regions",
	],
}
