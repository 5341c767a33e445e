// Command seal-audit is the Lambda function of that action: sign the digest of a
// finished export.
package main

import (
	"github.com/liaison/liaison/shared/handlers/export"
	"github.com/liaison/liaison/shared/runtime/awsenv"
	"github.com/liaison/liaison/shared/runtime/awsexport"
)

func main() { awsenv.Start(export.Seal(), awsexport.Backend) }
