package doctor

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	awsiam "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/rpp-project/rpp/internal/awsclient"
	"github.com/rpp-project/rpp/internal/diag"
	"github.com/rpp-project/rpp/internal/iam"
	"github.com/rpp-project/rpp/internal/registry"
)

// Access says how to reach the accounts that the user's own credentials are not in.
type Access struct {
	// Profiles and Roles are by account id.
	Profiles, Roles map[string]string
	// RoleName is assumed in every other account.
	RoleName string
}

const (
	callTimeout = 30 * time.Second
	maxAttempts = 6
)

// account holds credentials that STS has said are in it. IAM looks a role up in the caller's account, so any others
// would have a role of the same name checked in its place.
type account struct {
	id     string
	config aws.Config
	iam    *awsiam.Client
}

type accounts struct {
	Access
	region string
	own    func() (*account, error)
	open   func(id string) (*account, error)

	mu     sync.Mutex
	opened map[string]func() (*account, error)
}

func newAccounts(ctx context.Context, pipeline *registry.Pipeline, access Access) *accounts {
	a := &accounts{Access: access, region: pipeline.Region, opened: map[string]func() (*account, error){}}
	a.own = sync.OnceValues(func() (*account, error) { return a.load(ctx, "") })
	a.open = func(id string) (*account, error) {
		found, err := a.credentials(ctx, id)
		if err == nil && found.id != id {
			return nil, fmt.Errorf("the credentials are of account %s", found.id)
		}
		return found, err
	}
	return a
}

func (a *accounts) get(id string) (*account, error) {
	a.mu.Lock()
	if a.opened[id] == nil {
		a.opened[id] = sync.OnceValues(func() (*account, error) { return a.open(id) })
	}
	open := a.opened[id]
	a.mu.Unlock()
	return open()
}

// enter gives nil for an account that is out of reach. The finding is the same for each of the account's roles, so
// the report shows it once.
func (a *accounts) enter(id string, t *task) *account {
	found, err := a.get(id)
	if err != nil {
		t.notChecked(diag.Place{File: "account " + id}, string(t.check), err,
			fmt.Sprintf("Sign in to it, or give --profile %s=PROFILE or --assume-role ROLE.", id))
		return nil
	}
	return found
}

func (a *accounts) credentials(ctx context.Context, id string) (*account, error) {
	if profile := a.Profiles[id]; profile != "" {
		return a.load(ctx, profile)
	}
	own, err := a.own()
	if err != nil {
		return nil, err
	}
	role := a.Roles[id]
	if role == "" && a.RoleName != "" && own.id != id {
		role = string(iam.PartitionOf(a.region).Role(id, a.RoleName))
	}
	if role == "" {
		return own, nil
	}
	cfg := own.config.Copy()
	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(own.config), role,
		func(options *stscreds.AssumeRoleOptions) { options.RoleSessionName = "rpp-doctor" }))
	return identify(ctx, cfg)
}

func (a *accounts) load(ctx context.Context, profile string) (*account, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(a.region), config.WithSharedConfigProfile(profile),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(callTimeout)),
		config.WithRetryer(func() aws.Retryer {
			// Throttling is to be expected with thousands of roles, and must not use up the SDK's quota of retries.
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.MaxAttempts, o.MaxBackoff, o.RateLimiter = maxAttempts, 3*time.Second, ratelimit.None
			})
		}))
	if err == nil {
		_, err = awsclient.Credentials(ctx, cfg)
	}
	if err != nil {
		return nil, err
	}
	return identify(ctx, cfg)
}

func identify(ctx context.Context, cfg aws.Config) (*account, error) {
	who, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, err
	}
	return &account{id: aws.ToString(who.Account), config: cfg, iam: awsiam.NewFromConfig(cfg)}, nil
}

// accountOf takes an ARN that the registry has validated.
func accountOf(role registry.RoleARN) string { return strings.Split(string(role), ":")[4] }
