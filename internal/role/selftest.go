package role

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/rpp-project/rpp/internal/registry"
)

// shortestSeconds is the shortest session that STS gives.
const shortestSeconds = 900

// Claims asks for a token and reads it. Nobody has checked its signature, so they are only for showing.
func (s TokenSource) Claims(ctx context.Context) (Claims, error) {
	token, err := s.token(ctx)
	if err != nil {
		return Claims{}, err
	}
	return readClaims(token)
}

// TryHop assumes a further role, as a provider would, and drops the credentials.
func (s *Session) TryHop(ctx context.Context, further registry.RoleARN) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := sts.NewFromConfig(s.Config()).AssumeRole(ctx, &sts.AssumeRoleInput{
		RoleArn: aws.String(string(further)), RoleSessionName: aws.String("rpp-self-test"), DurationSeconds: aws.Int32(shortestSeconds),
	})
	if code, message := refusal(err); code != "" {
		return fmt.Errorf("AWS refused it: %s: %s", code, message)
	}
	return err
}
