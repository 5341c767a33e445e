// Command check-tools is the Lambda function of that action: compare each app's
// live tool list with the stored one, once a day.
package main

import (
	"github.com/liaison/liaison/shared/handlers/connect"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(connect.CheckTools()) }
