// Command sweep is the Lambda function of that action: finish interrupted work,
// and delete what has expired.
package main

import (
	"github.com/liaison/liaison/shared/handlers/sweep"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(sweep.Sweep()) }
