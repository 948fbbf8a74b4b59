package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func sample(t *testing.T, name string, replacements ...string) *registry.Registry {
	t.Helper()
	content, err := os.ReadFile("../registry/testdata/" + name)
	path := filepath.Join(t.TempDir(), "registry.yaml")
	if err != nil || os.WriteFile(path, []byte(strings.NewReplacer(replacements...).Replace(string(content))), 0o600) != nil {
		t.Fatal(err)
	}
	reg, found := registry.Load(path)
	if reg == nil {
		t.Fatal(found)
	}
	return reg
}

func TestWords(t *testing.T) {
	const estate, every = "estate.yaml", "every-field.yaml"
	for _, c := range []struct{ file, old, now, want, back string }{
		{estate, "storage-lead]", "storage-lead, storage-ops]", "grants owners storage-ops may now approve and apply [shop-dev shop-prod svc-billing-dev svc-billing-prod svc-{folder}-dev svc-{folder}-prod]", "takes_away owners storage-ops may no longer"},
		{estate, "approvals: 2, ", "", "grants approvals needs 1 approval, where it needed 2 [shop-prod svc-billing-prod svc-{folder}-prod]", "takes_away approvals needs 2"},
		{estate, "022222222222", "444444444444", "grants roles applies may now run as arn:aws:iam::444444444444:role/storage-prod-apply", "takes_away roles applies may no longer run as arn:aws:iam::444"},
		{estate, "role/state-writer", "role/w", "grants roles applies may now reach the state as", "takes_away roles"},
		{estate, "services/{folder}/", "s/{folder}/", "grants states applies may now write the state s3://acme-tfstate/s/*/dev.tfstate [svc-{folder}-dev]", "grants states its code may now read the state of svc-billing-dev, s3://acme-tfstate/services/billing/dev.tfstate [shop-dev]"},
		{estate, "[self-hosted, vpc]", "[self-hosted]", "grants roles the runner Private [self-hosted] may now hold", "grants pipeline pipeline.runners.Private goes from"},
		{estate, "  shop:", "  store:", "grants workspaces is new, and needs 2 approvals [store-prod]", "takes_away workspaces is removed"},
		{estate, `label: "{env}"`, "label: [1]", `changes settings vars.label goes from "{env}" to [1]`, "changes settings"},
		{every, "[aws eks get-token]", "true", "grants allow its code may now run any program [storage-prod]", `grants allow its code may now run the program "aws eks get-token"`},
		{every, "policy: block", "policy: advise", "grants checks the check policy no longer blocks", "takes_away checks the check policy now blocks"},
		{every, "[create, Delete]", "[create]", "grants approvals a change to aws_iam_* [create delete] no longer needs the approval of team security too", "takes_away approvals"},
		{every, "    emergency: Security\n", "", "takes_away owners the members of @acme/security may no longer apply alone", "grants owners the members of @acme/security may now apply alone"},
		{every, "approvals: none", "approvals: 1", "takes_away approvals", "grants approvals needs no approval"},
		{every, "until: 2030-01-31", "until: 2031-01-31", "grants checks its code may now break the rule s3.public-read until 2031-01-31", "grants checks"},
		{every, "{team}/read", "{team}/write", "grants secrets plans may now read the secret", "takes_away secrets"},
	} {
		old, now := sample(t, c.file), sample(t, c.file, c.old, c.now)
		for want, changes := range map[string][]Change{c.want: Between(old, now), c.back: Between(now, old)} {
			if got := fmt.Sprint(changes); !strings.Contains(got, want) {
				t.Errorf("%s: want %q in %s", c.old, want, got)
			}
		}
		if changes := Between(old, sample(t, c.file, "\n", "\r\n")); len(changes) > 0 {
			t.Errorf("the same registry gives %v", changes)
		}
	}
}

func TestAFolderBetweenAPatternAndAnEntry(t *testing.T) {
	const shop = "  shop:"
	spelled := func(key string) *registry.Registry {
		return sample(t, "estate.yaml", shop, "  payments: {team: storage, approvals: 2, environments: [dev], dir: services/payments, state: {key: "+key+"}}\n"+shop)
	}
	plain := sample(t, "estate.yaml")
	ignoring := sample(t, "estate.yaml", "\nworkspaces:", "\nrepos: {acme/infra: {ignore: [services/legacy]}}\nworkspaces:")
	for want, changes := range map[string][]Change{
		"grants workspaces goes to a pattern, with its state, as svc-payments-dev":    Between(spelled("services/payments/dev.tfstate"), plain),
		"grants approvals needs 1 approval, where it needed 2 [payments-dev]":         Between(spelled("services/payments/dev.tfstate"), plain),
		"takes over the folder and the state of svc-payments-dev":                     Between(plain, spelled("services/payments/dev.tfstate")),
		"grants workspaces leaves its folder to the pattern svc":                      Between(spelled("other"), plain),
		"takes_away workspaces takes its folder from the pattern svc":                 Between(plain, spelled("other")),
		"grants workspaces may now take a root in services/legacy, which was ignored": Between(ignoring, plain),
	} {
		if got := fmt.Sprint(changes); !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}
