package iam

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestAPlanIsDeniedTheApplySecrets(t *testing.T) {
	const manager, store = "arn:aws:secretsmanager:us-east-1:111111111111:secret:", "arn:aws:ssm:us-east-1:111111111111:parameter/"
	reg, ws := example()
	ws.Secrets.Plan = map[string]registry.SecretARN{"A": manager + "shared-AbCdEf"}
	ws.Secrets.Apply = map[string]registry.SecretARN{"A": manager + "shared", "B": manager + "write", "C": store + "write"}
	for phase, denied := range map[registry.Phase]Effect{registry.Plan: Deny, registry.Apply: Allow} {
		text, err := SessionPolicy(reg, ws, phase)
		if err != nil {
			t.Fatal(err)
		}
		for request, want := range map[string]Effect{
			"secretsmanager:GetSecretValue " + manager + "shared-AbCdEf": Allow,
			"secretsmanager:GetSecretValue " + manager + "write-AbCdEf":  denied,
			"ssm:GetParameter " + store + "write":                        denied,
			"ssm:GetParameterHistory " + store + "write":                 denied,
		} {
			if action, resource, _ := strings.Cut(request, " "); evaluate(t, text, action, resource) != want {
				t.Errorf("%s: %s does not evaluate to %s", phase, request, want)
			}
		}
	}
}

func TestFirstStatePolicyOnlyCreates(t *testing.T) {
	reg, ws := example()
	ws.State.CLIWorkspace = "blue"
	const want = `{"Version":"2012-10-17","Statement":[` +
		`{"Effect":"Allow","Action":["s3:PutObject"],"Resource":["arn:aws:s3:::storage/env:/blue/prod.tfstate"],"Condition":{"Null":{"s3:if-none-match":["false"]}}},` +
		`{"Effect":"Allow","Action":["kms:GenerateDataKey"],"Resource":["*"],"Condition":{"StringLike":{"kms:ViaService":["s3.*.amazonaws.com"]}}}]}`
	if got, err := FirstStatePolicy(reg, ws); got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
