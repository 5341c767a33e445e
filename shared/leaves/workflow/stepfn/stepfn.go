// Package stepfn runs the approval workflow on AWS Step Functions.
package stepfn

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/smithy-go"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
)

// Workflow is a workflow.Workflow on one standard state machine. It needs
// states:StartExecution to start and states:SendTaskSuccess to wake.
type Workflow struct {
	client *sfn.Client
	arn    string
}

// New uses the state machine with this ARN.
func New(client *sfn.Client, arn string) *Workflow { return &Workflow{client, arn} }

// Start implements workflow.Workflow.
func (w *Workflow) Start(ctx context.Context, name string, e api.Execution) error {
	// The state machine fails on a timeout that is missing or not positive, and
	// an approval that is filed late must still be ended.
	e.TimeoutS = max(e.TimeoutS, 1)
	input, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = w.client.StartExecution(ctx, &sfn.StartExecutionInput{
		StateMachineArn: &w.arn, Name: &name, Input: new(string(input)),
	})
	if err == nil || code(err) == "ExecutionAlreadyExists" {
		return nil
	}
	return fmt.Errorf("start execution %s: %w", name, err)
}

// Wake implements workflow.Workflow. It passes nothing on: the decision is on
// the approval's row.
func (w *Workflow) Wake(ctx context.Context, taskToken string) error {
	_, err := w.client.SendTaskSuccess(ctx, &sfn.SendTaskSuccessInput{TaskToken: &taskToken, Output: new("{}")})
	if err == nil {
		return nil
	}
	switch code(err) {
	case "TaskTimedOut", "TaskDoesNotExist", "InvalidToken":
		return nil
	}
	return fmt.Errorf("wake the workflow: %w", err)
}

func code(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	return ""
}
