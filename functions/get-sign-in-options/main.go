// Command get-sign-in-options is the Lambda function of that action: say how a
// signed-out visitor can sign in to a workspace.
package main

import (
	"github.com/liaison/liaison/shared/handlers/login"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(login.GetSignInOptions()) }
