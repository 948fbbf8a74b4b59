package tfstate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Lock is Terraform's own lock on a state, as Terraform describes it.
type Lock struct {
	ID        string
	Operation string
	// Who is USER@HOST, and Created is by that host's clock.
	Who     string
	Created time.Time

	remove func(context.Context) error
}

// Host is the machine that took the lock.
func (l Lock) Host() string { return l.Who[strings.LastIndexByte(l.Who, '@')+1:] }

// Remove deletes this lock, and fails if another has taken its place.
func (l Lock) Remove(ctx context.Context) error {
	if err := l.remove(ctx); err != nil {
		return fmt.Errorf("cannot remove Terraform's lock %s: %w", l.ID, err)
	}
	return nil
}

// Locks lists the locks on the state. With a DynamoDB table, one run may hold two.
func (s *State) Locks(ctx context.Context) ([]Lock, error) {
	inS3, err := s.lockFile(ctx)
	if err != nil || s.at.DynamoDBTable == "" {
		return inS3, err
	}
	inTable, err := s.lockItem(ctx)
	return append(inS3, inTable...), err
}

func (s *State) lockFile(ctx context.Context) ([]Lock, error) {
	var lock Lock
	key := s.at.LockKey()
	etag, err := s.read(ctx, key, &lock)
	if err != nil || etag == nil {
		return nil, err
	}
	lock.remove = func(ctx context.Context) error {
		_, err := s.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.at.Bucket, Key: &key, IfMatch: etag})
		return err
	}
	return []Lock{lock}, nil
}

func (s *State) lockItem(ctx context.Context) ([]Lock, error) {
	table, client := s.at.DynamoDBTable, dynamodb.NewFromConfig(s.config)
	key := map[string]types.AttributeValue{"LockID": &types.AttributeValueMemberS{Value: s.at.Bucket + "/" + s.at.ObjectKey()}}
	answer, err := client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &table, Key: key, ConsistentRead: new(true)})
	if err == nil && len(answer.Item) == 0 {
		return nil, nil
	}
	var lock Lock
	if err == nil {
		err = errors.New("the item is not a lock")
		if info, ok := answer.Item["Info"].(*types.AttributeValueMemberS); ok {
			err = json.Unmarshal([]byte(info.Value), &lock)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Terraform's lock in table %s: %w", table, err)
	}
	lock.remove = func(ctx context.Context) error {
		_, err := client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
			TableName: &table, Key: key, ConditionExpression: new("Info = :info"),
			ExpressionAttributeValues: map[string]types.AttributeValue{":info": answer.Item["Info"]},
		})
		return err
	}
	return []Lock{lock}, nil
}
