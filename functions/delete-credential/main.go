// Command delete-credential is the Lambda function of that action: delete a
// credential variable.
package main

import (
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(apiconn.DeleteCredential()) }
