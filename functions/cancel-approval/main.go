// Command cancel-approval is the Lambda function of that action: withdraw a
// request that has not been sent.
package main

import (
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(decide.CancelApproval()) }
