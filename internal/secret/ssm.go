package secret

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/cenkalti/backoff/v5"

	"github.com/rpp-project/rpp/internal/awsclient"
)

// The SDK's SSM client would add 1.2 MB to a binary that every job downloads, so its one call is made here.

const maxAnswerBytes = 1 << 20

// parameterValue repeats the call for the errors, and as often, as the config's retryer says.
func parameterValue(ctx context.Context, config aws.Config, name arn.ARN) (string, error) {
	var retryer aws.Retryer = retry.NewStandard()
	if config.Retryer != nil {
		retryer = config.Retryer()
	}
	return backoff.Retry(ctx, func() (string, error) {
		value, err := getParameter(ctx, config, name)
		if err != nil && !retryer.IsErrorRetryable(err) {
			err = backoff.Permanent(err)
		}
		return value, err
	}, backoff.WithMaxTries(uint(retryer.MaxAttempts())))
}

func getParameter(ctx context.Context, config aws.Config, name arn.ARN) (string, error) {
	request, err := parameterRequest(ctx, config, name)
	if err != nil {
		return "", err
	}
	response, err := cmp.Or(config.HTTPClient, awsclient.Shared).Do(request)
	if err != nil {
		return "", &smithyhttp.RequestSendError{Err: err}
	}
	defer response.Body.Close()
	var answer struct {
		Type      string `json:"__type"`
		Message   string
		Parameter struct{ Value string }
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer)
	if response.StatusCode == http.StatusOK {
		return answer.Parameter.Value, err
	}
	// A type can have a namespace before it.
	code := answer.Type[strings.LastIndex(answer.Type, "#")+1:]
	return "", &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: response},
		Err:      &smithy.GenericAPIError{Code: cmp.Or(code, response.Status), Message: cmp.Or(answer.Message, response.Status)},
	}
}

func parameterRequest(ctx context.Context, config aws.Config, name arn.ARN) (*http.Request, error) {
	body, err := json.Marshal(struct {
		Name           string
		WithDecryption bool
	}{name.String(), true})
	if err != nil {
		return nil, err
	}
	endpoint := "https://ssm." + name.Region + ".amazonaws.com"
	if name.Partition == "aws-cn" {
		endpoint += ".cn"
	}
	endpoint = strings.TrimSuffix(cmp.Or(aws.ToString(config.BaseEndpoint), endpoint), "/") + "/"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "AmazonSSM.GetParameter")
	credentials, err := config.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body)
	return request, v4.NewSigner().SignHTTP(ctx, credentials, request, hex.EncodeToString(sum[:]), "ssm", name.Region, time.Now())
}
