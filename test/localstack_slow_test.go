//go:build slow

package e2e

import (
	"strings"
	"testing"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// Each dry run makes the same bucket and the same role.
// LocalStack refuses both a second time, so the later runs get as far as they do only because it was emptied.
func TestDryRunOnLocalStack(t *testing.T) {
	t.Parallel()
	providers := testenv.Installed(t, "plugins")
	registry := strings.Replace(withDryRun(testenv.LocalStack(t), ""), "kind: moto", "kind: localstack", 1)
	const orders = `provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111111111111"]
}

resource "aws_s3_bucket" "orders" {
  bucket = "acme-orders"
  tags   = { team = "app" }
}

resource "aws_iam_role" "orders" {
  name = "orders"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
`
	r := start(t, registry+"-- orders/app/main.tf --\n"+orders+"-- subnet/app/main.tf --\n"+orders+`-- subnet/app/network.tf --
resource "aws_vpc" "shop" {
  cidr_block = "172.20.0.0/16"
}

resource "aws_subnet" "astray" {
  vpc_id     = aws_vpc.shop.id
  cidr_block = "172.21.0.0/24"
}
-- registry/app/registry.tf --
resource "aws_ecr_repository" "orders" {
  name = "orders"
}
`, lab.Options{Providers: providers})
	r.do("open app-dev orders", "expect status 1 rpp/plan success", "! expect says 1 'could not run'",
		"open app-dev subnet", "expect status 2 rpp/plan failure", "expect says 2 InvalidSubnet.Range", "expect printed 'app/network.tf,line=5'",
		"! expect says 2 aws_iam_role.orders:", "! expect says 2 Already",
		// The open-source edition has no ECR, which is no fault of the change.
		"land app-dev orders", "open app-dev registry", "expect status 3 rpp/plan failure", "expect says 3 'the emulator lacks a call'",
		"! expect says 3 apply-failed", "expect state app")
}
