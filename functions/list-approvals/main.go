// Command list-approvals is the Lambda function of that action: list approvals,
// newest first, without their arguments.
package main

import (
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(decide.ListApprovals()) }
