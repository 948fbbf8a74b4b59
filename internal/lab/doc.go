// Package lab runs the real rpp jobs, with real git and real Terraform, against stand-ins for GitHub and AWS.
//
//	scenario, problems := lab.Parse(name, data)
//	l, err := lab.Start(ctx, scenario.Files, lab.Options{RPP: path})
//	defer l.Close()
//	err = l.Do(ctx, "open storage-dev bucket")
//
// What to use, to:
//
//   - Use real providers: `Options.Providers`, and `Options.Upstream` for a server such as `moto_server`. It gets every
//     other AWS service, bucket and secret, with no policy checked.
//   - Shorten sessions, or add variables: `Options.SessionLifetime`, `Options.Env`.
//   - Read comments, statuses, sessions, jobs and calls: `LastStep()`, `SoFar()`.
//   - Read objects: `State(workspace)`, `AWS.Objects(bucket, prefix)`.
//   - Set teams and secrets: `GitHub.SetTeam(slug, team)`, `AWS.SetSecret(arn, value)`.
//   - Have a late activity record, a null actor, a comment stamped twice or a refused OIDC request:
//     `GitHub.SetQuirks(quirks)`.
//   - Limit or watch the App: `GitHub.PermitApp(permissions)`, `GitHub.AppTokens()`.
//   - Serve a private module: `GitHub.AddNeighbour(ctx, neighbour)`, and `GitHub.Site` behind a proxy. `startAsGitHubCom` in
//     `test/` does both.
//   - Spend the rate limit: `GitHub.SetRateLimit(calls, window)`.
//   - Give the model's answer, or read what it was sent: `Model.Answer`, `Model.Requests`.
//   - Let days pass: `Wait(duration)`.
//   - Fail or delay a call: `Traffic.Intercept(hook)`.
//   - Stop the running job, from a hook: `Signal(signal)`, `Kill()`.
//   - Act during a job, from a hook: The methods of `GitHub`, which start no run.
//   - Overlap two runs: `Do` in a goroutine, a hook that holds it at a call, and `Do` again. `Running()` gives the newest
//     job's kind.
//   - Run another event: `Trigger(ctx, event)`, with `GitHub.Schedule()`, `GitHub.Enqueue(...)`, `GitHub.EnqueueBehind(...)`
//     or `GitHub.ForcePush(...)`.
//   - Send only the first release's events: `Options.FirstCaller`, until `UpdateCaller()`.
//   - Read what `run` printed: `Output()`.
//   - Run one job on any event: `CallOn(ctx, event, kind, workspaces)`.
//   - Work with issues, or make the repository public: `GitHub.Issues()`, `OpenIssue(...)`, `SetIssueOpen(...)`,
//     `EditIssue(...)`, `Configure(settings)`.
//   - Change objects, past every policy: `AWS.Put(bucket, key, body)`, `AWS.Delete(bucket, key)`.
package lab
