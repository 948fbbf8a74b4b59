// Package push is the flow of a push to the default branch. A merge applies its approved plans under
// `apply: after_merge`. All else that is not live is planned, and reported on the merged pull request, or else as drift.
//
// After a direct push or a fork's merge, changes go to the workspace's
// drift issue. Those two are never applied. A merge that leaves nothing to apply or report makes no comment. Past 100
// commits in one push, the earlier ones count as pushed directly.
//
// An event can be lost, and a merge by a workflow's own token starts none. The next drift run reports what was missed. In a
// workspace with nothing on record, it knows a missed merge only if that changed the workspace's own folder.
//
// Two quick merges of one workspace never apply out of order, whichever run starts first. A job waits up to 30 minutes for
// another run's apply to end. A saved plan is applied only if it is of the tip's files and the state has not changed since.
// Otherwise the tip is planned, for a new approval. A merge queue prevents that case.
package push
