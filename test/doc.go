// Package e2e takes pull requests through the real rpp binary, in the lab.
//
// A test's files lie over `test/testdata/base.txtar`, which has two teams, their workspaces and a change to each. To add a
// test, add a scenario to `test/scenarios/`. For an assertion in Go:
//
//	r := start(t, "open app-dev queue", lab.Options{})
//	r.do("review app-lead 1 approve", "comment app-dev 1 'rpp apply'")
//	contains(t, "the log", r.job("apply app").Log, "terraform_data.queue")
//
// # Seeded histories
//
// Random histories are held to three promises: two people, what was approved is what runs, and green means live. The judges
// use none of rpp's decisions. They allow three exceptions: `rpp emergency`, `approvals: none`, and a dependent that waits
// for an apply after the merge. Each test also fails if its histories stop reaching a path that it lists.
//
//   - The gate, one pull request second by second: 10,000 applies; with modes, 12,000 applies and 4,000 plans.
//   - `progress`, in a model of the jobs, with up to four pull requests: 10,000; with modes, 4,000.
//   - The lab with real Terraform, in `make test-slow`: 100 shorter ones; with modes, 12, each chosen for one path, and one
//     written out.
//
// The modes are `apply: after_merge`, `promote_from`, `emergency` and `approvals: none`. With them come `depends_on`, `rpp
// replace`, `rpp destroy`, merges by anyone or by a queue, merges past the statuses, lost and late pushes, and a caller
// without `push`. No history deletes a workspace's folder, or runs two jobs at once.
//
// The last two share `test/histories`. A failure prints its seed and its steps. After a change to that generator, choose the
// lab's seeds again.
//
// # Upgrades
//
// `test/release_slow_test.go` builds each released commit from git history, so it fails in a shallow clone. That `rpp`
// publishes a registry and plays `test/testdata/release.txtar`. Today's must then respect its lock, apply its plan on its
// approval, and read its audit events, with only the events of that release's caller. With today's caller, it must also tell
// of a closed pull request that the release applied. Add each new release's commit to `releases` there.
//
// # Faults
//
// `test/fault_test.go` fails calls and kills jobs, then follows docs/recover.md to an applied state. `make test` takes one
// call of each kind, and `make test-slow` every call. The waits of minutes run on a simulated clock. The restore test runs
// the reply's commands, with a stand-in for `aws s3 cp`.
package e2e
