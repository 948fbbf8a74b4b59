package registry

import (
	"strings"
	"testing"
)

func TestSteeringVariablesInAnyCase(t *testing.T) {
	for name := range strings.FieldsSeq(`TF_REATTACH_PROVIDERS TF_ENCRYPTION TERRAFORM_CONFIG GRPC_GO_LOG_SEVERITY_LEVEL AWS_CONFIG_FILE BOTO_CONFIG
		GIT_CONFIG_COUNT HGRCPATH LD_AUDIT DYLD_INSERT_LIBRARIES ALL_PROXY CURL_HOME NODE_EXTRA_CA_CERTS RES_OPTIONS PATH USERPROFILE _JAVA_OPTIONS GOGC`) {
		if reservedVariableProblem(name) == "" || reservedVariableProblem(strings.ToLower(name)) == "" {
			t.Errorf("a secret may set %s", name)
		}
	}
	for name := range strings.FieldsSeq("GOOGLE_CREDENTIALS VAULT_TOKEN TFE_TOKEN PAGERDUTY_TOKEN SSH_PRIVATE_KEY PGPASSWORD") {
		if problem := reservedVariableProblem(name); problem != "" {
			t.Errorf("%s %s", name, problem)
		}
	}
}
