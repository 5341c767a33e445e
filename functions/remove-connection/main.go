// Command remove-connection is the Lambda function of that action: disconnect a
// connection, and delete it with its tool list.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.RemoveConnection()) }
