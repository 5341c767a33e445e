// Command create-token is the Lambda function of that action: create a token for
// the caller. It is shown once.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.CreateToken()) }
