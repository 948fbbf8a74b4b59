// Package role walks the role chain: from GitHub's OIDC token to the repository's entry role, and from there to a
// workspace's role, whose credentials it hands to Terraform through a loopback endpoint.
package role

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/cenkalti/backoff/v5"

	"github.com/rpp-project/rpp/internal/awsclient"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// sessionSeconds is the longest that STS lets a chained session last.
const sessionSeconds = 3600

// Installation says where the pipeline's entry roles and records are.
type Installation struct{ Account, Region, Bucket string }

// Entry is a job's session of its repository's entry role.
type Entry struct {
	// Claims can be trusted: STS accepted the token that they were read from.
	Claims Claims
	// Role is the entry role itself.
	Role registry.RoleARN

	phase       registry.Phase
	region      string
	credentials *renewer
}

// Enter trades GitHub's OIDC token for the entry role of the repository that the token names.
func Enter(ctx context.Context, at Installation, source TokenSource, phase registry.Phase) (*Entry, error) {
	// The retries for the token and those for the role share one deadline.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	token, err := source.token(ctx)
	if err != nil {
		return nil, err
	}
	claims, err := readClaims(token)
	if err != nil {
		return nil, err
	}
	entry := &Entry{
		Claims: claims,
		phase:  phase,
		region: at.Region,
		Role:   iam.PartitionOf(at.Region).Role(at.Account, iam.EntryRoleName(claims.Repo, phase)),
	}
	first, err := entry.exchange(ctx, token)
	if err != nil {
		return nil, err
	}
	entry.credentials = newRenewer(first, func(ctx context.Context) (aws.Credentials, error) {
		fresh, err := source.token(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		return entry.exchange(ctx, fresh)
	})
	return entry, nil
}

// Config is for clients that act as the entry role. Its credentials renew themselves.
func (e *Entry) Config() aws.Config { return newConfig(e.region, e.credentials) }

func (e *Entry) exchange(ctx context.Context, token string) (aws.Credentials, error) {
	client := sts.NewFromConfig(newConfig(e.region, nil))
	answer, err := retryWithJitter(ctx, func(ctx context.Context) (*sts.AssumeRoleWithWebIdentityOutput, error) {
		answer, err := client.AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
			RoleArn:          aws.String(string(e.Role)),
			RoleSessionName:  aws.String(fmt.Sprintf("rpp-%s-%d-%d", e.phase, e.Claims.RunID, e.Claims.RunAttempt)),
			WebIdentityToken: aws.String(token),
			DurationSeconds:  aws.Int32(sessionSeconds),
		})
		if code, _ := refusal(err); err != nil && code != invalidToken && code != issuerUnreachable {
			return nil, backoff.Permanent(err)
		}
		return answer, err
	})
	if err != nil {
		return aws.Credentials{}, e.explainEntry(err)
	}
	return credentialsOf(answer.Credentials)
}

// newConfig is built by hand because the SDK's loader would also look at the environment's keys, the shared files
// and the metadata service, all of which a caller's runner controls.
func newConfig(region string, credentials aws.CredentialsProvider) aws.Config {
	config := aws.Config{
		Region:      region,
		Credentials: credentials,
		HTTPClient:  awsclient.Shared,
		Retryer: func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxAttempts = attempts
				o.MaxBackoff = 2 * time.Second
				// A session renews itself for hours with one client, which an outage must not leave without retries.
				o.RateLimiter = ratelimit.None
			})
		},
	}
	if endpoint := os.Getenv("AWS_ENDPOINT_URL"); endpoint != "" {
		config.BaseEndpoint = &endpoint
	}
	return config
}
