package tfcode

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rpp-project/rpp/internal/registry"
)

func TestSensitiveValuesOfLocalModules(t *testing.T) {
	code := fstest.MapFS{
		"app/terraform.tfvars": {Data: []byte(`plain = "from-a-file"`)},
		"app/main.tf": {Data: []byte(`
variable "plain" {}
module "db" {
  source   = "../db"
  name     = "orders"
  pin      = 48213377
  password = "${var.plain}!"
  token    = terraform_data.later.output
}`)},
		"db/main.tf": {Data: []byte(`
variable "name" {}
variable "pin" { sensitive = true }
variable "password" { sensitive = true }
variable "token" { sensitive = true }`)},
	}
	got := slices.Sorted(slices.Values(SensitiveValues(code, &registry.Workspace{Dir: "app", Engine: registry.Terraform})))
	if want := []string{`"from-a-file!"`, "48213377"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
