package action

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
)

// payload is either a direct Invoke or an HTTP API event.
type payload struct {
	api.Invocation[jsontext.Value]
	gatewayEvent
	Other map[string]jsontext.Value `json:",embed"`
}

// Invoke answers a Lambda payload, and so implements lambda.Handler.
//
// A direct caller can forge an HTTP API event and gains nothing by it: such an
// event is believed only as far as its token goes. Only a System action returns
// an error, which makes its workflow or schedule retry.
func (h *Handler) Invoke(ctx context.Context, data []byte) ([]byte, error) {
	if h.Action.Caller == api.System {
		return h.invokeTask(ctx, data)
	}
	var p payload
	var out any
	err := p.decode(data)
	switch {
	case err != nil:
		// A repeated key in the input does not hide who sent it.
		var sender api.Invocation[jsontext.Value]
		_ = json.Unmarshal(data, &sender, passThrough)
		if c, unnamed := access.Direct(h.Action, sender.Workspace, sender.User); unnamed == nil {
			h.auditUnread(ctx, c, err)
		}
	case p.RequestContext != nil && h.Action.Path != "":
		return p.serve(ctx, h)
	case p.RequestContext != nil:
		err = api.Errorf(api.CodeForbidden, "Only the host can use %s, by direct Invoke.", h.Action.Name)
	case h.raw != nil:
		err = invalid("%s answers only over HTTP.", h.Action.Name)
	default:
		out, err = h.invokeDirect(ctx, p)
	}
	return h.encode(ctx, out, err).body, nil
}

func (p *payload) decode(data []byte) error {
	if len(data) > api.MaxPayloadBytes {
		return errPayloadTooLarge()
	}
	if data = bytes.TrimPrefix(data, byteOrderMark); len(data) == 0 {
		return nil
	}
	if err := json.Unmarshal(data, p); err != nil {
		return explain(err)
	}
	return nil
}

func (h *Handler) invokeDirect(ctx context.Context, p payload) (any, error) {
	for name := range p.Other {
		return nil, invalid(`%.80q is an unknown field. A direct Invoke carries {"workspace", "user", "input"}, with the action's own fields inside "input".`, name)
	}
	c, err := access.Direct(h.Action, p.Workspace, p.User)
	if err != nil {
		return nil, err
	}
	return h.serve(ctx, c, func(in any) error { return Decode(p.Input, in) })
}

func (h *Handler) invokeTask(ctx context.Context, data []byte) ([]byte, error) {
	out, err := h.serve(ctx, access.Caller{}, func(in any) error {
		// Not strict: a schedule sends an event of its own.
		if err := json.Unmarshal(data, in); err != nil && len(data) > 0 {
			return explain(err)
		}
		return nil
	})
	if err != nil {
		// A workflow's history keeps error text, so it gets only the code.
		return nil, fmt.Errorf("%s: %s", h.Action.Name, api.CodeOf(err))
	}
	return json.Marshal(out)
}
