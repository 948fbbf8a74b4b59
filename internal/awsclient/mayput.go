package awsclient

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// emptyMD5 is the digest of no bytes.
const emptyMD5 = "1B2M2Y8AsgTpgAmY7PhCfg=="

// MayPut finds out whether S3 would allow a write, and writes nothing. The body does not match its digest, which S3
// notices only after it has authorised the request.
func MayPut(ctx context.Context, client *s3.Client, put s3.PutObjectInput) (bool, error) {
	put.Body, put.ContentMD5 = strings.NewReader("rpp's self-test\n"), aws.String(emptyMD5)
	_, err := client.PutObject(ctx, &put)
	if err == nil {
		return true, fmt.Errorf("S3 stored %s although its digest was wrong; delete it", aws.ToString(put.Key))
	}
	if answer, answered := errors.AsType[smithy.APIError](err); answered {
		switch answer.ErrorCode() {
		case "BadDigest":
			return true, nil
		case "AccessDenied":
			return false, nil
		}
	}
	return false, err
}
