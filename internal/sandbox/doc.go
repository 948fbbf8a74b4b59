// Package sandbox runs a program confined by Landlock, and leaves none of its processes behind.
//
// The running binary starts itself again as a supervisor, which starts the program. Any binary that imports this
// package can do that, a test's included.
//
// # What each version of Landlock gives
//
//   - 3, of Linux 6.2: the limits on files. This is the least that rpp accepts.
//   - 4, of 6.7: a run kept to one TCP port. Such a run is refused on an older kernel.
//   - 6, of 6.12: no signal to a process outside, and no connection to its abstract socket.
//   - 9: no connection to a Unix socket outside the writable folders.
//
// # What code can reach
//
//   - Read and write: The workspace's own export of the commit, which has no `.git`; a private `HOME` and `TMPDIR`;
//     `/dev/null`. `fmt` and `show` cannot write to the export.
//   - Read and run: `/usr`, `/bin`, `/sbin`, `/lib*`, `/nix/store` and the engine.
//   - Read and run: Each folder on `PATH`, the folders of the programs that it links to, and the libraries beside a `bin`, `sbin` or
//     `shims` folder.
//   - Read: A `filesystem_mirror` of the runner's CLI configuration, and the CA files that the environment names.
//   - Read: The parts of `/etc` that name users, hosts, resolvers, libraries and CAs, and the settings of git and the SSH client.
//
// A `PATH` folder that covers `/proc`, `/tmp` or the runner's home, or lies in the workspace or `RUNNER_TEMP`, gives only the programs directly in
// it. Each workspace has its own providers; no cache is shared.
//
// Where a run may open no socket, or one TCP port, a seccomp filter closes what Landlock leaves open, such as UDP.
//
// # Processes
//
// The supervisor passes on one interrupt at most, so that a cancelled apply saves its state. When the command ends, it kills
// whatever is left, daemons too, and only then does rpp read any file. If rpp or the supervisor is killed, the other kills
// the rest. A provisioner therefore cannot leave a process running.
//
// The supervisor adds about 6 ms to a command (`go test -bench Start ./internal/sandbox`, two cores).
//
// Before Landlock 6, if rpp and the supervisor are killed together, the engine dies and a daemon may live on, still
// confined.
package sandbox
