package awsclient

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
)

// HowToSignIn is the fix for credentials that are missing or have expired.
const HowToSignIn = "Sign in, as with `aws sso login`, and set AWS_PROFILE. Or put keys in the environment."

// ErrNoCredentials says that the person has none at all.
var ErrNoCredentials = fmt.Errorf("no AWS credentials. %s", HowToSignIn)

// SignIn finds the settings and credentials that the AWS CLI would use. The profile may be empty.
func SignIn(ctx context.Context, region, profile string) (aws.Config, aws.Credentials, error) {
	cfg, err := userConfig(ctx, region, profile, idleTimeout)
	if err != nil {
		return cfg, aws.Credentials{}, fmt.Errorf("cannot load your AWS settings: %w", err)
	}
	held, err := Credentials(ctx, cfg)
	return cfg, held, err
}

// Credentials reads a person's credentials, so that their lack is not reported as the failure of some later call.
func Credentials(ctx context.Context, cfg aws.Config) (aws.Credentials, error) {
	held, err := cfg.Credentials.Retrieve(ctx)
	switch {
	case err == nil:
		return held, nil
	// An EC2 instance's role is the SDK's last resort, and its error would send a person to look for one.
	case aws.IsCredentialsProvider(cfg.Credentials, (*ec2rolecreds.Provider)(nil)):
		return held, ErrNoCredentials
	}
	return held, fmt.Errorf("your AWS credentials cannot be used: %w. %s", err, HowToSignIn)
}

func userConfig(ctx context.Context, region, profile string, idle time.Duration) (aws.Config, error) {
	// The loader can add AWS_CA_BUNDLE only to the SDK's own kind of client, which it then signs in with. That kind's
	// read timeout suits those small calls, and would cut off a long upload.
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithSharedConfigProfile(profile),
		config.WithHTTPClient(transport().WithReadTimeout(idle)))
	if loaded, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		cfg.HTTPClient = idleTimeoutClient{next: loaded.WithReadTimeout(0), idle: idle}
	}
	return cfg, err
}
