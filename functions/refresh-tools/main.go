// Command refresh-tools is the Lambda function of that action: replace a
// connection's tool list with the app's current one.
package main

import (
	"github.com/liaison/liaison/shared/handlers/connect"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(connect.RefreshTools()) }
