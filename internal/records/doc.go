// Package records keeps the published registry, plans, comment versions, locks and audit events in one S3 bucket.
//
// # Layout
//
// `REPO` is `owner/name` in lower case. An `ID` is the run, its attempt and a random part. `STATE` is a hash of a state's
// bucket and key, so it outlasts a rename.
//
//   - `registry/current.json`, by `rpp registry publish`: The registry, the check rules, and the release that published
//     them. An older release refuses to run.
//   - `runs/REPO/PR/ID@HEAD@LIFE.json`, by route: The jobs that a run started, what route refused, and what the owners were
//     told of an emergency. `LIFE` is `lasting` if it matters once that head is past, and else `passing`.
//   - `runs/REPO/pushes/RUN/ID.json`, by route: The workspaces that a push to the default branch applies or plans, by merged
//     pull request.
//   - `runs/REPO/states/STATE/COUNTDOWN-ID.json`, by route, report: A comparison with the default branch: the state, the
//     apply that it is about, any that is about to start, the unapplied pull requests and the last drift check. The newest
//     is listed first.
//   - `plans/REPO/PR/WORKSPACE/ID/`, by plan: `plan.tfplan`, which holds secrets in the clear; `plan.txt`; and
//     `made.tar.gz`, with the modules, the provider lock file and the files that the plan made.
//   - `results/REPO/PR/COMMIT/WORKSPACE/ID.json`, by plan: The findings, the summary, the digest, and the hashes of the plan
//     and of the registry's entry.
//   - `showings/REPO/PR/TIME-N-ID.json`, by route, report: One version of the plan comment: GitHub's time, its hash, its
//     plans, and the version that it replaced.
//   - `applies/REPO/PR/WORKSPACE/ID.start.json`, `.end.json`, by apply: An attempt. A start with no end is an apply that is
//     running or was killed.
//   - `locks/REPO/WORKSPACE.json`, by apply: The pull request and run that hold the workspace.
//   - `locks/REPO/live/STATE.json`, by apply: The live record: the last apply that started, with its pull request, commit,
//     inputs, terms, people and outcome, and the last 20 applies that needed no second person.
//   - `rescued/REPO/WORKSPACE/ID.tfstate`, by apply: A state that Terraform could not upload.
//   - `drift/REPO/runs/ID.json`, by route: The workspaces that a drift run plans, with their locks' versions, and those that
//     it skips.
//   - `drift/REPO/results/RUN/WORKSPACE/ID.json`, by plan: The outcome, the summary and the start of the plan's text.
//   - `issues/REPO/WORKSPACE/NUMBER.ID.json`, by report: One write to a drift issue, with the hash of what it showed. Number
//     0 is written before an issue is opened.
//   - `audit/PHASE/REPO/DATE/ID@TIME@KIND@WORKSPACE@TEAM@ATTEMPT.json`, by every job: One audit event.
//
// The labels after an `ID`, and the time of a comment version, let a listing tell which records to read. A name with no
// labels is always read.
//
// Only the registry, the locks and the live records are ever rewritten, and no job deletes anything. The last two are
// replaced by a conditional write on the version that was read. A lock's next taker asks GitHub whether the holder is still
// open and its run over, so a lost event strands nothing.
//
// Every JSON record has a `format` number, now 1. A release reads all earlier formats, and refuses a later one.
//
// # Waits
//
// Once an apply or an unlock has run, rpp waits for S3 to take its writes.
// It waits out server errors, throttling, a broken network and a session that cannot be renewed. It does not wait after an
// answer that will not change, such as 403.
package records
