// Command decide-approval is the Lambda function of that action: approve or deny
// a pending approval.
package main

import (
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(decide.DecideApproval()) }
