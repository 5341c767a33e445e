// Command list-audit is the Lambda function of that action: read the audit log,
// newest first.
package main

import (
	"github.com/liaison/liaison/shared/handlers/activity"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(activity.List()) }
