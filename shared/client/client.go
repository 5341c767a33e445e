// Package client calls Liaison, local or deployed. One function, [Do], serves
// every row of the table of actions, over [HTTP] or, with package invoke, by
// Lambda Invoke.
//
// A client never repeats a request that may have changed something, and never
// reports a lost reply as a request that did not run.
package client

import (
	"context"
	"errors"

	"github.com/liaison/liaison/shared/api"
)

// Transport carries requests to Liaison on behalf of one person.
type Transport interface {
	// Exchange sends in, of the action's input type, and fills out, a pointer to
	// its reply type. It returns an *api.Error for Liaison's own refusal, having
	// still filled out, or else a *Fault. It may be called concurrently.
	Exchange(ctx context.Context, action *api.Action, in, out any) error
}

// Client is one person's way to Liaison. It is safe for concurrent use.
type Client struct{ transport Transport }

// New returns a client that uses the transport.
func New(transport Transport) *Client { return &Client{transport} }

// Do carries out an action. An *api.Error can be had from every error.
//
// An api.CallReply always has a true status and message, even with an error:
// refused if a rule stopped it, not_sent if Liaison was never reached, and
// unknown if the reply was lost.
func Do[In, Out any](ctx context.Context, c *Client, op api.Op[In, Out], in In) (Out, error) {
	var out Out
	err := ctx.Err()
	if err != nil {
		err = &Fault{Err: err}
	} else {
		err = c.transport.Exchange(ctx, op.Action, in, &out)
	}
	if reply, ok := any(&out).(*api.CallReply); ok && reply.Status == "" {
		if err == nil {
			err = &Fault{Sent: true, Err: errors.New("the reply has no status")}
		}
		*reply = Stopped(err)
	}
	return out, err
}

// Stopped is the reply to a call that ended in err before Liaison gave it a
// status.
func Stopped(err error) api.CallReply {
	reply := api.CallReply{Status: api.Refused, Error: api.AsError(err)}
	reply.Message = reply.Error.Message
	if fault, ok := errors.AsType[*Fault](err); ok && !fault.Sent {
		reply.Status = api.NotSent
	} else if reply.Error.Code == api.CodeUnavailable {
		reply.Status = api.Unknown
	}
	return reply
}
