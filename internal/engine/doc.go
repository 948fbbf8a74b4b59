// Package engine runs Terraform or OpenTofu on one workspace, with the registry's backend and a private environment.
//
// # The backend
//
// The registry's backend replaces the block in the code, so a role or profile there is not used. It comes through
// `-backend-config`, which keeps rpp's files out of an archive or a `fileset` of the workspace's folder. Only a block with a
// rare argument, or one that the engine's version lacks, gets a file `zz_rpp_override.tf` beside it.
//
// Terraform 1.5 does not know `AWS_ENDPOINT_URL*`, so rpp writes those addresses into its backend.
//
// # What a plan hands to its apply
//
// An apply starts from a fresh export of the commit and downloads no module. The plan brings its modules, its provider lock
// file and the files that it made, such as archives: up to 1 GiB and 200,000 entries. Links stay links. The digest covers
// all of them.
//
// A plan sees its folder as the apply will, so `fileset(path.module, "**")` gives the same in both. After `init`, rpp removes
// the modules' `.git` folders and moves `.terraform/terraform.tfstate` out of the code. For that, a plan runs with
// `TF_DATA_DIR` set: unset it in a program that runs Terraform itself. A file that the plan writes is there at the apply, so
// keep it out of such a pattern.
//
// Whether a file that the plan writes reaches the apply:
//
//   - In the repository, `.terraform` included: Yes, except in the place of the providers, the backend's record or the
//     choice of a CLI workspace.
//   - In the home folder, under a name with no dot first: Yes.
//   - Under `$TMPDIR`, `~/.cache`, `~/go`, `~/snap`, `~/node_modules` or `~/Library`; an archive under another dot name: If
//     a value of the plan holds its path, or its folder's. The rest is taken for a cache.
//   - Any other dot name in the home folder, such as `~/.aws` or `~/.gitconfig`: Never. The plan fails if a value holds its
//     path.
//
// # Old engines
//
// Terraform 1.5.7 and OpenTofu 1.9.1 have each planned and applied in the lab, with a DynamoDB lock on moto. To repeat that,
// put one first on `PATH` and run `TestTheVersionFilesEngineLocksInDynamoDB`, with `RPP_TEST_ENGINE=opentofu` for OpenTofu.
package engine
