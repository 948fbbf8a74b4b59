// Package pipeline holds the four jobs: route, plan, apply and report.
//
// They are separate processes that share only GitHub and the records. Whatever a job is handed is a hint: it decides
// again from the registry, its OIDC claims, GitHub's API and the records.
//
// Applies run in up to five waves, one for each stage of a `promote_from` chain. A wave starts when the one before it has
// ended, however that was: the gate refuses what is `not-promoted`. Each wave after the first has a job `start stage N`
// before it, which does nothing but let a cancel stop the wave. An empty wave takes no runner.
//
// On a schedule or by hand, route, plan and report check for drift. In place of the gate, each job requires an OIDC token
// for the default branch, and a plan job takes only the workspaces that route recorded for its run.
//
// On a push to the default branch, the apply jobs run the approved plans of `after_merge` workspaces. The plan jobs then
// plan what is not live, on the merged pull request or as drift.
//
// Only route and report write to GitHub. A job exits 1 when anything was refused or failed; route and report exit 0 when
// they have delivered the gate's refusal, and 1 when they could not reach a decision.
//
// A run's plans are made side by side. A workspace that may turn out to be `waiting` is planned all the same, and the plan
// is shown only if it is not. Each plan notes its upstreams' last applies in this pull request, and a later one makes it
// `plan-stale`.
//
// # Variables and outputs
//
// A job reads these variables:
//
//   - `RPP_ACCOUNT`, `RPP_REGION`, `RPP_BUCKET`: The registry's `pipeline.account`, `region` and `bucket`.
//   - `GITHUB_TOKEN`: The job's token.
//   - `GITHUB_*`, `RUNNER_TEMP`, `ACTIONS_ID_TOKEN_REQUEST_*`: What the runner sets. A missing one is named.
//
// Route has these outputs:
//
//   - `plan`, `apply`: A JSON array of `{"name", "workspaces", "emulator"}`, one for each job.
//   - `apply2` to `apply5`: The same, for the later waves.
//   - `done`: `true` when report has nothing to do.
//
// Up to 64 workspaces, each has its own job. Past that, they share about 48 jobs, one after another, each with its own
// session and folder. Two teams never share a job. A run for more than 256 teams is refused.
//
// # When GitHub fails
//
// A server error is tried four times, within 20 s. A rate limit is waited out for up to three minutes. After that the answer
// is `unverifiable`: an error is never read as "no". A list of more than 10,000 comments or reviews is refused.
//
// # Runs that overlap
//
// A second apply of a workspace is refused as `locked` while the first job runs. The gate decides again under the lock, so a
// push or a withdrawn approval stops an apply that is being prepared. An older run drops its plan if a newer run has made
// one, and draws the comment again if the records changed while it wrote.
//
//   - A killed report job leaves its statuses pending until the next run.
//   - GitHub has no conditional write, so an older run's text can show for a moment. If two plans were shown in one second,
//     neither can be approved: comment `rpp plan`.
//   - An older run that fails in route, or cannot read the records, can fail a status that a newer run set. `rpp plan` sets
//     it again.
package pipeline
