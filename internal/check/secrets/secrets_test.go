package secrets

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestCheck(t *testing.T) {
	const ephemeral, sensitive = "ephemeral = true\n", "sensitive = true\n"
	for _, test := range []struct{ name, body, phases, file, content, want string }{
		{name: "plan secret", body: sensitive, phases: "plan"},
		{name: "both phases", body: ephemeral + "type = map(string)\n", phases: "plan apply"},
		{name: "apply secret", body: ephemeral + "type = string\n", phases: "apply"},
		{name: "no secret", body: ephemeral},
		{name: "ordinary at apply", body: sensitive, phases: "plan apply", want: "not-ephemeral"},
		{name: "ephemeral at plan alone", body: ephemeral, phases: "plan", want: "not-at-apply"},
		{name: "no string at apply alone", body: ephemeral + "type = number\n", phases: "apply", want: "not-at-plan"},
		{name: "not marked", phases: "plan", want: "not-sensitive"},
		{name: "var file", body: sensitive, phases: "plan", file: "a.auto.tfvars", content: "\ufeffkey = 1\r\n", want: "overridden"},
		{name: "registry's vars", body: ephemeral, phases: "apply vars", want: "overridden"},
		{name: "override unmarks", body: ephemeral, phases: "apply", file: "a_override.tf", content: `variable "key" { ephemeral = false }`, want: "not-ephemeral"},
		{name: "override in JSON marks", phases: "apply", file: "override.tf.json", content: `{"variable": {"key": {"ephemeral": true, "type": "string"}}}`},
	} {
		workspace := &registry.Workspace{Dir: "app", Engine: registry.Terraform}
		secrets := map[string]registry.SecretARN{"TF_VAR_key": "arn", "TF_VAR_undeclared": "arn", "API_KEY": "arn"}
		if strings.Contains(test.phases, "plan") {
			workspace.Secrets.Plan = secrets
		}
		if strings.Contains(test.phases, "apply") {
			workspace.Secrets.Apply = secrets
		}
		if strings.Contains(test.phases, "vars") {
			workspace.Vars = map[string]json.RawMessage{"key": json.RawMessage("1")}
		}
		code := fstest.MapFS{"app/main.tf": {Data: []byte("variable \"key\" {\n" + test.body + "}\n")}}
		if test.file != "" {
			code["app/"+test.file] = &fstest.MapFile{Data: []byte(test.content)}
		}
		var rules []string
		for _, finding := range Check(code, nil, workspace) {
			if rules = append(rules, finding.Rule); finding.Place.String() != "app/main.tf:1" {
				t.Errorf("%s: the finding is at %s", test.name, finding.Place)
			}
		}
		if got := strings.Join(rules, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
