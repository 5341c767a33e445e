// Command openapi is the Lambda function of that action: serve the OpenAPI
// document of this API.
package main

import (
	"github.com/liaison/liaison/shared/handlers/reference"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(reference.OpenAPI()) }
