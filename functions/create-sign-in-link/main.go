// Command create-sign-in-link is the Lambda function of that action: create a
// one-use link that opens the console as the person.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.CreateSignInLink()) }
