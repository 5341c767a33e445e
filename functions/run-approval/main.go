// Command run-approval is the Lambda function of that action: send an approved
// call at most once, or end its approval.
package main

import (
	"github.com/liaison/liaison/shared/handlers/call"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(call.RunApproval()) }
