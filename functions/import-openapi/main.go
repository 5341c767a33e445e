// Command import-openapi is the Lambda function of that action: finish the
// OpenAPI imports that were too large or too slow for one request.
package main

import (
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(apiconn.ImportOpenAPI()) }
