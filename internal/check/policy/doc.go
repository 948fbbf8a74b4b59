// Package policy tests a plan against the central Rego policies, with the real conftest.
//
// A message is a string, or an object with `msg`, and optionally `fix`, `rule` and `address`. The rule defaults to the
// package, or to `main.deny_old_image` for a name with a suffix. The address defaults to the first in the message.
//
// A finding points at the resource's block, in local modules too. For a downloaded module it points at the `module` block.
// When there is no block, as for a resource whose code was removed, it points at the module's call or the root's backend.
//
// # When the check cannot run
//
// None of these is a pass:
//
//   - conftest is missing, or its report cannot be read.
//   - There is no `deny`, `violation` or `warn` rule.
//   - A policy does not compile, or a function fails, as `to_number("many")` does.
//   - A rule is written `deny if`, `deny[msg] if` or `deny := name`. conftest ignores a result that is not a set.
//   - The plan's JSON is over 256 MiB, the report is over 64 MiB, or conftest takes over 10 minutes.
//
// The rules that come with rpp take about 8 s for a made-up plan of 10,000 resources of 2 kB, each with a finding, on two
// cores (`go test ./internal/check/policy -run '^$' -bench .`). conftest reads the plan again for each rule name in each
// package, so a few large packages are quicker than many small ones.
package policy
