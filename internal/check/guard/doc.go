// Package guard refuses what would run a program or leave the repository during a plan, unless the registry allows it.
// It warns of what a plan does not show.
//
// The guard gives an early, clear message; the sandbox and IAM are what stop an attack. So a path, a role or a state that cannot be known is left to them,
// while a command or a module's source that cannot be known is refused.
//
// It reads JSON, override and `.tofu` files as the workspace's engine would. It follows values through locals, variables,
// var files, the registry's `vars`, module arguments, dynamic blocks, a resource's `for_each`, and common functions on
// strings and collections. A `for` expression, a module's output and a sensitive variable are unknown. It does not look
// inside templates, and does not know every way in which an allowed provider can run a program.
//
// A module's `source` and `version` may come from a `const` variable (Terraform 1.15), or from a variable or local (OpenTofu
// 1.8). `init` gets the same var files and `vars` as the plan. A secret cannot choose a module.
//
// Test files, such as `*.tftest.hcl`, are not checked. They are hidden from `init`, so nothing that they name is installed.
//
// After `init` it reads the downloaded modules too, and the providers in the lock file. A finding there is shown at your
// `module` block, and names the inner file. In downloaded code, a block whose `count` or `for_each` is known to be empty is
// passed over: `terraform-aws-modules/lambda` needs no program when `create_package = false`. `rpp check` downloads nothing,
// so it does not see these findings.
//
// Past 256 instances of a block, or 1,000 instances of modules, `each` is unknown.
package guard
