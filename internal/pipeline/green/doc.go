// Package green takes success back from other pull requests, when an apply or a push has made it untrue.
//
// It sets pending:
//
//   - Before an apply starts: Every other open pull request that is green on that workspace. If it cannot, the apply is
//     `unverifiable`. Any later run on either repairs a miss.
//   - After a push to the default branch: Those that the push has overtaken, among the newest 300 open ones. With more,
//     require up-to-date branches or a merge queue.
//   - After a drift run: The same, for every workspace. This catches a lost event, and an edit of the registry.
//
// Taking green back adds one call for each hundred open pull requests, and up to two for each one that is overtaken.
package green
