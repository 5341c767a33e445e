// Command get-approval is the Lambda function of that action: say where a filed
// call stands, and collect its result.
package main

import (
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(decide.GetApproval()) }
