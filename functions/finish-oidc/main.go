// Command finish-oidc is the Lambda function of that action: exchange the
// provider's code for a console sign-in.
package main

import (
	"github.com/liaison/liaison/shared/handlers/login"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(login.FinishOIDC()) }
