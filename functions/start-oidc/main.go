// Command start-oidc is the Lambda function of that action: begin a sign-in at
// the workspace's provider.
package main

import (
	"github.com/liaison/liaison/shared/handlers/login"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(login.StartOIDC()) }
