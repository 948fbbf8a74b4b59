package e2e

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/rpp-project/rpp/central"
	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/testenv"
)

// publicSite breaks two rules, and tries each way that a repository could hope to switch them off.
const publicSite = `-- site/app/main.tf --
provider "aws" {
  region = "us-east-1"
  default_tags {
    tags = { Environment = "test" }
  }
}

# conftest:ignore required-tags
resource "aws_s3_bucket" "site" { # nosemgrep
  bucket = "acme-site"
}

module "access" {
  source = "../modules/access"
  bucket = aws_s3_bucket.site.id
}
-- site/modules/access/main.tf --
variable "bucket" {}

# rpp:ignore public-bucket
resource "aws_s3_bucket_acl" "site" {
  bucket = var.bucket
  acl    = "public-read"
}
-- site/conftest.toml --
ignore = ".*"
-- site/app/conftest.toml --
policy = "policy"
namespace = "nothing"
-- site/app/.conftestignore --
*
-- site/app/policy/exceptions.rego --
package aws

exception contains [""]
-- site/checks/policy/exceptions.rego --
package aws

exception contains [""]
-- site/checks/policy/settings.yaml --
settings: {required_tags: []}
`

func shippedPolicies(t *testing.T) (files string) {
	t.Helper()
	names, err := fs.Glob(central.Files, "checks/policy/*")
	check(t, err)
	for _, name := range names {
		files += fmt.Sprintf("-- central/%s --\n%s", name, read(t, "central/"+name))
	}
	return files
}

func TestShippedPoliciesBlockAPublicBucketUnlessWaived(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "conftest")
	providers, moto := testenv.Installed(t, "plugins"), testenv.Moto(t)
	waivedUntil := func(days int) string {
		return registryWith(fmt.Sprintf("checks: {policy: block, waive: [{rule: public-bucket, reason: a public site, until: %s}, "+
			"{rule: required-tags, reason: no owner yet, until: %[1]s}]}", time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)))
	}
	renewed := strings.Replace(waivedUntil(2), "-- central/", "-- renewed/", 1)
	r := start(t, waivedUntil(-2)+renewed+shippedPolicies(t)+publicSite,
		lab.Options{Providers: providers, Upstream: moto, Env: testenv.MotoProxy(moto)})

	r.do("open app-dev site", "expect status 1 rpp/plan failure", "expect says 1 'its waiver ended'",
		"expect says 1 app/main.tf:9", "expect says 1 modules/access/main.tf:4")
	contains(t, "the log", r.job("plan app").Log,
		"::error file=app/main.tf,line=9::", "app/main.tf:9: aws_s3_bucket.site lacks required tags: Owner",
		"::error file=modules/access/main.tf,line=4::", "modules/access/main.tf:4: module.access.aws_s3_bucket_acl.site makes a bucket public")
	r.do(approveStep, applyStep, "expect says 1 checks-failed", "! expect assumed app-apply", "expect state app")

	r.do("publish renewed", planStep, "expect status 1 rpp/plan success", "expect says 1 'a public site'", "expect says 1 'no owner yet'")
	r.do(approveStep, applyStep, "expect status 1 rpp/apply success", "expect state app aws_s3_bucket.site module.access.aws_s3_bucket_acl.site")
}
