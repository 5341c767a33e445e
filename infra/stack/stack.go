//go:build cdk

package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/liaison/liaison/shared/leaves/store"
)

// stack is one Liaison. Each add method fills in the fields that later ones use.
type stack struct {
	awscdk.Stack
	settings

	tables    map[store.Table]awsdynamodb.ITable
	keyARN    *string
	bus       awsevents.EventBus
	api       awsapigatewayv2.CfnApi
	baseURL   *string
	logs      awslogs.LogGroup
	functions map[string]*function
	machine   awsstepfunctions.StateMachine
	auditor   awsiam.ManagedPolicy
}

func newStack(app awscdk.App, settings settings) {
	s := &stack{settings: settings, Stack: awscdk.NewStack(app, &settings.prefix, &awscdk.StackProps{
		Description: new("Liaison: lets an assistant use outside apps. Reads run at once; writes wait for a person."),
	})}
	s.addData()
	s.addAPI()
	s.addFunctions()
	s.addRoutes()
	s.addSchedules()
	s.addWorkflow()
	s.addPolicies()
	s.addExports()
	s.addMonitoring()
}

// name puts the prefix before the name of a resource that others address by name.
func (s *stack) name(suffix string) *string { return new(s.prefix + "-" + suffix) }

// arn spells out the ARN of a named resource. The state machine and the
// functions refer to each other, which references could only do in a cycle.
func (s *stack) arn(service, kind string, name *string) *string {
	return s.FormatArn(&awscdk.ArnComponents{
		Service: &service, Resource: &kind, ResourceName: name, ArnFormat: awscdk.ArnFormat_COLON_RESOURCE_NAME,
	})
}

func (s *stack) output(name, description string, value *string) {
	// Outputs share a scope with resources, some of which have the same names.
	awscdk.NewCfnOutput(s.Stack, new(name+"Output"), &awscdk.CfnOutputProps{
		Key: &name, Description: &description, Value: value,
	})
}

// logGroup keeps its lines for 90 days, and past the stack's deletion. Its name
// is generated, so that the stack can be made again.
func (s *stack) logGroup(id string) awslogs.LogGroup {
	return awslogs.NewLogGroup(s.Stack, &id, &awslogs.LogGroupProps{Retention: awslogs.RetentionDays_THREE_MONTHS})
}

// statement allows exactly these actions. CDK's grant methods allow more than
// Liaison uses: grantWriteData, for one, includes update and delete.
func statement(actions []string, resources ...*string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: jsii.Strings(actions...), Resources: &resources})
}

// suppress accepts one cdk-nag finding on a construct and its children.
func suppress(on constructs.IConstruct, rule, reason string) {
	cdknag.NagSuppressions_AddResourceSuppressions(on, &[]*cdknag.NagPackSuppression{{Id: &rule, Reason: &reason}}, new(true))
}
