// Package identity finds where a plan holds the identity that made it.
//
// A data source is read at plan time, so code that means "whoever applies this" gets the plan role, which runs
// unreviewed code. The plan's values show where that role is, and the code shows whether anyone meant it.
//
// The result when the plan:
//
//   - Puts the ARN, id or name of the plan role or its session in a resource, a deferred read, an action or an output:
//     Error. It looks in JSON, base64, gzip, URL encoding, map keys and instance keys.
//   - Builds an unknown value or a provisioner's argument from one, as `jsonencode` does beside a new resource's ARN: Error.
//   - Leaves alone a resource or an output that already has one: Warning.
//   - Uses `account_id`, or reads the identity only at the apply: Passes.
//   - Has the plan role because the block's code, its variables or another object names it: Passes.
//
// A session's name holds the pull request and the person, so a waived `arn` or `user_id` is applied as it was shown, and
// then differs in the next pull request and in every drift run. A new plan by another person needs a new approval.
// `ignore_changes` ends the repeats.
//
// The rule misses a hash of the identity, and an unknown value that gets it through a condition, a loop, a `dynamic` block or a
// `.tf.json` file. The real AWS provider has run it with `aws_caller_identity`, against a stand-in for STS.
// `aws_iam_session_context` and the EKS module's shape are tested on written plans only.
package identity
