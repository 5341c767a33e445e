// Command await-decision is the Lambda function of that action: store the
// workflow's task token on its approval.
package main

import (
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(decide.AwaitDecision()) }
