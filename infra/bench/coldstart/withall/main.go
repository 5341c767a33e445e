// Withall is the yardstick for call: an empty handler that loads mcp-go and the
// clients of DynamoDB, KMS and Step Functions.
package main

import (
	"context"
	"log"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/mark3labs/mcp-go/client"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	loaded := []any{dynamodb.NewFromConfig(cfg), kms.NewFromConfig(cfg), sfn.NewFromConfig(cfg), client.NewClient(nil)}
	lambda.Start(func() (int, error) { return len(loaded), nil })
}
