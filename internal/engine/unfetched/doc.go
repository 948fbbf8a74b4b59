// Package unfetched refuses code that uses a Git LFS pointer or a git submodule, whose content an export lacks.
//
// A pointer is known by its content, in downloaded modules too. `rpp plan` uses what your working tree has fetched.
//
// What rpp does when the code:
//
//   - Reads a pointer, or looks into a submodule, during the plan: by a function, even in `try`, a provider or a script:
//     Fails the plan. It sees the access time change; a submodule is a broken link for that.
//   - Names one in a changing resource's values, its provisioner or that provisioner's shell script, also by a pattern, a
//     local or after `cd`: Fails the plan.
//   - Reaches one at apply in any other way: Has made the pointer unreadable and left the link broken, so the read fails.
//
// Its limits:
//
//   - A pattern such as `*` that meets a submodule counts as a use. A `find` over its parent folder does not.
//   - On a file system mounted `noatime`, rpp watches with inotify. There `try` or `test -f` can hide a look for one file in
//     a submodule.
//   - The export applies no `.gitattributes`, so a file has the line ends of its commit.
package unfetched
