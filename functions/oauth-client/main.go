// Command oauth-client is the Lambda function of that action: serve Liaison's
// client ID metadata document.
package main

import (
	"github.com/liaison/liaison/shared/handlers/authorize"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(authorize.OAuthClient()) }
