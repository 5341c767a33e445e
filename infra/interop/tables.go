package interop

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/dynamo"
)

// Tables creates three empty tables at an endpoint from Moto or Dynalite, and
// returns the store on them, with their names.
func Tables(t testing.TB, endpoint string) (*dynamo.Store, map[store.Table]string) {
	t.Helper()
	client := dynamodb.NewFromConfig(AWS(endpoint))
	active := dynamodb.NewTableExistsWaiter(client, func(o *dynamodb.TableExistsWaiterOptions) { o.MinDelay = 50 * time.Millisecond })
	names := map[store.Table]string{}
	for _, table := range []store.Table{store.Main, store.Secrets, store.Audit} {
		name := string(table) + "-" + rand.Text()
		_, err := client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
			TableName: &name, BillingMode: types.BillingModePayPerRequest,
			AttributeDefinitions: []types.AttributeDefinition{
				{AttributeName: new("pk"), AttributeType: types.ScalarAttributeTypeS},
				{AttributeName: new("sk"), AttributeType: types.ScalarAttributeTypeS},
			},
			KeySchema: []types.KeySchemaElement{
				{AttributeName: new("pk"), KeyType: types.KeyTypeHash},
				{AttributeName: new("sk"), KeyType: types.KeyTypeRange},
			},
		})
		if err == nil {
			err = active.Wait(t.Context(), &dynamodb.DescribeTableInput{TableName: &name}, time.Minute)
		}
		if err != nil {
			t.Fatal(err)
		}
		names[table] = name
	}
	return dynamo.New(client, names), names
}
