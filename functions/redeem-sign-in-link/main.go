// Command redeem-sign-in-link is the Lambda function of that action: exchange a
// sign-in link's code for a console sign-in.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.RedeemSignInLink()) }
