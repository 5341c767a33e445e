// Command start-sign-in is the Lambda function of that action: get the address
// of the app's own sign-in window.
package main

import (
	"github.com/liaison/liaison/shared/handlers/authorize"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(authorize.StartSignIn()) }
