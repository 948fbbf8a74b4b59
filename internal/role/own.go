package role

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Own makes a session of a person's own credentials, so that an Endpoint can serve them.
func Own(ctx context.Context, config aws.Config) (*Session, error) {
	fetch := func(ctx context.Context) (aws.Credentials, error) {
		held, err := config.Credentials.Retrieve(ctx)
		// The endpoint's protocol has no way to say that a key lasts for ever.
		if !held.CanExpire {
			held.CanExpire, held.Expires = true, time.Now().Add(sessionSeconds*time.Second)
		}
		return held, err
	}
	first, err := fetch(ctx)
	if err != nil {
		return nil, err
	}
	return &Session{region: config.Region, credentials: newRenewer(first, fetch)}, nil
}
