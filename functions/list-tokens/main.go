// Command list-tokens is the Lambda function of that action: list a person's
// tokens, without their values.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.ListTokens()) }
