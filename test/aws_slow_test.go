//go:build slow

package e2e

import (
	"slices"
	"testing"
)

// The provider waits a minute for a load balancer, even on moto.
func TestAWSProviderWithLoadBalancer(t *testing.T) {
	t.Parallel()
	applyOnMoto(t, platform+`-- platform/app/balancer.tf --
resource "aws_lb" "front" {
  name     = "orders-front"
  internal = true
  subnets  = aws_subnet.zone[*].id
}
`, slices.Concat(platformResources, []resource{
		{"aws_lb.front", "elasticloadbalancing", "/", "Action=DescribeLoadBalancers&Version=2015-12-01", "<LoadBalancerName>orders-front</LoadBalancerName>"},
	}))
}
