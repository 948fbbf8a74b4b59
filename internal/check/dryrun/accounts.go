package dryrun

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/rpp-project/rpp/internal/registry"
)

// placeholder stands for every key and secret.
const placeholder = "rpp-dry-run-placeholder"

// accounts chooses the emulator's account for a role. The zero value keeps the role's own, so that
// allowed_account_ids and ARNs in the code hold. An emulator reads the account from a key id of twelve digits.
type accounts struct{ only string }

func newAccount() accounts { return accounts{only: fmt.Sprint(1e11 + rand.Int64N(9e11))} }

func (a accounts) keyID(role registry.RoleARN) string {
	return cmp.Or(a.only, strings.Split(string(role), ":")[4])
}

func (a accounts) environment(workspace *registry.Workspace) map[string]string {
	env := map[string]string{
		"AWS_ACCESS_KEY_ID": a.keyID(workspace.Roles.Apply), "AWS_SECRET_ACCESS_KEY": placeholder,
		// The provider would try a call that the emulator lacks 25 times.
		"AWS_MAX_ATTEMPTS": "3",
	}
	// Only the plan's secrets: the session gives placeholders for those of the apply, as in the real plan.
	for name := range workspace.Secrets.Plan {
		if strings.HasPrefix(name, "TF_VAR_") {
			env[name] = placeholder
		}
	}
	return env
}

func (a accounts) profiles(workspace *registry.Workspace) string {
	var file strings.Builder
	for name, roles := range workspace.Profiles {
		fmt.Fprintf(&file, "[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\n", name, a.keyID(roles.Apply), placeholder)
	}
	return file.String()
}
