//go:build cdk

package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

var invoke = []string{"lambda:InvokeFunction"}

// addPolicies adds the policies that operators attach to their own roles. An
// Invoke does not say who called, so these are the whole boundary.
func (s *stack) addPolicies() {
	s.policy("ChiefPolicy", "For the assistant: discover, call and read approvals. It cannot decide or manage.",
		statement(invoke, s.invocableBy(api.Assistant)...))
	s.policy("HostPolicy", "For the host product: workspaces and members, and any action on behalf of a member.",
		statement(invoke, s.invocableBy(api.Host)...))
	s.auditor = s.policy("AuditorPolicy", "For auditors: read the audit table and query its exports.",
		statement([]string{"dynamodb:DescribeTable", "dynamodb:Query", "dynamodb:Scan"}, s.tables[store.Audit].TableArn()))
}

func (s *stack) policy(name, description string, grant awsiam.PolicyStatement) awsiam.ManagedPolicy {
	policy := awsiam.NewManagedPolicy(s.Stack, &name, &awsiam.ManagedPolicyProps{
		Description: &description, Statements: &[]awsiam.PolicyStatement{grant},
	})
	s.output(name, description, policy.ManagedPolicyArn())
	return policy
}

// invocableBy lists functions one by one. A wildcard on the prefix would also
// match a stack whose prefix starts with this one.
func (s *stack) invocableBy(caller api.Caller) []*string {
	var arns []*string
	for _, a := range api.Actions() {
		if caller.MayInvoke(a) {
			arns = append(arns, s.functions[a.Name].FunctionArn())
		}
	}
	return arns
}
