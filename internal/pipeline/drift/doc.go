// Package drift is the flow that plans the default branch, and keeps an issue for each workspace that differs from it.
//
// # What a plan does to the issue
//
//   - Has changes: Is opened, with the counts, the plan and the way to correct it.
//   - Fails: Is opened too, with the error. A failure never closes an issue.
//   - Is the same as before: Is left alone.
//   - Differs only in values, or in its error: Is edited, which notifies nobody.
//   - Changes other resources, or starts or stops failing: Is edited, and gets a comment.
//   - Has no changes: Is closed. So is the issue of a workspace that has left the repository's registry.
//
// While the drift lasts, the next run opens another if you close it, and restores the description if you edit that, so put
// your notes in comments. rpp knows its own issues from the records, even after a killed job, and ignores one that only
// looks alike. A workspace with no code on the default branch is clean while its state is empty, and fails otherwise.
//
// A skipped workspace keeps its issue as it is. A workspace is also skipped if a pull request took it, or its code changed
// on the default branch, during the run.
//
// # GitHub's limits
//
// GitHub takes 80 writes a minute and 500 an hour, which pull requests need too. So rpp makes one write a second, to at most
// 200 issues an hour over all of a repository's runs. The summary names those left for the next run, and the workspaces that
// have gone longest without a write go first. A thousand drifted workspaces need five runs, an hour or more apart.
//
// A repository's drift runs take turns. An older one that is run again does nothing.
package drift
