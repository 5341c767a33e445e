// Command get-me is the Lambda function of that action: say who is calling and
// what they may do.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.GetMe()) }
