// Package byhand makes the pipeline's plan of a working tree, with a person's own credentials. It keeps nothing, and
// writes neither to the checkout nor to AWS.
//
// It plans a copy of the working tree, with uncommitted changes and new files. Files that git ignores are left out, and so are
// `.terraform` and local states. Your `TF_VAR_*` and `TF_CLI_ARGS` are not used, since the pipeline would not have them.
//
// It takes no lock. A CLI workspace that has no state yet is planned
// against an empty one on your machine, with a warning.
//
// The copy and the saved plan are removed at the end, also after Ctrl-C. Only a killed rpp leaves them, in `$TMPDIR/rpp-*`.
// Installed engines stay in `rpp/engines` in your cache folder. Providers are installed anew each time: to save the
// download, point `TF_CLI_CONFIG_FILE` at a `filesystem_mirror`.
//
//   - Profiles. Each name under the registry's `profiles` is your own profile of that name. Its keys are put in the copy's
//     folder, and are not renewed during the plan.
//   - Secrets. The `secrets` of the plan phase are read with your credentials. They are masked, as are sensitive values.
//   - Private modules. The engine cannot see your git credentials or SSH keys. Set `GH_TOKEN`, for example to the output of
//     `gh auth token`, and `GITHUB_SERVER_URL` unless it is github.com. Only the download gets the token.
//   - MFA. rpp asks for no code. Put the keys of a session in the environment.
//
// `plan-identity` runs with the person's identity in the plan role's place. The AI review and the dry run do not run, and
// the result lists them under `left_out`.
package byhand
