// Package action turns a row of the table of actions and a method into a
// function: requests in, replies out.
//
// A Handler takes an HTTP request or a Lambda payload, and both meet in the same
// few steps: name the caller, decode strictly, run, encode. Proving the caller
// is left to the method, which can do it in the round trip of its own first read.
package action

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
)

// Function is an action and its code.
type Function struct {
	Action *api.Action
	build  func(*Handler)
}

// Handler is a started Function. It is safe for concurrent use.
type Handler struct {
	Action *api.Action

	env Env
	// run fills a new input and calls the method. Raw actions have raw instead.
	run func(ctx context.Context, c access.Caller, fill func(in any) error) (any, error)
	raw http.Handler
}

// Bind joins an action to a method of the service that newService makes.
//
// A method whose reply is an api.CallReply returns an error only if it sent and
// filed nothing: the caller is then told that the call was refused.
func Bind[S, In, Out any](op api.Op[In, Out], newService func(Env) S, method func(S, context.Context, access.Caller, In) (Out, error)) Function {
	return Function{Action: op.Action, build: func(h *Handler) {
		service := newService(h.env)
		h.run = func(ctx context.Context, c access.Caller, fill func(any) error) (any, error) {
			var in In
			err := fill(&in)
			if err == nil {
				err = validate(&in)
			}
			if err != nil {
				h.auditUnread(ctx, c, err)
				return nil, err
			}
			return method(service, ctx, c, in)
		}
	}}
}

// auditUnread records a call or a change that was refused before its method saw it.
func (h *Handler) auditUnread(ctx context.Context, c access.Caller, refusal error) {
	if !h.repliesWithStatus() {
		return
	}
	if p, _, _ := h.env.Directory().Identify(ctx, c); p.Known() {
		row := p.Row(h.Action)
		if row.Status, row.Code = api.Refused, api.CodeOf(refusal); h.Action == api.Call.Action {
			row.Connection, row.Tool = api.Unlisted, api.Unlisted
		}
		h.env.Note(ctx, c.Workspace, h.env.Audit().Write(ctx, row))
	}
}

// BindHTTP joins a Raw action to the handler that newHandler makes.
func BindHTTP(a *api.Action, newHandler func(Env) http.Handler) Function {
	return Function{Action: a, build: func(h *Handler) { h.raw = newHandler(h.env) }}
}

// Start readies the function, with only those parts of env that it declares.
func (f Function) Start(env Env) *Handler {
	h := &Handler{Action: f.Action, env: env.narrow(f.Action)}
	f.build(h)
	return h
}

// Exchange runs the action in this process for the holder of a token, as a
// request over HTTP would, but with nothing encoded. in is of the action's input
// type, and out points to its reply type. Errors are *api.Error.
func (h *Handler) Exchange(ctx context.Context, token string, in, out any) error {
	c, err := access.Bearer(h.Action, token)
	if err != nil {
		return err
	}
	reply, err := h.serve(ctx, c, func(target any) error {
		reflect.ValueOf(target).Elem().Set(reflect.ValueOf(in))
		return nil
	})
	if err != nil {
		return api.AsError(err)
	}
	reflect.ValueOf(out).Elem().Set(reflect.ValueOf(reply))
	return nil
}

// windDown is kept back from a function's timeout, for a reply in place of a kill.
const windDown = time.Second

// serve runs the method and logs its faults. As on Lambda, a caller who hangs up
// does not stop it halfway.
func (h *Handler) serve(ctx context.Context, c access.Caller, fill func(any) error) (reply any, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.Action.Timeout-windDown)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			// The panic's value could quote a secret; its type and stack cannot.
			reply, err = nil, fmt.Errorf("panic (%T): %s", p, debug.Stack())
			if h.repliesWithStatus() {
				h.env.Fault(ctx, err, "workspace", c.Workspace)
				reply, err = api.CallReply{Status: api.Unknown, Message: "Liaison failed partway. The call may have run.", Error: api.AsError(err)}, nil
			}
		}
		if api.CodeOf(err) == api.CodeUnavailable {
			h.env.Fault(ctx, err, "workspace", c.Workspace)
		}
	}()
	return h.run(ctx, c, fill)
}
