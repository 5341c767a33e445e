// Command list-connections is the Lambda function of that action: list the
// connections that the person can see, with their status.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.ListConnections()) }
