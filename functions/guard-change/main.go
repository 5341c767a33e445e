// Command guard-change is the Lambda function of that action: ask whether the
// host may change its own data in this turn.
package main

import (
	"github.com/liaison/liaison/shared/handlers/guard"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(guard.GuardChange()) }
