package iam

import (
	"reflect"
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestOnlyThePlansEntryRoleReadsTheChecksSecrets(t *testing.T) {
	const key, token = "arn:aws:secretsmanager:us-east-1:999999999999:secret:model-AbCdEf", "arn:aws:secretsmanager:us-east-1:999999999999:secret:localstack-AbCdEf"
	reg := estate("111111111111:role/{team}-%s", "{name}/terraform.tfstate")
	reg.Pipeline.Model = &registry.Model{APIKey: key}
	reg.Pipeline.Emulator = &registry.Emulator{Kind: registry.LocalStack, Token: token}
	in, found := Design(reg)
	if in == nil {
		t.Fatal(found)
	}
	for _, secret := range []string{key, token} {
		var readers []registry.RoleARN
		for _, role := range in.Roles {
			if grants(role.Policy, "secretsmanager:GetSecretValue", secret) {
				readers = append(readers, role.ARN)
			}
		}
		if len(readers) != 1 || readers[0] != "arn:aws:iam::999999999999:role/RPPActionsRole-plan-infra" {
			t.Errorf("%s is read by %q", secret, readers)
		}
	}
}

// Both phases read an emergency team, which may be a GitHub team that owns nothing.
func TestPromotionsAndExceptionsNeedNoMoreAccess(t *testing.T) {
	const key = "arn:aws:secretsmanager:us-east-1:999999999999:secret:app-AbCdEf"
	reg := estate("111111111111:role/{team}-%s", "{name}/terraform.tfstate")
	reg.Pipeline.GitHubApp = &registry.GitHubApp{ID: 1, PrivateKey: key}
	before, _ := Design(reg)
	reg.Teams = map[registry.TeamName]*registry.Team{"sre": {GitHub: []registry.GitHubTeam{"acme/sre"}}}
	all := reg.All()
	all[0].NoApprovals = true
	all[1].Apply, all[1].Emergency, all[1].PromoteFrom = registry.AfterMerge, "sre", []registry.WorkspaceName{all[0].Name}
	after, found := Design(reg)
	if after == nil || !reflect.DeepEqual(before, after) {
		t.Fatalf("the design differs:\n%s", found)
	}
	for _, role := range after.Roles {
		if grants(role.Policy, "secretsmanager:GetSecretValue", key) != (role.Kind == EntryRole) {
			t.Errorf("only the entry roles must read the App's key: %s", role.ARN)
		}
	}
}

func TestATrustThatIsTooLongIsRefused(t *testing.T) {
	reg := estate("111111111111:role/{team}-%s", "{name}/terraform.tfstate")
	reg.Pipeline.Issuer = "https://git.example.com/" + strings.Repeat("i", 230)
	reg.Pipeline.Ref = "refs/heads/" + strings.Repeat("b", 240)
	if in, found := Design(reg); in != nil || !strings.Contains(found.String(), "Shorten pipeline.ref") {
		t.Errorf("got %s", found)
	}
}
