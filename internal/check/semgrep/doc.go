// Package semgrep scans a workspace's code with the central rules, through the real semgrep or opengrep.
//
// rpp copies the root's code, its local modules at any depth and its var files to a private folder, with links followed.
// Nothing else is copied, so `.semgrepignore`, `.gitignore` and a team's own settings have no effect. `nosemgrep` comments
// are switched off, and so are the default skips of `tests/`, `vendor/` and large files. Only a waiver in the registry lets
// a finding through.
//
// The program runs in the sandbox with no network, no credentials and no telemetry. One that needs your home folder, as
// after `pip install --user`, may not start there; use `pipx` or a virtual environment.
//
// The check cannot run if there is no program, no rule or a rule that does not load; if the scan takes 10 minutes; or if the
// workspace has over 10,000 files or 64 MB of code.
package semgrep
