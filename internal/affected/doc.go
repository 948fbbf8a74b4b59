// Package affected finds the workspaces that a change reaches, and why. It reads git objects and needs no checkout.
//
// Each commit gives a graph. A node is a workspace, a module or a linked folder; it depends on some paths and leads to
// other nodes. A workspace's inputs are the dependencies of every node that it reaches. Workspaces share nodes, so a module
// is read once however many call it.
//
// # What a job has on disk
//
// A job exports the commit without the Terraform code that is outside the workspace's folder and no input of it, since that
// is most of a large repository. Every other file stays, and so does all code when the inputs are the whole repository. If a
// downloaded module reads another folder's `.tf` files by itself, list them under `watch`. `rpp plan` and the dry run leave
// nothing out.
//
// # Limits
//
// Nothing in one workspace's code stops the answer for the others. Each limit is followed by what happens past it.
//
//   - A file of code, or a template: 4 MiB, and 1,000 levels of nesting. The file is treated like one that does not parse:
//     module calls that can be made out count, and its paths do not. `rpp check` refuses such a file of code.
//   - Links in one path: 40. It is a cycle. The links themselves are inputs.
//   - Module depth: None here: each module is visited once, so a cycle ends. The guard limits the depth of what is planned.
//   - Templates within templates: 16 levels, and none within itself. Nothing is known of the path.
//   - Tracing one path: 200 levels, 20,000 steps, 512 alternatives. Only the start that is known counts.
//   - Tracing one workspace: 2,000,000 steps. Every change within its horizon affects the workspace.
//
// # How it stays quick
//
// A file is read once, however many folders and commits hold it. A scanner finds its module calls and its backend, and hands
// the file to the HCL parser at any doubt. A seeded test compares the two on generated code.
//
// Only a workspace that could read a changed file is traced. A relative path leaves the workspace's folder only by `..` or a
// link, and ends at what is written after the last `..`. The scanner collects those texts from the workspace's code, its
// variables and the files that it may open. With its folder they are its *horizon*, and a change beyond that needs no
// tracing. This takes two things for granted: that a `..` is written somewhere, and not put together from single dots; and
// that a `replace` or `trimsuffix` whose search text is unknown does not cut into a module's own path.
//
// A test keeps the plain way, which parses every file and traces every workspace, and compares the answers on generated
// code. It can compare them on a checkout's history too:
//
//	go test ./internal/affected -run PlainWay -timeout 0 -args -checkout FOLDER -registry FILE -repo O/N -commits 200
package affected
