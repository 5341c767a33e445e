// Command reconnect is the Lambda function of that action: give a connection a
// new sign-in.
package main

import (
	"github.com/liaison/liaison/shared/handlers/connect"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(connect.Reconnect()) }
