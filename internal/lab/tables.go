package lab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/rpp-project/rpp/internal/registry"
	"github.com/rpp-project/rpp/internal/testenv/moto"
)

// createLockTables makes each in the lab's own moto, for the accounts that use it. No stand-in answers for DynamoDB.
func (l *Lab) createLockTables(ctx context.Context, r *registry.Registry) error {
	for _, workspace := range r.Declared() {
		state := workspace.State
		if state.DynamoDBTable == "" || l.options.Moto == "" {
			continue
		}
		client := dynamodb.NewFromConfig(aws.Config{
			Region: state.Region, BaseEndpoint: &l.options.Upstream, HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
			Credentials: credentials.NewStaticCredentialsProvider("lab", "lab", ""),
		})
		for _, phase := range []registry.Phase{registry.Plan, registry.Apply} {
			account := strings.Split(string(workspace.StateRole(phase)), ":")[4]
			_, err := client.CreateTable(ctx, &dynamodb.CreateTableInput{
				TableName: &state.DynamoDBTable, BillingMode: types.BillingModePayPerRequest,
				KeySchema:            []types.KeySchemaElement{{AttributeName: new("LockID"), KeyType: types.KeyTypeHash}},
				AttributeDefinitions: []types.AttributeDefinition{{AttributeName: new("LockID"), AttributeType: types.ScalarAttributeTypeS}},
			}, dynamodb.WithAPIOptions(smithyhttp.SetHeaderValue(moto.AccountHeader, account)))
			if err != nil && !errors.As(err, new(*types.ResourceInUseException)) {
				return fmt.Errorf("cannot create the lock table %s: %w", state.DynamoDBTable, err)
			}
		}
	}
	return nil
}
