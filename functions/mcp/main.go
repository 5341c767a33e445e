// Command mcp is the Lambda function of that action: offer Chief's operations to
// any MCP client.
package main

import (
	"github.com/liaison/liaison/shared/handlers/mcpserver"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(mcpserver.MCP()) }
