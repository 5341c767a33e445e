// Command console is the Lambda function of that action: serve the web console.
package main

import (
	"github.com/liaison/liaison/shared/handlers/console"
	"github.com/liaison/liaison/shared/runtime/awsenv"
)

func main() { awsenv.Start(console.Console()) }
