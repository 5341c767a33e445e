// Command add-connection is the Lambda function of that action: connect an MCP
// app or an API.
package main

import (
	"github.com/liaison/liaison/shared/handlers/connect"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(connect.AddConnection()) }
