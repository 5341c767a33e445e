// Command put-workspace is the Lambda function of that action: create a
// workspace or replace its settings.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.PutWorkspace()) }
