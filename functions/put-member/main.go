// Command put-member is the Lambda function of that action: add a member or
// replace their role and details.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.PutMember()) }
