// Command read-resource is the Lambda function of that action: read a
// connection's tools or operations, and how to call them.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.ReadResource()) }
