// Package reads works out which paths a workspace's code reads, without running it.
//
// A string is followed backwards from the place that reads it, through locals, variables, loops and module calls.
// The answer is every text that it could be, with a hole for each part that cannot be known.
//
// Native syntax and JSON are read alike. A relative path starts at the workspace's folder, even in a module.
//
//   - `file`, `fileexists`, `filebase64` and the hash functions: The file.
//   - `templatefile`, `templatestring`: The template, and what it reads in turn.
//   - `fileset`: Whatever matches the pattern.
//   - An argument named `source`, `filename`, `chart`, `context`, `dockerfile`, `script`, `program` or `command`, or ending
//     in `_file`, `_dir` or `_path`: The file, or the whole folder. For a chart, its `file://` dependencies too. For a
//     command, each word that names a file.
//   - Any other argument of a resource, a provider or a downloaded module: A word that the code builds from `path.module`,
//     `path.root`, `path.cwd` or `../`.
//
// rpp follows a path through locals, variables, var files, the registry's `vars`, module arguments and outputs, `for_each`,
// `for`, both sides of a condition, decoded JSON and YAML, and common functions such as `format`, `join`, `abspath`,
// `dirname`, `lookup`, `merge` and `try`. When a workspace calls a module twice, the values of both calls count.
//
// Where only the start is known, everything under it counts. `file("../config/${terraform.workspace}.yaml")` makes all of
// `config/` an input. The unknown part is taken not to climb with `..`.
package reads
