package app

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/records/connection"
)

// expand returns a step's arguments with its credentials in, and which those
// were. Answers are a person's words, and are never expanded.
func (l *Link) expand(step api.Step) (arguments []byte, uses string, err error) {
	if err := mcpclient.CheckAnswers(step.Answers); err != nil {
		return nil, "", api.Errorf(api.CodeInvalid, "The %v.", err)
	}
	expander := secret.NewExpander(l.creds.Variables)
	if arguments, err = expander.JSON(step.Arguments); err != nil {
		return nil, "", err
	}
	if len(arguments)+len(step.Answers)+len(step.State) > api.MaxRequestBytes {
		return nil, "", api.Errorf(api.CodeTooLarge, "The call is larger than the limit of %d KiB.", api.MaxRequestBytes>>10)
	}
	return arguments, expander.Uses(), nil
}

// withMCP runs op under the sign-in and in the person's session. failure is
// op's last, and signIn is what signedIn returned.
func (l *Link) withMCP(ctx context.Context, op func(*mcpclient.Client) error) (failure *mcpclient.Error, signIn error) {
	c := l.mcpClient()
	signIn = l.signedIn(ctx, func(bearer string) (int, http.Header) {
		c.Header = l.mcpHeader(bearer)
		if failure, _ = errors.AsType[*mcpclient.Error](op(c)); failure != nil {
			return failure.Status, failure.Header
		}
		return http.StatusOK, nil
	})
	l.keepSession(ctx, c.Session)
	return failure, signIn
}

func (l *Link) mcpClient() *mcpclient.Client {
	return &mcpclient.Client{Guard: l.env.Egress, URL: l.creds.URL.Reveal(), Session: l.session.Session}
}

func (l *Link) mcpHeader(bearer string) map[string]string {
	attached, _ := Attached(l.creds, bearer)
	header := make(map[string]string, len(attached))
	for name, values := range attached {
		header[name] = values[0]
	}
	return header
}

func (l *Link) proveMCP(ctx context.Context) error {
	failure, err := l.withMCP(ctx, func(c *mcpclient.Client) error { return c.Prove(ctx) })
	if err == nil && failure != nil {
		return explain(failure)
	}
	return err
}

func (l *Link) sendMCP(ctx context.Context, step api.Step, tool connection.Tool, once bool) Outcome {
	arguments, _, err := l.expand(step)
	if err != nil {
		return l.unsent(ctx, err)
	}
	call := mcpclient.Call{Tool: tool.Name, Schema: tool.InputSchema, Arguments: arguments, Answers: step.Answers, State: step.State, Once: once}
	var result mcpclient.Result
	failure, signIn := l.withMCP(ctx, func(c *mcpclient.Client) (err error) {
		result, err = c.Call(ctx, call)
		return err
	})
	switch {
	case failure != nil:
		return l.failed(ctx, failure, signIn)
	case signIn != nil:
		return l.unsent(ctx, signIn)
	}
	return l.answered(result)
}

func (l *Link) answered(result mcpclient.Result) Outcome {
	scrub, outside := l.scrubber(), &api.Outside{Source: l.conn.Handle}
	if result.NeedsInput {
		outside.Questions, outside.State = scrub.JSON(result.Questions), scrub.Text(result.State)
		return Outcome{Status: api.NeedsInput, Outside: outside}
	}
	outside.Result = scrub.JSON(result.JSON)
	if result.IsError {
		return Outcome{Status: api.Failed, Outside: outside, Err: api.Errorf(api.CodeAppError, "The tool reported an error.")}
	}
	return Outcome{Status: api.Succeeded, Outside: outside}
}

// failed tells apart a call that never left, one that the app refused, and one
// that may have run.
func (l *Link) failed(ctx context.Context, failure *mcpclient.Error, signIn error) Outcome {
	o := Outcome{Status: api.Unknown, Err: explain(failure)}
	if !failure.Sent {
		o.Status = api.NotSent
	} else if failure.Refused() {
		o.Status = api.Failed
	}
	if signIn != nil {
		o.Err = l.own(ctx, signIn)
	}
	if failure.Said != nil {
		o.Outside = &api.Outside{Source: l.conn.Handle, Error: l.scrubber().JSON(failure.Said)}
	}
	return o
}

// maxRetryAfter keeps an app's Retry-After within what a caller might wait.
const maxRetryAfter = 24 * 60 * 60

func retryAfter(header http.Header) int {
	seconds, _ := strconv.Atoi(header.Get("Retry-After")) // a date is as good as none
	return min(max(seconds, 0), maxRetryAfter)
}

func explain(failure *mcpclient.Error) *api.Error {
	if failure.Network != nil {
		return failure.Network.API()
	}
	e := &api.Error{Code: api.CodeAppError, Message: failure.Error()}
	switch failure.Problem {
	case mcpclient.TooLarge, mcpclient.ListTooLarge:
		e.Code = api.CodeTooLarge
	case mcpclient.TooManyTools:
		e.Code = api.CodeLimitReached
	}
	e.RetryAfterS = retryAfter(failure.Header)
	return e
}
