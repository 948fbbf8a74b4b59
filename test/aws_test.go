package e2e

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/rpp-project/rpp/internal/lab"
	"github.com/rpp-project/rpp/internal/lab/awssim"
	"github.com/rpp-project/rpp/internal/testenv"
	"github.com/rpp-project/rpp/internal/testenv/moto"
)

//go:embed testdata/aws.txtar
var platform string

// ownRole fails the plan unless the lab's STS and IAM name the job's role, and moto has AWS's own policies.
const ownRole = `-- platform/app/role.tf --
data "aws_caller_identity" "job" {}

data "aws_iam_session_context" "job" {
  arn = data.aws_caller_identity.job.arn

  lifecycle {
    postcondition {
      condition     = startswith(self.issuer_arn, "arn:aws:iam::111111111111:role/app-")
      error_message = "The role is ${self.issuer_arn}."
    }
  }
}

data "aws_iam_policy" "managed" {
  arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
}
`

// resource is something that the apply creates, and the call that lists it.
type resource struct {
	address string
	// service is the name that the call is signed under, and query its form, if the API takes one.
	service, path, query string
	listedAs             string
}

var platformResources = []resource{
	{"aws_s3_bucket.orders", "s3", "/", "", "<Name>acme-orders</Name>"},
	{"aws_iam_policy.read_orders", "iam", "/", "Action=ListPolicies&Scope=Local&Version=2010-05-08", "arn:aws:iam::111111111111:policy/read-orders"},
	{"aws_vpc.main", "ec2", "/", "Action=DescribeVpcs&Version=2016-11-15", "10.42.0.0/16"},
	{"aws_subnet.zone[0]", "ec2", "/", "Action=DescribeSubnets&Version=2016-11-15", "10.42.0.0/24"},
	{"aws_subnet.zone[1]", "ec2", "/", "Action=DescribeSubnets&Version=2016-11-15", "10.42.1.0/24"},
	{"aws_eks_cluster.main", "eks", "/clusters", "", `"orders-cluster"`},
}

func TestAWSProvider(t *testing.T) {
	t.Parallel()
	applyOnMoto(t, platform+ownRole, platformResources)
}

// applyOnMoto takes the change `platform` from plan to apply, and asks moto for each resource before and after.
func applyOnMoto(t *testing.T, files string, resources []resource) {
	t.Helper()
	providers := testenv.Installed(t, "plugins")
	r := start(t, files, lab.Options{Providers: providers, Moto: testenv.Tool(t, moto.Program)})

	r.do("open app-dev platform", "expect status 1 rpp/plan success")
	sessions := r.AWS.Sessions()
	session := sessions[slices.IndexFunc(sessions, func(s awssim.Session) bool { return s.RoleName() == "app-plan" })]
	keys := aws.Credentials{AccessKeyID: session.AccessKeyID, SecretAccessKey: session.SecretAccessKey, SessionToken: session.SessionToken}
	var addresses []string
	for _, resource := range resources {
		r.do("expect says 1 " + resource.address)
		if strings.Contains(resource.listWith(t, r.AWS.URL(), keys), resource.listedAs) {
			t.Errorf("%s exists before the apply", resource.address)
		}
		addresses = append(addresses, resource.address)
	}

	r.do("review app-lead 1 approve", "comment app-dev 1 'rpp apply'", "expect status 1 rpp/apply success",
		"expect state app "+strings.Join(addresses, " "), "expect encrypted app")
	for _, resource := range resources {
		contains(t, "moto's list for "+resource.address, resource.listWith(t, r.AWS.URL(), keys), resource.listedAs)
	}
}

// list asks moto itself, in its default account.
func (r resource) list(t *testing.T, endpoint string) string {
	t.Helper()
	return r.listWith(t, endpoint, aws.Credentials{AccessKeyID: "reader", SecretAccessKey: "reader"})
}

// listWith signs its own request, since the SDK's clients for EC2 and EKS would add minutes to a cold build.
func (r resource) listWith(t *testing.T, endpoint string, keys aws.Credentials) string {
	t.Helper()
	method := http.MethodGet
	if r.query != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, endpoint+r.path, strings.NewReader(r.query))
	check(t, err)
	if r.query != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(r.query)))
	check(t, v4.NewSigner().SignHTTP(t.Context(), keys, request, hash, r.service, lab.Region, time.Now()))
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("listing %s: %s\n%s", r.address, response.Status, body)
	}
	return string(body)
}
