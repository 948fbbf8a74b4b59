package tfstate

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/rpp-project/rpp/internal/awsclient"
	"github.com/rpp-project/rpp/internal/registry"
)

// Exists is false only on S3's own word that there is no such object.
func (s *State) Exists(ctx context.Context) (bool, error) {
	key := s.at.ObjectKey()
	_, err := s.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.at.Bucket, Key: &key})
	if err != nil && !hasCode(err, "NotFound") {
		return false, fmt.Errorf("cannot read %s: %w", s.address(key), err)
	}
	return err == nil, nil
}

// CreateEmpty writes the state that Terraform would on first opening a CLI workspace. It leaves alone one that exists.
func (s *State) CreateEmpty(ctx context.Context) error {
	body, err := json.Marshal(stateFile{Version: stateVersion, Serial: 1, Lineage: newLineage(), Resources: []stateResource{}})
	if err != nil {
		return err
	}
	key := s.at.ObjectKey()
	put := s.newObject(key)
	put.Body = bytes.NewReader(body)
	_, err = s.s3.PutObject(ctx, &put, func(o *s3.Options) { o.Retryer = retry.AddWithErrorCodes(o.Retryer, "ConditionalRequestConflict") })
	if err != nil && !hasCode(err, "PreconditionFailed") {
		return fmt.Errorf("cannot create %s: %w", s.address(key), err)
	}
	return nil
}

// MayWriteBeside reports whether the session could write a scratch key beside the state, and names it. It writes nothing.
func (s *State) MayWriteBeside(ctx context.Context) (address string, may bool, err error) {
	key := s.at.ObjectKey() + ".self-test"
	may, err = awsclient.MayPut(ctx, s.s3, s.newObject(key))
	return s.address(key), may, err
}

// newObject is encrypted as the state must be, or the bucket's policy would refuse it whoever asked.
func (s *State) newObject(key string) s3.PutObjectInput {
	put := s3.PutObjectInput{
		Bucket: &s.at.Bucket, Key: &key, ContentType: new("application/json"),
		IfNoneMatch: new("*"), ServerSideEncryption: types.ServerSideEncryptionAes256,
	}
	if s.at.KMSKey != registry.NoKMSKey {
		put.ServerSideEncryption, put.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &s.at.KMSKey
	}
	return put
}

// newLineage has the shape of Terraform's own.
func newLineage() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
