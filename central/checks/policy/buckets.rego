package aws

deny contains finding("public-bucket", resource, "makes a bucket public with its ACL", "Remove the ACL, and grant access with a policy that names who may read.") if {
	some resource in changed
	resource.type in {"aws_s3_bucket", "aws_s3_bucket_acl"}
	has_public_acl(resource.change.after)
}

deny contains finding("public-bucket", resource, "makes an object public with its ACL", "Remove the ACL.") if {
	some resource in changed
	resource.type in {"aws_s3_object", "aws_s3_bucket_object", "aws_s3_object_copy"}
	has_public_acl(resource.change.after)
}

deny contains finding("public-bucket", resource, "makes a bucket public with its policy", "Name the principals, or add a condition such as aws:PrincipalOrgID.") if {
	some resource in changed
	resource.type in {"aws_s3_bucket", "aws_s3_bucket_policy"}
	some statement in grants(resource)
	admits_anyone(statement)
}

deny contains finding("public-bucket", resource, sprintf("allows public access: it turns off %s", [concat(", ", off)]), "Set each to true.") if {
	some resource in changed
	resource.type in {"aws_s3_bucket_public_access_block", "aws_s3_account_public_access_block"}
	off := [setting |
		some setting in ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"]
		resource.change.after[setting] in {false, null}
	]
	off != []
}

public_groups := {"http://acs.amazonaws.com/groups/global/AllUsers", "http://acs.amazonaws.com/groups/global/AuthenticatedUsers"}

has_public_acl(values) if values.acl in {"public-read", "public-read-write", "authenticated-read"}

has_public_acl(values) if values.grant[_].uri in public_groups

has_public_acl(values) if values.access_control_policy[_].grant[_].grantee[_].uri in public_groups
