// Package discover drafts the registry's entries for a repository that already holds Terraform code.
//
// It reads code and nothing else. What the code does not say becomes a gap, which the registry refuses until it is filled.
//
// # What it reads
//
//   - Roots are folders with an `s3` backend that no other folder calls.
//   - Backend files are `*.tfbackend`, and files such as `backend.hcl`, `backend-prod.conf`, `prod.backend` and
//     `prod/backend.tfvars` that state a bucket or a key. They lie in or under the root. If there are none and the block is
//     partial, the nearest ones above it are used. The draft names the files that it used.
//   - Environments come from folders that differ only by a word such as `dev` or `prod`, or from the words in those files'
//     paths. `prod-eu.tfbackend` takes `common.tfvars`, `prod.tfvars` and `prod-eu.tfvars`, in that order. Without backend
//     files, var files make the environments if they set the same variables or have names such as `dev` and `prod`. Examples
//     and samples are skipped.
//   - CLI workspaces are named after the var files, or else are those that the code compares `terraform.workspace` with, or
//     looks up by it. Confirm them: rpp does not look in the bucket, and code often tests for more than are in use.
//   - The engine is OpenTofu if there are `.tofu` files, an OpenTofu lock file or `.opentofu-version`. Its version is left
//     to the code; a note marks a root that chooses none.
//   - `allow` and `profiles` are what the guard asks for. Remote modules are not downloaded, so the first plan may ask for
//     more.
//   - Owners come from the first of `.github/CODEOWNERS`, `CODEOWNERS` and `docs/CODEOWNERS`: those of most files in the
//     root's folder. Each set of owners makes one team. A file in UTF-16, or with bare carriage returns, is refused.
//   - Names join the repository, the folder and the environment, without words such as `terraform` and `envs`.
//
// Two roots that share a state, and two teams that share an apply role, are reported as conflicts. Their entries stay in the
// draft, and `validate` refuses them until one changes.
//
// # JSON
//
// `--format json` prints `workspaces`, `teams`, `unsupported`, `ignore` and `conflicts`. Each workspace has `name`, `entry`,
// `dir`, `team` and `state`, with `bucket` and `key`. A value that is not known is `""`, and `gaps` names its field.
//
// # The draft
//
// What the teams share stands once, under the first team's `defaults`, and the others repeat it by a YAML anchor. The draft
// has no top-level `defaults`, so it can lie beside other files.
//
// It never drafts a pattern, since that is a grant to folders that do not exist yet.
package discover
