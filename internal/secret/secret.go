// Package secret reads a value from Secrets Manager or from SSM's Parameter Store.
package secret

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/registry"
)

// readTimeout covers every try of one read.
const readTimeout = 20 * time.Second

// Read gives a secret's current text. It asks in the ARN's region, whatever the config's is. The caller masks it.
func Read(ctx context.Context, config aws.Config, name registry.SecretARN) (string, error) {
	parsed, err := arn.Parse(string(name))
	if err != nil || parsed.Service != "secretsmanager" && parsed.Service != "ssm" {
		// What stands in an ARN's place may be the secret itself.
		return "", errors.New("a secret must be named by its Secrets Manager or SSM ARN")
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	config.Region = parsed.Region
	read := secretValue
	if parsed.Service == "ssm" {
		read = parameterValue
	}
	value, err := read(ctx, config, parsed)
	var answer smithy.APIError
	switch {
	case errors.As(err, &answer):
		return "", fmt.Errorf("AWS answered %s (%s) when asked for %s", answer.ErrorCode(), answer.ErrorMessage(), name)
	case err != nil:
		return "", fmt.Errorf("AWS did not answer when asked for %s: %w", name, err)
	case value == "":
		return "", fmt.Errorf("%s holds no text: store the secret as a string", name)
	}
	return value, nil
}

func secretValue(ctx context.Context, config aws.Config, name arn.ARN) (string, error) {
	answer, err := secretsmanager.NewFromConfig(config).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: new(name.String())})
	if err != nil {
		return "", err
	}
	return aws.ToString(answer.SecretString), nil
}

func parameterValue(ctx context.Context, config aws.Config, name arn.ARN) (string, error) {
	answer, err := ssm.NewFromConfig(config).GetParameter(ctx, &ssm.GetParameterInput{Name: new(name.String()), WithDecryption: new(true)})
	if err != nil || answer.Parameter == nil {
		return "", err
	}
	return aws.ToString(answer.Parameter.Value), nil
}
