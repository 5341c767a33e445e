// Command put-identity-provider is the Lambda function of that action: let a
// workspace's members sign in through an OpenID Connect provider.
package main

import (
	"github.com/liaison/liaison/shared/handlers/login"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(login.PutIdentityProvider()) }
