// Package invoke is the client's transport over Lambda Invoke. It is a package
// of its own so that a program that speaks only HTTP does not link the AWS SDK.
package invoke

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// Lambda invokes Liaison's functions directly. IAM authorises the caller, who
// is trusted to name the workspace and the person.
type Lambda struct {
	Client *lambda.Client
	// Prefix is the stack's: functions are named PREFIX-ACTION. It is "liaison" if empty.
	Prefix    string
	Workspace string
	// User may be empty for the host's actions on workspaces and members.
	User string
}

// Exchange implements client.Transport.
func (l Lambda) Exchange(ctx context.Context, action *api.Action, in, out any) error {
	if action.Caller != api.System {
		in = api.Invocation[any]{Workspace: l.Workspace, User: l.User, Input: in}
	}
	payload, err := client.Encode(in)
	if err != nil {
		return err
	}
	name := cmp.Or(l.Prefix, "liaison") + "-" + action.Name
	sent, denied := false, false
	reply, err := l.Client.Invoke(ctx, &lambda.InvokeInput{FunctionName: &name, Payload: payload}, func(o *lambda.Options) {
		if action.Method != http.MethodGet {
			o.Retryer, o.RetryMaxAttempts = onlyWhenThrottled(), 0
		}
		sender := o.HTTPClient
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			response, err := sender.Do(request)
			sent = sent || client.MayHaveRun(response, err)
			denied = err == nil && response.StatusCode == http.StatusForbidden
			return response, err
		})
	})
	if err != nil {
		return &client.Fault{Sent: sent, Denied: denied && !sent, Err: err}
	}
	if reply.FunctionError != nil {
		return &client.Fault{Sent: true, Err: fmt.Errorf("%s crashed or timed out; see its log", name)}
	}
	return client.Decode(reply.Payload, out)
}

// onlyWhenThrottled replaces the SDK's retries, which would run a call again
// after a lost reply. A throttled Invoke is known not to have started.
func onlyWhenThrottled() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.Retryables = []retry.IsErrorRetryable{
			retry.RetryableErrorCode{Codes: map[string]struct{}{"TooManyRequestsException": {}}},
		}
	})
}
