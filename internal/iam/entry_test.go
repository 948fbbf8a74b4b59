package iam

import (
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
