// Package iam builds the IAM policies and role names that the role chain relies on. It does no I/O.
//
// In an entry role's trust, the calling repository's name is compared without case. The central workflow's name, with its repository and ref, is
// compared exactly, so `pipeline.repo` must have GitHub's spelling: run `rpp doctor` before you apply. No test is a pattern,
// since IAM is reported to refuse one that starts with `*`. Roles that have such a pattern from an earlier `rpp iam` keep
// working.
//
// On Bedrock, the plan's entry role may call `pipeline.model.id` and the model behind it. For an application inference
// profile, given by its ARN, that is any model, but only through that profile.
//
// A `kms_key` given as an id or alias is looked for in the apply role's account, and a `dynamodb_table` in each role's own.
//
// # Sessions
//
//   - Name: `storage-prod.pr12@storage-dev`. Ends the caller's ARN. It has no comma, so a tag can hold it.
//   - Source identity: `storage-prod,pr12@storage-dev`. Lasts through every hop. The buckets' policies know rpp's sessions
//     by `*,pr*@*`.
//
// # Quotas
//
// A trust policy may have 2,048 characters, a role's inline policies 10,240 together, and a bucket's policy 20,480.
//
// As a last resort, a pattern for roles takes in every account and other workspaces' roles, which their own trust and
// policies still hold.
//
// Workspaces that share an apply role and a lock table can reach each other's locks there.
//
// # Tests
//
//   - `TestIAMAppliesToMoto` applies the output to moto with real Terraform, and reads the policies back.
//   - `TestIAMAllowsThePipelineAndNothingElse` gives iam-simulate these policies, the session policies and every call that
//     the lab saw in a plan, an apply and an unlock, then the requests that must be denied. The KMS calls that S3 would
//     make, and those for secrets, DynamoDB and Bedrock, are written by hand. iam-simulate drops the audience, so the test
//     only reads that condition.
//   - `TestJobsSignInThroughTheGeneratedTrust` plays a plan under the generated trust, in the lab. Its AWS stand-in compares
//     with case, refuses a pattern that starts with `*`, and fails a sign-in in passing.
//   - `TestIAMKeepsFourHundredAccountsApart` does the same for 400 accounts with `state.roles`, and
//     `TestRolloutAppliesEveryAccount` runs `rollout.sh` for two accounts on moto.
//   - `iam.TestLargeEstatesFitAndStayApart` designs five layouts of 1,500 workspaces in one repository.
package iam
