// Command oauth-callback is the Lambda function of that action: finish a sign-in
// when the app sends the browser back.
package main

import (
	"github.com/liaison/liaison/shared/handlers/authorize"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(authorize.OAuthCallback()) }
