// Command share-connection is the Lambda function of that action: change who may
// use a connection.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.ShareConnection()) }
