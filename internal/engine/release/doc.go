// Package release chooses the version of Terraform or OpenTofu for a workspace, and finds or installs it.
//
// For OpenTofu, `opentofu` in `language { compatible_with }` counts as a `required_version`. OpenTofu 1.13 ignores
// `required_version` in `.tf` files. So does rpp, when the root has `compatible_with`, when its `.tofu` files ask for 1.13
// or later, or when the version file names such a release. That follows OpenTofu's source: the tests run 1.11.
//
// A version file holds one of these, as for tfenv and tofuenv. Blank lines and `#` comments are passed over.
//
//   - `1.11.4`, `v1.11.4`, `1.12.0-rc1`: That release. It must meet `required_version`.
//   - `1.11`: Any 1.11 release.
//   - `latest`, `latest-allowed`: Any release that meets `required_version`.
//   - `latest:^1\.11`: Any release that the expression matches, pre-releases aside. `+` and grep's `\+` are read alike.
//   - `min-required`: The lowest version that `required_version` names and allows.
//
// The `terraform` of tfenv, tofuenv, tenv, asdf or mise counts as not on `PATH`: it would let the repository's files choose
// the program again.
//
// A mirror cannot replace the signing keys.
package release
