# Encryption at rest that is set in a nested block or a document, and the choice of key. encryption.rego has the rest.
package aws

at_rest := {"rule": "no-encryption", "fault": "is not encrypted at rest", "only_new": true}

argument_rules contains object.union(at_rest, {
	"bad": "unset", "good": "true",
	"arguments": [
		"aws_dax_cluster.server_side_encryption.enabled",
		"aws_elasticsearch_domain.encrypt_at_rest.enabled",
		"aws_opensearch_domain.encrypt_at_rest.enabled",
		"aws_workspaces_workspace.root_volume_encryption_enabled",
		"aws_workspaces_workspace.user_volume_encryption_enabled",
	],
})

argument_rules contains object.union(at_rest, {
	"bad": {false, "false"}, "good": "true",
	"arguments": [
		"aws_launch_configuration.ebs_block_device.encrypted",
		"aws_launch_configuration.root_block_device.encrypted",
		"aws_launch_template.block_device_mappings.ebs.encrypted",
		"aws_sqs_queue.sqs_managed_sse_enabled",
	],
})

is_exempt("no-encryption", resource) if has_value(resource, ["kms_master_key_id"])

argument_rules contains object.union(at_rest, {
	"fault": "stores artifacts without encryption", "bad": {true}, "good": "false",
	"arguments": ["aws_codebuild_project.artifacts.encryption_disabled", "aws_codebuild_project.secondary_artifacts.encryption_disabled"],
})

deny contains finding(at_rest.rule, resource, fault, fix) if {
	some resource in changed_of_type.aws_emr_security_configuration
	encryption := decoded(resource.change.after.configuration).EncryptionConfiguration
	some [fault, fix] in emr_gaps(encryption)
}

emr_gaps(encryption) := [[at_rest.fault, "Set EnableAtRestEncryption to true, for S3 and for the local disks."]] if {
	encryption.EnableAtRestEncryption == false
} else := [["leaves local disks unencrypted", "Give LocalDiskEncryptionConfiguration a key provider."]] if {
	encryption.EnableAtRestEncryption == true
	object.get(encryption, ["AtRestEncryptionConfiguration", "LocalDiskEncryptionConfiguration", "EncryptionKeyProviderType"], "") == ""
}

argument_advice contains {"rule": "unencrypted-messages", "fault": "stores messages without encryption", "bad": bad, "good": good, "arguments": [argument]} if {
	some [argument, bad, good] in [
		["aws_kinesis_stream.encryption_type", {"NONE"}, `"KMS"`],
		["aws_sns_topic.kms_master_key_id", "unset", "a key that the publishers may use"],
	]
}

argument_advice contains {
	"rule": "athena-results", "fault": "leaves the encryption of query results to the bucket",
	"bad": "unset", "good": `"SSE_S3" or "SSE_KMS"`, "only_new": true,
	"arguments": [
		"aws_athena_database.encryption_configuration.encryption_option",
		"aws_athena_workgroup.configuration.result_configuration.encryption_configuration.encryption_option",
	],
}

is_exempt("athena-results", resource) if resource.change.after.configuration[_].managed_query_results_configuration[_].enabled == true

argument_advice contains {
	"rule": "athena-results", "fault": "lets each client choose where results go, and whether they are encrypted",
	"bad": {false}, "good": "true",
	"arguments": ["aws_athena_workgroup.configuration.enforce_workgroup_configuration"],
}

argument_advice contains {
	"rule": "customer-key", "fault": "is not encrypted with a key that you manage",
	"bad": "unset", "good": "a key of your own", "only_new": true,
	"arguments": [
		"aws_cloudtrail.kms_key_id",
		"aws_db_instance.kms_key_id",
		"aws_docdb_cluster.kms_key_id",
		"aws_dynamodb_table.server_side_encryption.kms_key_arn",
		"aws_ecr_repository.encryption_configuration.kms_key",
		"aws_efs_file_system.kms_key_id",
		"aws_eks_cluster.encryption_config.provider.key_arn",
		"aws_kinesis_stream.kms_key_id",
		"aws_neptune_cluster.kms_key_arn",
		"aws_rds_cluster.kms_key_id",
		"aws_redshift_cluster.kms_key_id",
		"aws_secretsmanager_secret.kms_key_id",
		"aws_sns_topic.kms_master_key_id",
		"aws_sqs_queue.kms_master_key_id",
	],
}

argument_advice contains {
	"rule": "aws-managed-key", "fault": "has a key that other accounts, and services such as S3 and EventBridge, cannot use to send to it",
	"bad": {"alias/aws/sns", "alias/aws/sqs"}, "good": "a key whose policy admits the senders",
	"arguments": ["aws_sns_topic.kms_master_key_id", "aws_sqs_queue.kms_master_key_id"],
}
