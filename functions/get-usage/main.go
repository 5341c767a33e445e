// Command get-usage is the Lambda function of that action: show current use
// against the limits.
package main

import (
	"github.com/liaison/liaison/shared/handlers/activity"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(activity.Usage()) }
