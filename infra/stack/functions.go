//go:build cdk

package main

import (
	"fmt"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// function is one action's Lambda function, and the policy of its own role.
type function struct {
	awslambda.Function
	policy awsiam.PolicyDocument
}

func (f *function) allow(actions []string, resources ...*string) {
	f.policy.AddStatements(statement(actions, resources...))
}

func (f *function) setEnv(name string, value *string) { f.AddEnvironment(&name, value, nil) }

// admit lets an AWS service invoke the function on behalf of one resource.
func (f *function) admit(id, service string, source *string) {
	f.AddPermission(&id, &awslambda.Permission{Principal: awsiam.NewServicePrincipal(&service, nil), SourceArn: source})
}

// grant is what one need means on AWS: actions on a resource, and the variable
// that tells the function where the resource is.
type grant struct {
	need     api.Need
	actions  []string
	resource *string
	variable string
	value    *string
}

func (s *stack) grants() []grant {
	onTable := func(need api.Need, table store.Table, variable string, actions ...string) grant {
		return grant{need, actions, s.tables[table].TableArn(), variable, s.tables[table].TableName()}
	}
	const (
		get, batchGet, query      = "dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query"
		put, remove, batch, admit = "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:BatchWriteItem", "dynamodb:UpdateItem"
	)
	machine := s.machineARN()
	return []grant{
		onTable(api.ReadMain, store.Main, wiring.MainTable, get, batchGet, query),
		onTable(api.WriteMain, store.Main, wiring.MainTable, put, remove, batch, admit),
		onTable(api.ReadSecrets, store.Secrets, wiring.SecretsTable, get, batchGet, query),
		onTable(api.WriteSecrets, store.Secrets, wiring.SecretsTable, put, remove, batch),
		onTable(api.ReadAudit, store.Audit, wiring.AuditTable, query),
		onTable(api.WriteAudit, store.Audit, wiring.AuditTable, put),
		{api.Seal, []string{"kms:GenerateDataKey"}, s.keyARN, wiring.Key, s.keyARN},
		{api.Unseal, []string{"kms:Decrypt"}, s.keyARN, wiring.Key, s.keyARN},
		{api.StartWorkflow, []string{"states:StartExecution"}, machine, wiring.StateMachine, machine},
		{api.WakeWorkflow, []string{"states:SendTaskSuccess"}, machine, wiring.StateMachine, machine},
		{api.Publish, []string{"events:PutEvents"}, s.bus.EventBusArn(), wiring.EventBus, s.bus.EventBusName()},
	}
}

// addFunctions adds a function for each action. They share one log group, so
// that one query follows an approval through all of them.
func (s *stack) addFunctions() {
	s.logs = s.logGroup("Logs")
	s.output("LogGroup", "The log of every function.", s.logs.LogGroupName())
	s.functions = map[string]*function{}
	scope, grants := constructs.NewConstruct(s.Stack, new("Functions")), s.grants()
	for _, a := range api.Actions() {
		f := s.newFunction(constructs.NewConstruct(scope, &a.Name), a)
		for _, g := range grants {
			if a.Needs.Has(g.need) {
				f.allow(g.actions, g.resource)
				f.setEnv(g.variable, g.value)
			}
		}
		s.functions[a.Name] = f
	}
}

func (s *stack) newFunction(scope constructs.Construct, a *api.Action) *function {
	policy := awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &[]awsiam.PolicyStatement{
		statement([]string{"logs:CreateLogStream", "logs:PutLogEvents"}, s.logs.LogGroupArn()),
	}})
	var roleName *string
	if a.Needs.Has(api.Sign) {
		roleName = s.signerRole()
	}
	role := awsiam.NewRole(scope, new("Role"), &awsiam.RoleProps{
		RoleName:       roleName,
		AssumedBy:      awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
		InlinePolicies: &map[string]awsiam.PolicyDocument{"needs": policy},
	})
	return &function{policy: policy, Function: awslambda.NewFunction(scope, new("Function"), &awslambda.FunctionProps{
		FunctionName:  s.name(a.Name),
		Description:   &a.Summary,
		Runtime:       awslambda.Runtime_PROVIDED_AL2023(),
		Architecture:  awslambda.Architecture_ARM_64(),
		Handler:       new("bootstrap"),
		Code:          awslambda.Code_FromAsset(new(filepath.Join(s.code, a.Name)), nil),
		MemorySize:    new(float64(a.MemoryMB)),
		Timeout:       awscdk.Duration_Seconds(new(a.Timeout.Seconds())),
		Role:          role,
		LogGroup:      s.logs,
		LoggingFormat: awslambda.LoggingFormat_JSON,
		// Lambda then reports only invocations that fail. Its lines for the others
		// would be most of the log's cost.
		SystemLogLevelV2: awslambda.SystemLogLevel_WARN,
		Environment:      &map[string]*string{wiring.BaseURL: s.baseURL, wiring.Prefix: &s.prefix},
	})}
}

func (s *stack) addSchedules() {
	for _, a := range api.Actions() {
		if a.Every == 0 {
			continue
		}
		f := s.functions[a.Name]
		rule := awsevents.NewCfnRule(f.Function, new("Schedule"), &awsevents.CfnRuleProps{
			Description:        new(fmt.Sprintf("Runs %s.", *s.name(a.Name))),
			ScheduleExpression: awsevents.Schedule_Rate(awscdk.Duration_Minutes(new(a.Every.Minutes()))).ExpressionString(),
			Targets:            []*awsevents.CfnRule_TargetProperty{{Id: new("function"), Arn: f.FunctionArn(), Input: new("{}")}},
		})
		f.admit("FromSchedule", "events.amazonaws.com", rule.AttrArn())
		// The next run is the retry. A backlog after an outage would all run at once.
		f.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{
			RetryAttempts: new(0.0),
			MaxEventAge:   awscdk.Duration_Minutes(new(min(a.Every.Minutes(), 60))),
		})
	}
}
