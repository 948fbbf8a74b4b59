package aws

# Only a new resource is judged: encrypting one that exists would replace it.
deny contains finding("no-encryption", resource, "is not encrypted at rest", sprintf("Set %s to true.", [argument])) if {
	some resource in changed
	"create" in resource.change.actions
	some argument in unencrypted(resource)
}

off_by_default := {
	"aws_db_instance": "storage_encrypted",
	"aws_docdb_cluster": "storage_encrypted",
	"aws_efs_file_system": "encrypted",
	"aws_neptune_cluster": "storage_encrypted",
	"aws_rds_cluster": "storage_encrypted",
}

# Left out, these follow a default of the account or the service, which the plan does not show.
off_when_stated := {
	"aws_ebs_encryption_by_default": "enabled",
	"aws_ebs_volume": "encrypted",
	"aws_elasticache_replication_group": "at_rest_encryption_enabled",
	"aws_redshift_cluster": "encrypted",
}

unencrypted(resource) := [argument] if {
	argument := off_by_default[resource.type]
	object.get(resource.change.after, argument, null) != true
	not waits_for(resource, argument)
	not inherits_encryption(resource)
}

unencrypted(resource) := [argument] if {
	argument := off_when_stated[resource.type]
	resource.change.after[argument] in {false, "false"}
}

unencrypted(resource) := [concat(".", [device, "encrypted"]) |
	some device in ["root_block_device", "ebs_block_device"]
	resource.change.after[device][_].encrypted == false
] if {
	resource.type == "aws_instance"
}

inherits_encryption(resource) if resource.change.after.engine_mode == "serverless"

inherits_encryption(resource) if resource.change.after.restore_to_point_in_time[0]

inherits_encryption(resource) if {
	some source in copied_from
	is_string(resource.change.after[source])
	resource.change.after[source] != ""
}

inherits_encryption(resource) if {
	some source in copied_from
	waits_for(resource, source)
}

copied_from := ["replicate_source_db", "replication_source_identifier", "snapshot_identifier", "global_cluster_identifier"]
