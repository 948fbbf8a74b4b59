// Package central holds the files of a central repository, as `rpp init` writes them.
//
// The workflows read no secret, variable, cache or artifact.
//
// Steps call the central actions as `$/actions/NAME`, which is the running workflow's own commit. That also satisfies an
// organisation that requires pinned actions.
//
// # Cancelling
//
//   - A push to a pull request, a reopening or a new base: GitHub is asked to cancel the pull request's earlier run of that
//     kind, which never applies. After a push, its plan jobs also stop by themselves: they look for a newer head every 30
//     seconds.
//   - A comment: It cancels nothing, and nothing cancels it. A plan of a commit that was replaced is not shown.
//   - A review, a close, or a push to the default branch: It cancels nothing, and nothing cancels it. Two merges' runs may
//     overlap: the records put their applies in order.
//   - A drift run: It waits for the one before it, and replaces any that was waiting.
//   - Someone cancels the run: The first wave of applies goes on, even if it has not started, and so does a later one that
//     has. Report runs. Plans and later waves are told to stop, but may go on too: see below.
//   - A forced cancel, or six hours: rpp interrupts Terraform. See docs/recover.md.
//
// The caller's `if: always()` is reported to shield every called job from an ordinary cancel. It stays, since without it
// nothing is known to keep a started apply and the report alive. To be sure of stopping a run, force the cancel. A caller
// must have no `concurrency` of its own, which would undo all this.
//
// # Events
//
// No runner starts for a fork's code, review or close; an edited title or description; a comment on an issue, or without `rpp`
// in it; a review that only comments, or is on a closed pull request; the close of a merge, which its push follows up; or a
// push to a tag or to any branch but the default.
//
// A caller needs `issues: write` even without `schedule` and `push`: GitHub starts no run whose called job asks for more
// than its caller has.
//
// Dependabot's runs get no secrets, and need none. Their token is read-only unless a workflow asks for more, as the caller
// does. Dependabot is no owner, so its plan waits for an owner's `rpp plan`, which runs as that owner.
//
// # The checks' programs
//
// `actions/scanners/action.yml` pins conftest by address and SHA-256, for Linux on amd64. Edit it for another version,
// processor or mirror. This project has not downloaded that file: its checksum is the one that several unrelated public
// repositories pin. `semgrep-requirements.txt` pins each wheel of Semgrep by SHA-256. Those need Python 3.11 to 3.14 with
// `venv`, and glibc 2.34.
//
// A failed download or a wrong checksum installs nothing and fails validate. A plan job goes on, and the check reports that
// it could not run.
//
// # Lint exceptions
//
// With actions called by name, actionlint passes with none. zizmor passes as its `auditor` persona, with these:
//
//   - `unpinned-uses`: Calls that name the central repository. A file cannot name its own commit, AWS trusts the ref, and a
//     fix must reach every team. The one outside action, `actions/checkout`, is pinned to a commit.
//   - `github-env`: `actions/setup`. It exports `installation.env` and adds rpp's folder to `PATH`. Neither comes from a
//     caller.
//
// # What has been tested
//
// The pinned act, actionlint and zizmor lack `$/`, so no tool has run that form. The tests rewrite it, and nothing else, and
// check that the result is byte for byte what init writes with `by_name`.
//
// That runs under `act` against the lab: a plan, an apply, a review, a close, a merge that applies two stages in two waves,
// a drift run, a wrong checksum, validate and publish. None of it has run on GitHub. act ignores permissions, cannot cancel,
// and ends a run when a called workflow's job fails, so a test only reads those rules from the files. act works out the
// concurrency groups' names, and enforces none. The caller's branch filter, Dependabot's token, a merge queue's event, `$/`
// and closing the socket have not been run.
package central
