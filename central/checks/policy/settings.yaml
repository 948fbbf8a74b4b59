# The policies read these as data.settings.
settings:
  # Every resource that can be tagged needs a value for each. The provider's default_tags count.
  required_tags: [Environment, Owner]

  # A security group may open these to the whole internet.
  public_ports: [80, 443]

  # Rules on which careful teams differ. Each is warn, deny or ignore. One that is left out is ignored.
  advice:
    any-source: warn
    athena-results: warn
    audit-gap: warn
    aws-managed-key: warn
    broad-iam: warn
    customer-key: ignore
    default-vpc: warn
    imds-default: warn
    internal-plaintext: warn
    invalid-headers: warn
    likely-secret: warn
    mutable-image-tags: warn
    no-image-scan: warn
    no-waf: warn
    old-tls: warn
    open-egress: ignore
    open-network-acl: warn
    public-ip: warn
    public-load-balancer: ignore
    unencrypted-messages: warn

  # Deleting or replacing one of these loses data.
  stateful_types:
    - aws_backup_vault
    - aws_cognito_user_pool
    - aws_db_instance
    - aws_docdb_cluster
    - aws_dynamodb_table
    - aws_ebs_volume
    - aws_efs_file_system
    - aws_elasticache_replication_group
    - aws_elasticsearch_domain
    - aws_fsx_lustre_file_system
    - aws_fsx_ontap_file_system
    - aws_fsx_openzfs_file_system
    - aws_fsx_windows_file_system
    - aws_kinesis_stream
    - aws_kms_key
    - aws_memorydb_cluster
    - aws_msk_cluster
    - aws_neptune_cluster
    - aws_opensearch_domain
    - aws_rds_cluster
    - aws_redshift_cluster
    - aws_redshiftserverless_namespace
    - aws_s3_bucket
    - aws_secretsmanager_secret
