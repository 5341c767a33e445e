// Command remove-workspace is the Lambda function of that action: delete a
// workspace and all but its audit rows.
package main

import (
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(member.RemoveWorkspace()) }
