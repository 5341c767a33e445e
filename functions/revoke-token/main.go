// Command revoke-token is the Lambda function of that action: revoke a token, or
// end a console sign-in.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.RevokeToken()) }
