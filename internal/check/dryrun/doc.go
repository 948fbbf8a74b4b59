// Package dryrun applies a pull request's base and then its head to an emulator of AWS, and plans once more.
//
// Its findings:
//
//   - `apply-failed`: error. The head's apply failed.
//   - `unsettled`: error. After the apply, a new plan has changes or fails.
//   - `base-unsettled`: warning. The resource does not settle on the base either.
//   - `base-skipped`: warning. The base could not be applied, so the head was applied from nothing.
//
// The dry run could not run, which fails only a blocking check, when:
//
//   - The emulator does not answer, cannot be emptied, or lacks a call that the code needs.
//   - LocalStack stops, or another dry run restarts it, before the end.
//   - The head does not plan on the emulator. It starts empty, so remote states, imports and look-ups find nothing.
//   - The base and the head fail at the same resource.
//   - The code has a provisioner or an action, and the workspace lacks `allow.programs: true`. A list of commands is not
//     enough, because a provisioner's command is a line for a shell.
//   - The runner's kernel is older than Linux 6.7, and cannot limit ports.
//   - It takes over 30 minutes.
//
// Before each workspace, rpp resets moto, and resets or restarts LocalStack, which for that must run from its image or under
// `localstack-supervisor`. The account is then the apply role's, so `allowed_account_ids` holds. Any other emulator gets a
// random account as the access key id, and afterwards rpp tries to destroy what it made.
//
// # What the code can reach
//
//   - The state is a file that is deleted afterwards. The keys are dummies, and there is no credentials endpoint.
//   - Each `TF_VAR_` secret of the plan has the value `rpp-dry-run-placeholder`, and one of the apply alone has the value
//     that the real plan had. Other secrets are unset.
//   - The head runs the modules and provider versions of the real plan. The guard judges the base and its downloads too.
//   - The head gets none of the files that the real plan wrote, since they can hold secrets. Its own plan writes them again.
//   - After `init`, the engine can connect to one TCP port. There rpp relays calls to the emulator, and refuses other hosts
//     and the emulator's own control API.
//   - Landlock limits the port's number and not the host, and the emulator's own connections are not limited. A determined
//     author can still send the repository's code out, as in a plan.
package dryrun
