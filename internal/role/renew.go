package role

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"
	"golang.org/x/sync/singleflight"
)

const (
	// renewalWait is how long a caller waits for a renewal while the old credentials still work. The AWS CLI gives a
	// credentials endpoint two seconds.
	renewalWait = time.Second
	// pausesPerLifetime spaces out failing renewals: 30 s apart for a session of an hour.
	pausesPerLifetime = 120
)

// renewer holds credentials, and renews them when they are asked for in the second half of their life. That is
// before the SDKs' own windows of 5 to 15 minutes, so a client that comes back early gets new ones. The SDK's cache
// would not do: its window is fixed, and it reports an expiry that is not the real one.
type renewer struct {
	fetch  func(context.Context) (aws.Credentials, error)
	flight singleflight.Group

	mu       sync.Mutex
	current  aws.Credentials
	lifetime time.Duration
	renewAt  time.Time
}

func newRenewer(first aws.Credentials, fetch func(context.Context) (aws.Credentials, error)) *renewer {
	r := &renewer{fetch: fetch}
	r.keep(first)
	return r
}

// Retrieve implements aws.CredentialsProvider.
func (r *renewer) Retrieve(ctx context.Context) (aws.Credentials, error) {
	held, due := r.held()
	if !due {
		return held, nil
	}
	// The renewal outlives its caller: others wait for it, and a cancelled Terraform must still save its state.
	renewal := r.flight.DoChan("", func() (any, error) { return r.renew(context.WithoutCancel(ctx)) })
	timeout := time.After(min(renewalWait, time.Until(held.Expires)/2))
	for {
		select {
		case result := <-renewal:
			if result.Err == nil {
				return result.Val.(aws.Credentials), nil
			}
			if !held.Expired() {
				return held, nil
			}
			return aws.Credentials{}, fmt.Errorf("the AWS session expired and could not be renewed: %w", result.Err)
		case <-timeout:
			if !held.Expired() {
				return held, nil
			}
		case <-ctx.Done():
			return aws.Credentials{}, ctx.Err()
		}
	}
}

func (r *renewer) held() (held aws.Credentials, due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current, r.current.Expired() || time.Now().After(r.renewAt)
}

func (r *renewer) renew(ctx context.Context) (aws.Credentials, error) {
	fresh, err := r.fetch(ctx)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.renewAt = time.Now().Add(r.lifetime / pausesPerLifetime)
		return aws.Credentials{}, err
	}
	r.keep(fresh)
	return fresh, nil
}

func (r *renewer) keep(fresh aws.Credentials) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = fresh
	r.lifetime = time.Until(fresh.Expires)
	r.renewAt = time.Now().Add(r.lifetime / 2)
}

func credentialsOf(issued *types.Credentials) (aws.Credentials, error) {
	if issued == nil || issued.Expiration == nil {
		return aws.Credentials{}, errors.New("STS answered without credentials")
	}
	return aws.Credentials{
		AccessKeyID:     aws.ToString(issued.AccessKeyId),
		SecretAccessKey: aws.ToString(issued.SecretAccessKey),
		SessionToken:    aws.ToString(issued.SessionToken),
		CanExpire:       true,
		Expires:         *issued.Expiration,
	}, nil
}
