// Package backend checks that a root's code keeps its state where the registry says.
//
// The pipeline replaces the block with the registry's values. The check is for people who run Terraform by hand, and
// for code that was written for another state, where a plan would destroy what it does not describe.
//
// `null` or an empty value counts as left out, except for an empty `workspace_key_prefix`.
//
// These are accepted when:
//
//   - `bucket`, `key`, `region`, `dynamodb_table`: It is exactly the registry's.
//   - `kms_key_id`: It is the registry's `kms_key`. An id or alias equals its ARN in the state's region and the apply role's
//     account. An alias never equals a key's id: rpp does not ask KMS.
//   - `workspace_key_prefix`: It is the registry's, or the registry sets neither it nor `cli_workspace`.
//   - `encrypt`: It is true.
//   - `use_lockfile`: It is true, or the registry names a `dynamodb_table`.
//   - `acl`: It is `private`, `bucket-owner-read` or `bucket-owner-full-control`.
//   - `assume_role`, `role_arn`: The role is in the workspace's `roles`, `allow.roles` or `profiles`. The session's options
//     are free.
//   - `profile`: It is in the workspace's `profiles`.
//   - `skip_*`, `max_retries`, `retry_mode`, `allowed_account_ids`, `forbidden_account_ids`: Always.
//   - `state_tags`, `lock_tags`: The engine is OpenTofu.
//
// Roles, profiles, ACLs and tags serve runs by hand. The pipeline does not use them.
//
// The arguments that are refused, each with its reason, are listed in the code. Their values are never printed.
package backend
