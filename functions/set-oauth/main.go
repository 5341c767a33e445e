// Command set-oauth is the Lambda function of that action: replace a
// connection's OAuth settings.
package main

import (
	"github.com/liaison/liaison/shared/handlers/authorize"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(authorize.SetOAuth()) }
