package guard

import "testing"

// Detection does not know these by name, so only the guard can say that an approval must cover every file.
func TestOwnProgramsAreReportedAfterInit(t *testing.T) {
	for code, want := range map[string]bool{
		`data "shell_script" "a" {}`:                             true,
		`provider "kubernetes" { config_path = "kubeconfig" }`:   true,
		`provider "other" { credential_process = "./login" }`:    true,
		`provider "other" { config_path = "settings.yaml" }`:     false,
		`resource "terraform_data" "shell_script" { input = 1 }`: false,
	} {
		reg, workspace := load(t, "    allow: {programs: true}")
		if found, runs := Downloaded(tree(code), reg, workspace); runs != want || len(found) > 0 {
			t.Errorf("%s: got %t and %v, want %t", code, runs, found, want)
		}
	}
}
