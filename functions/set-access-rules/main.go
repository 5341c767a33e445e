// Command set-access-rules is the Lambda function of that action: replace the
// rules that badge an API's requests by method and path.
package main

import (
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(apiconn.SetAccessRules()) }
