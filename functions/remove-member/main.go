// Command remove-member is the Lambda function of that action: remove a member
// with their tokens, personal connections and sign-ins.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.RemoveMember()) }
