package aws_test

emr(encryption) := {"configuration": json.marshal({"EncryptionConfiguration": encryption})}

test_no_encryption_in_nested_blocks if {
	denies("no-encryption", "aws_dax_cluster", {"server_side_encryption": []}, {"server_side_encryption": [{"enabled": true}]})
	denies("no-encryption", "aws_launch_template", {"block_device_mappings": [{"ebs": [{"encrypted": "false"}]}]}, {"block_device_mappings": [{"ebs": [{"encrypted": null}]}]})
	denies("no-encryption", "aws_sqs_queue", {"sqs_managed_sse_enabled": false}, {"sqs_managed_sse_enabled": false, "kms_master_key_id": "alias/jobs"})
	denies("no-encryption", "aws_codebuild_project", {"artifacts": [{"encryption_disabled": true}]}, {"artifacts": [{"encryption_disabled": false}]})
	judged("aws_dax_cluster", {"actions": ["update"], "after": {}}) == []
	judged("aws_dax_cluster", {"actions": ["create"], "after": {}, "after_unknown": {"server_side_encryption": [{"enabled": true}]}}) == []
}

test_no_encryption_of_emr if {
	disks := {"LocalDiskEncryptionConfiguration": {"EncryptionKeyProviderType": "AwsKms"}}
	encrypted := emr({"EnableAtRestEncryption": true, "AtRestEncryptionConfiguration": disks})
	denies("no-encryption", "aws_emr_security_configuration", emr({"EnableAtRestEncryption": false}), encrypted)
	denies("no-encryption", "aws_emr_security_configuration", emr({"EnableAtRestEncryption": true}), {"configuration": "{"})
}

test_unencrypted_messages if {
	advises("unencrypted-messages", "aws_sns_topic", {"kms_master_key_id": ""}, {"kms_master_key_id": "alias/alerts"})
	advises("unencrypted-messages", "aws_kinesis_stream", {"encryption_type": "NONE"}, {"encryption_type": "KMS"})
}

test_athena_results if {
	encrypted := {"result_configuration": [{"encryption_configuration": [{"encryption_option": "SSE_S3"}]}]}
	advises("athena-results", "aws_athena_workgroup", {"configuration": []}, {"configuration": [encrypted]})
	advises("athena-results", "aws_athena_workgroup", {"configuration": [object.union(encrypted, {"enforce_workgroup_configuration": false})]}, {"configuration": [encrypted]})
}

test_choice_of_key if {
	advises("customer-key", "aws_secretsmanager_secret", {"kms_key_id": null}, {"kms_key_id": "alias/secrets"})
	advises("aws-managed-key", "aws_sqs_queue", {"kms_master_key_id": "alias/aws/sqs"}, {"kms_master_key_id": null})
}
