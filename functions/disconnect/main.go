// Command disconnect is the Lambda function of that action: delete a
// connection's sign-ins and cancel its approvals. It stays listed.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.Disconnect()) }
