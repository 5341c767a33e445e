//go:build cdk

package main

import (
	_ "embed"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"

	"github.com/liaison/liaison/shared/api"
)

// approvalDefinition times the wait task and not the whole machine, whose
// timeout could not be caught. Its retries cover every error, since throttling
// is not among Step Functions' usual Lambda retries.
//
//go:embed approval.asl.json
var approvalDefinition string

const machineName = "approval"

func (s *stack) machineARN() *string { return s.arn("states", "stateMachine", s.name(machineName)) }

func (s *stack) addWorkflow() {
	await, run := s.functions[api.AwaitDecision.Name].FunctionArn(), s.functions[api.RunApproval.Name].FunctionArn()
	definition := strings.NewReplacer(
		"${Partition}", *s.Partition(), "${AwaitDecision}", *await, "${RunApproval}", *run,
	).Replace(approvalDefinition)

	s.machine = sfn.NewStateMachine(s.Stack, new("Approval"), &sfn.StateMachineProps{
		StateMachineName: s.name(machineName),
		DefinitionBody:   sfn.DefinitionBody_FromString(&definition),
		Role: awsiam.NewRole(s.Stack, new("ApprovalRole"), &awsiam.RoleProps{
			AssumedBy: awsiam.NewServicePrincipal(new("states.amazonaws.com"), nil),
			InlinePolicies: &map[string]awsiam.PolicyDocument{"tasks": awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{
				Statements: &[]awsiam.PolicyStatement{statement(invoke, await, run)},
			})},
		}),
	})
	suppress(s.machine, "AwsSolutions-SF1", "A standard workflow keeps its whole history for 90 days. Logging it again needs log-delivery rights on every resource.")
	suppress(s.machine, "AwsSolutions-SF2", "The machine has two tasks, and their history already shows the time that each took.")
	s.output("StateMachine", "The workflow that waits and times approvals.", s.machine.StateMachineArn())
}
