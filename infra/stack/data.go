//go:build cdk

package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awskms"

	"github.com/liaison/liaison/shared/leaves/store"
)

// addData adds the tables, the key and the event bus. Tables and key outlive
// the stack, so their names are generated and never block a new one.
func (s *stack) addData() {
	s.tables = map[store.Table]awsdynamodb.ITable{
		store.Main:    s.table(store.Main, "MainTable"),
		store.Secrets: s.table(store.Secrets, "SecretsTable"),
		store.Audit:   s.table(store.Audit, "AuditTable"),
	}

	s.keyARN = &s.keptKey
	if s.keptKey == "" {
		s.keyARN = awskms.NewKey(s.Stack, new("Key"), &awskms.KeyProps{
			Description:       new("Wraps the data keys that seal the sign-ins and pending calls of " + s.prefix + "."),
			EnableKeyRotation: new(true),
			RemovalPolicy:     awscdk.RemovalPolicy_RETAIN,
		}).KeyArn()
	}
	s.output("Key", "The key that seals secrets.", s.keyARN)

	s.bus = awsevents.NewEventBus(s.Stack, new("Events"), &awsevents.EventBusProps{EventBusName: s.name("events")})
	s.output("EventBus", "The bus that carries approval and sign-in events.", s.bus.EventBusName())
}

func (s *stack) table(which store.Table, id string) awsdynamodb.ITable {
	var table awsdynamodb.ITable
	if kept := s.keptTables[which]; kept != "" {
		table = awsdynamodb.Table_FromTableName(s.Stack, new("Kept"+id), &kept)
	} else {
		table = s.newTable(which, id)
	}
	s.output(id, "The "+string(which)+" table.", table.TableName())
	return table
}

func (s *stack) newTable(which store.Table, id string) awsdynamodb.Table {
	table := awsdynamodb.NewTable(s.Stack, &id, &awsdynamodb.TableProps{
		PartitionKey:        &awsdynamodb.Attribute{Name: new("pk"), Type: awsdynamodb.AttributeType_STRING},
		SortKey:             &awsdynamodb.Attribute{Name: new("sk"), Type: awsdynamodb.AttributeType_STRING},
		BillingMode:         awsdynamodb.BillingMode_PAY_PER_REQUEST,
		TimeToLiveAttribute: new("ttl"),
		DeletionProtection:  new(true),
		RemovalPolicy:       awscdk.RemovalPolicy_RETAIN,
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{
			PointInTimeRecoveryEnabled: new(which != store.Secrets),
		},
	})
	if which == store.Secrets {
		suppress(table, "AwsSolutions-DDB3", "A backup of the secrets table would undo every deletion: revoked tokens, sign-ins and pending arguments.")
	}
	return table
}
