// Command call is the Lambda function of that action: run a read at once, or
// file a write for approval.
package main

import (
	"github.com/liaison/liaison/shared/handlers/call"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(call.Call()) }
