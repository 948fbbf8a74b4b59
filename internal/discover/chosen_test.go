package discover

import "testing"

func TestVarFilesChooseModulesAndKeys(t *testing.T) {
	result, _, draft := draftOf(t, files{
		"app/main.tofu": s3(`bucket = "states"`, `key = format("%s.tfstate", var.stage)`, `region = "eu-west-2"`) +
			"variable \"stage\" {}\nmodule \"m\" {\n source = \"../modules/${var.stage}\"\n}\n",
		"app/dev.tfvars": `stage = "dev"`, "app/prod.tfvars": `stage = "prod"`,
		"modules/dev/main.tf": `provider "aws" {}`, "modules/prod/main.tf": s3(),
	})
	if len(result.Workspaces) != 2 || len(result.Unsupported) > 0 {
		t.Fatalf("want two workspaces and no other root, got:\n%s", draft)
	}
	for _, w := range result.Workspaces {
		if w.State.Key != w.label+".tfstate" || w.lacks(CLIWorkspace) {
			t.Errorf("%s does not have its var file's state:\n%s", w.Name, draft)
		}
	}
}
