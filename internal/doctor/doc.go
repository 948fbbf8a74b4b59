// Package doctor compares an installation with what its registry needs. It only reads.
//
// # What each check holds to
//
//   - `registry`: A registry is published, this release can read it, and it and its rule files are the same as yours.
//   - `trust`: The OIDC provider accepts rpp's audience. Each role exists and trusts what `rpp iam` gives it: no more and no
//     less. A role under `allow.roles` or `profiles` may trust others too. The first release's pattern with a leading `*` is
//     a warning.
//   - `buckets`: The records bucket and each state bucket have default encryption, versioning, all four public access blocks
//     and the statements that `rpp iam` gives them.
//   - `plan-roles`: IAM's simulator denies writes to every role that a plan can hold: to its states, to the published
//     registry, and by a sample of actions across the main services.
//   - `repositories`: Each name and id is the registry's, and `pipeline.repo` has GitHub's case. The caller workflow calls
//     the central one at `pipeline.ref`, written without `refs/heads/` or `refs/tags/`, with the events and permissions
//     needed, and no path filter or `concurrency`. The default branch requires `rpp/plan`, `rpp/apply` and a code owner's
//     review, and GitHub accepts its CODEOWNERS. The central repository requires a review.
//   - `emergency`: Each team that a workspace names as `emergency` has somebody in it. Its GitHub teams exist, and the
//     registry names an App to read them.
//   - `auditor`: The policy `RPPAuditor` is what `rpp iam` gives. No job needs it, so each finding is a warning.
//   - `role-policies`: Each role's policies hold what `rpp iam` gives it. More is a warning, except in a team's own policies
//     on a workspace's role.
//   - `actions`: The central repository has the files that its workflows use, lets the others call them, and is at least as
//     visible as each. No repository is archived or has Actions off. Each one's rules on allowed and pinned actions let the
//     pipeline run. GitHub Enterprise Server has `pipeline.actions: by_name`.
//   - `organisation`: The organisation lets these repositories run workflows, and its rules on allowed and pinned actions
//     let the pipeline run.
//   - `issuer`: `pipeline.issuer` is that of the server: github.com, GHE.com or GitHub Enterprise Server.
//   - `release`: `pipeline.release.url` answers without credentials, has the pinned SHA-256 and holds a Linux program named
//     `rpp`, which is not run. The central `installation.env` has the registry's release, account, region and bucket.
//
// Some fields of the registry need more, and it is an error to lack it:
//
//   - `apply: after_merge`: A caller that runs on every push to the default branch.
//   - `promote_from`: A job in the central `rpp.yml` for each stage: `apply`, then `apply2` to `apply5`.
//   - `emergency`: `issues: write` for the central `route` job.
//
// Otherwise these are warnings, since the rest works without them. Each says what is lost.
//
//   - A caller without `schedule`, `merge_group`, `pull_request_review`, `push`, the type `closed` or the input `self-test`.
//   - A `push` that filters by path, or whose filters leave out the default branch.
//   - A central `rpp.yml` whose `concurrency`, or a job's `if`, is not this release's. Other edits, such as `runs-on`, are
//     yours.
//   - Issues that are off in a repository with an `emergency` team. The notice then goes on the pull request.
//
// Policies are compared by meaning. Order, the case of actions and keys, and the split into statements do not matter. A
// policy that rpp cannot prove equivalent is reported, with the statement. A further denial is a warning. So is a further
// grant in a bucket's policy, unless it is public, lets anyone write records, or lets a plan role write by name.
//
// Branch protection rules and rulesets are added up, the organisation's included.
//
// Eight things are checked at a time. Calls grow with roles, buckets and repositories: two to four for each role, two more
// for each plan role and one for every 30 of its states, four for each bucket, about ten for each repository and one for
// each central workflow and action. Emergencies add one for each such repository, and one for every 30 members of a GitHub
// team.
//
// # Limits
//
//   - The simulator answers only what it is asked. A write by another action, or on one named resource, is not found. Nor is
//     one that a resource's own policy grants, outside these buckets. It simulates the role without rpp's session policy, so
//     it also reports a write to state that the session would stop.
//   - GitHub's API does not show whether an enterprise adds its slug to the issuer; the self-test sees a real token. Nor
//     does it show which creators are verified, so an action that only that rule could allow is not checked.
//   - It reads no enterprise's rules on actions, and not what another repository's action uses in turn. It downloads the
//     release from your machine, which may reach what a runner cannot.
//   - It reads an emergency team with your token, so it does not prove that the App can. It reads only the caller named
//     `rpp.yml`.
package doctor
