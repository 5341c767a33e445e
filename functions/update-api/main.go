// Command update-api is the Lambda function of that action: change an API's
// documentation, fixed headers or automatic sign-in.
package main

import (
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(apiconn.UpdateAPI()) }
