// Package sensitive finds the values that a workspace's run must mask, in its variables and in the states that it uses.
//
// When each source is read:
//
//   - The registry's `secrets`; sensitive and ephemeral variables, in every var file; those of local modules: Before `init`.
//   - Each state under `allow.read_state`, and each that a `terraform_remote_state` reads: Before the plan is shown.
//   - The prior state and the planned values, also of a plan that failed: Before the plan or its error is shown.
//   - The new state: Before the apply's output is shown.
//
// If a remote state cannot be read, all its outputs are masked, and the comment says so.
//
// How a value is masked depends on how plain it is:
//
//   - Six or more mixed characters, or twelve of any kind: Everywhere, also quoted, wrapped, split into lines or taken apart
//     as JSON.
//   - A shorter word or number: As a whole word, and never in an attribute's name.
//   - A common word such as `admin`, under four bytes, or a number under 100: As a whole quoted string or a whole line.
//   - A common word or a port inside a sensitive map or document: Only under a key such as `password`.
//   - A JSON document that `data "external"` returned and the code then marked: Only its fields with a name such as
//     `password`.
//   - A key of a sensitive map: Where it stands with its value, and in an error, unless it is made of common words.
//
// Where a function fails on a sensitive value that no source has, its own words are withheld.
//
// Older engines may not mark, in a state, what only a provider's schema calls sensitive.
package sensitive
