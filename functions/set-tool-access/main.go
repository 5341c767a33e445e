// Command set-tool-access is the Lambda function of that action: override the
// badge of one tool or many.
package main

import (
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(catalog.SetToolAccess()) }
