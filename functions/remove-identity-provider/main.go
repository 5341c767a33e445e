// Command remove-identity-provider is the Lambda function of that action: stop
// signing members in through the workspace's provider.
package main

import (
	"github.com/liaison/liaison/shared/handlers/login"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(login.RemoveIdentityProvider()) }
