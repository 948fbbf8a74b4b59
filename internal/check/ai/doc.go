// Package ai asks a language model to review a change. Its answer can add findings, and do nothing else.
//
// Of `pipeline.model.context`, rpp keeps up to a quarter for the answer. It splits
// the change into parts that fit the rest, at two bytes to a token. If
// the server says that its context is too small, the review fails and names this setting. rpp cannot tell when a server
// shortens a prompt silently, so never set more than the server has.
//
// A finding must point at a changed file, or at a line that the diff shows in it.
//
// A refusal, a cut-off answer, or one that does not fit the schema means that the review could not run. It is never read as
// "nothing found".
//
// # Limits for one plan
//
//   - One request: 100 kB of diff and 100 kB of plan, or less with a smaller `context`: about 2 kB of each at 4096. A longer
//     line ends its file.
//   - Parts of a larger change: 6, with Terraform files first.
//   - Calls, with retries after throttling or a server's fault: 10.
//   - Time: 5 minutes.
//   - Findings: 20, gravest first, and beyond that the first error of each rule.
//   - A message or a fix: 500 characters, on one line.
//
// With `block`, `ai.incomplete` is an error, so that padding a change cannot carry it past the review. Each part of a large
// change is read without the others.
//
// # Scoring
//
// Only `high` and `medium` findings that point into the diff count. The command exits 0 if there is no error, and the model
// is right on three in four of the bad changes and of the good ones.
//
// The examples are model-labelled, and their plans were written to match, not made by Terraform.
package ai
