// Command review-approval is the Lambda function of that action: show exactly
// what an approval would do.
package main

import (
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(decide.ReviewApproval()) }
