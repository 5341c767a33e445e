// Command sign-out is the Lambda function of that action: delete the caller's
// own sign-in to a connection where each person signs in.
package main

import (
	"github.com/liaison/liaison/shared/handlers/authorize"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(authorize.SignOut()) }
