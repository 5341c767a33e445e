// Command export-audit is the Lambda function of that action: start the next
// export of the audit table, once an hour.
package main

import (
	"github.com/liaison/liaison/shared/handlers/export"
	"github.com/liaison/liaison/shared/runtime/awsenv"
	"github.com/liaison/liaison/shared/runtime/awsexport"
)

func main() { awsenv.Start(export.Start(), awsexport.Backend) }
