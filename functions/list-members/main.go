// Command list-members is the Lambda function of that action: list the
// workspace's members.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.ListMembers()) }
