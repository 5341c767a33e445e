// Command put-credential is the Lambda function of that action: add or replace a
// credential variable. Its value can never be read back.
package main

import (
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(apiconn.PutCredential()) }
