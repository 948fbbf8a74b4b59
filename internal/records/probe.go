package records

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/rpp-project/rpp/internal/awsclient"
)

// MayWrite reports whether the job could write a record of that kind. It writes none.
func (r *Repo) MayWrite(ctx context.Context, kind Kind) (bool, error) {
	key := kind.Prefix(r.name) + "self-test"
	may, err := awsclient.MayPut(ctx, r.store.s3, s3.PutObjectInput{
		Bucket: &r.store.bucket, Key: &key, IfNoneMatch: ifAbsent.ifNoneMatch,
		ServerSideEncryption: types.ServerSideEncryptionAwsKms, SSEKMSKeyId: new(KeyAlias),
	})
	if err != nil {
		return false, r.store.failed("try a write to", key, err)
	}
	return may, nil
}
