// Command summarize-audit is the Lambda function of that action: count calls by
// outcome, hour by hour or day by day.
package main

import (
	"github.com/liaison/liaison/shared/handlers/activity"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(activity.Summarize()) }
