package tfstate

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv"
)

func TestLockInDynamoDB(t *testing.T) {
	ctx := t.Context()
	config := aws.Config{Region: "us-east-1", BaseEndpoint: new(testenv.Moto(t)), Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	state, table := Open(config, registry.State{Bucket: "states", Key: "app.tfstate", DynamoDBTable: "locks"}), dynamodb.NewFromConfig(config)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(state.s3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("states")}))
	if _, err := state.Locks(ctx); err == nil {
		t.Error("a missing table was read as no lock")
	}
	must(table.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: new("locks"), BillingMode: types.BillingModePayPerRequest,
		KeySchema:            []types.KeySchemaElement{{AttributeName: new("LockID"), KeyType: types.KeyTypeHash}},
		AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("LockID"), AttributeType: types.ScalarAttributeTypeS}},
	}))
	lockAs := func(id string) Lock {
		must(table.PutItem(ctx, &dynamodb.PutItemInput{TableName: new("locks"), Item: map[string]types.AttributeValue{
			"LockID": &types.AttributeValueMemberS{Value: "states/app.tfstate"},
			"Info":   &types.AttributeValueMemberS{Value: `{"ID":"` + id + `","Who":"runner@host-1"}`},
		}}))
		locks, err := state.Locks(ctx)
		if err != nil || len(locks) != 1 || locks[0].ID != id || locks[0].Host() != "host-1" {
			t.Fatalf("got %v, %v", locks, err)
		}
		return locks[0]
	}
	first, second := lockAs("first"), lockAs("second")
	if first.Remove(ctx) == nil {
		t.Error("a later lock was removed in the place of the one that was judged")
	}
	must(nil, second.Remove(ctx))
	if locks, err := state.Locks(ctx); err != nil || len(locks) > 0 {
		t.Errorf("after the removal: %v, %v", locks, err)
	}
}
