//go:build cdk

// Stack is the CDK app that deploys Liaison. Functions, routes, roles and
// schedules all come from the table of actions. docs/deploy.md is its manual.
//
// It sits behind the build tag cdk, because CDK takes minutes to compile and
// needs Node.js to run.
package main

import (
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

func main() {
	if err := synthesize(); err != nil {
		fmt.Fprintln(os.Stderr, "stack:", err)
		os.Exit(1)
	}
}

func synthesize() error {
	defer jsii.Close()
	app := awscdk.NewApp(nil)
	settings, err := readSettings(app)
	if err != nil {
		return err
	}
	newStack(app, settings)
	// A finding that has no suppression stops a deploy.
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(&cdknag.NagPackProps{
		ReportFormats: &[]cdknag.NagReportFormat{cdknag.NagReportFormat_JSON},
	}), nil)
	app.Synth(nil)
	return nil
}
