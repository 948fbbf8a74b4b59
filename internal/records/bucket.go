package records

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/rpp-project/rpp/internal/awsclient"
)

var (
	// ErrMissing is S3's own word that there is no such record. A denial or a failure is never read as this.
	ErrMissing = errors.New("no such record")
	// ErrOvertaken means that a conditional write lost to another writer.
	ErrOvertaken = errors.New("another job wrote the record first")
)

// Store is the records bucket.
type Store struct {
	s3     *s3.Client
	bucket string

	lastRegistry atomic.Pointer[decodedRegistry]
}

// Open uses the bucket with a job's credentials.
func Open(cfg aws.Config, bucket string) *Store {
	return &Store{bucket: bucket, s3: s3.NewFromConfig(cfg, func(options *s3.Options) {
		options.DisableLogOutputChecksumValidationSkipped = true
		options.Retryer = retry.NewStandard(func(standard *retry.StandardOptions) {
			standard.MaxAttempts, standard.MaxBackoff = 4, time.Second
			// The SDK's quota would leave the last writes of a job with no retry, after one bad moment earlier on.
			standard.RateLimiter = ratelimit.None
			// S3 asks for a conditional write that raced to be repeated, and passes on the throttling of its key.
			standard.Retryables = append(standard.Retryables,
				retry.RetryableErrorCode{Codes: map[string]struct{}{"ConditionalRequestConflict": {}, "KMS.ThrottlingException": {}}})
		})
	})}
}

// OpenAsUser uses the bucket with the credentials that the AWS CLI would use.
func OpenAsUser(ctx context.Context, region, bucket string) (*Store, error) {
	cfg, _, err := awsclient.SignIn(ctx, region, "")
	if err != nil {
		return nil, err
	}
	return Open(cfg, bucket), nil
}

// Address is a key's s3:// address.
func (s *Store) Address(key string) string { return "s3://" + s.bucket + "/" + key }

// object is what S3 says of a record.
type object struct {
	key      string
	etag     string
	modified time.Time
}

func (s *Store) get(ctx context.Context, key string) ([]byte, object, error) {
	answer, err := persist(ctx, s, "read", key, func() (*s3.GetObjectOutput, error) {
		return s.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: &key})
	})
	if err != nil {
		if s.deniedAsAbsent(ctx, key, err) {
			err = ErrMissing
		}
		return nil, object{}, s.failed("read", key, err)
	}
	defer answer.Body.Close()
	data, err := awsclient.ReadAll(answer.Body, aws.ToInt64(answer.ContentLength))
	if err != nil {
		return nil, object{}, s.failed("read", key, err)
	}
	return data, object{key: key, etag: aws.ToString(answer.ETag), modified: aws.ToTime(answer.LastModified)}, nil
}

// deniedAsAbsent reports whether a denial hides only that there is no such key. S3 says so outright only to a role
// that may list, and AWS does not document whether leave to list one prefix is enough.
func (s *Store) deniedAsAbsent(ctx context.Context, key string, err error) bool {
	var answer smithy.APIError
	if !errors.As(err, &answer) || answer.ErrorCode() != "AccessDenied" {
		return false
	}
	objects, err := s.list(ctx, key)
	return err == nil && len(objects) == 0
}

// condition limits a write to an absent key, or to the version with an ETag.
type condition struct{ ifNoneMatch, ifMatch *string }

var ifAbsent = condition{ifNoneMatch: new("*")}

func (s *Store) put(ctx context.Context, key string, data []byte, only condition) (etag string, err error) {
	answer, err := persist(ctx, s, "write", key, func() (*s3.PutObjectOutput, error) {
		return s.s3.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(data),
			IfNoneMatch: only.ifNoneMatch, IfMatch: only.ifMatch,
			ServerSideEncryption: types.ServerSideEncryptionAwsKms, SSEKMSKeyId: new(KeyAlias),
		})
	})
	if err != nil {
		return "", s.failed("write", key, err)
	}
	return aws.ToString(answer.ETag), nil
}

// putOnce writes a record whose key holds a NewID. Nobody else knows that key, so finding it taken means that an
// earlier try arrived and only its answer was lost.
func (s *Store) putOnce(ctx context.Context, key string, data []byte) error {
	if _, err := s.put(ctx, key, data, ifAbsent); !errors.Is(err, ErrOvertaken) {
		return err
	}
	return nil
}

func (s *Store) list(ctx context.Context, prefix string) ([]object, error) {
	var objects []object
	pages := s3.NewListObjectsV2Paginator(s.s3, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.failed("list", prefix, err)
		}
		for _, item := range page.Contents {
			objects = append(objects, object{key: aws.ToString(item.Key), etag: aws.ToString(item.ETag), modified: aws.ToTime(item.LastModified)})
		}
	}
	return objects, nil
}

func (s *Store) failed(verb, key string, err error) error {
	var answer smithy.APIError
	if errors.As(err, &answer) {
		switch answer.ErrorCode() {
		case "NoSuchKey":
			err = ErrMissing
		case "PreconditionFailed":
			err = ErrOvertaken
		default:
			err = answer
		}
	}
	return fmt.Errorf("cannot %s %s: %w", verb, s.Address(key), err)
}
