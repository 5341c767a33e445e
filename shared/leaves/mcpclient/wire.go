package mcpclient

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/shared/leaves/egress"
)

const (
	// endpointTime is how long an SSE stream may take to name its endpoint.
	endpointTime = 5 * time.Second
	// listenTime is how long a call waits for the app's own stream to open.
	// Some servers accept it but send no header until they have something to say.
	listenTime = 300 * time.Millisecond
	// parting is the time allowed for a last word: a cancellation or a DELETE.
	parting = 400 * time.Millisecond
)

// silent replaces mcp-go's logger, whose lines quote addresses and app text.
var silent = slog.New(slog.DiscardHandler)

// wiring is how a wire is set up. The zero value suits a request that only reads.
type wiring struct {
	once bool
	// listen opens the session's own stream, where an app may put questions.
	listen bool
	// list raises the cap on what comes back to that of a whole tool list.
	list    bool
	answers answers
}

// wire is an mcp-go transport for the length of one operation.
type wire struct {
	*tap
	transport transport.HTTPConnection
	modern    bool
	id        int64 // of the last request
}

// dial makes a wire in the client's session. Only SSE and listen cost requests.
// Cancelling ctx ends the wire; so does close, which leaves the session alive.
func (c *Client) dial(ctx context.Context, how wiring) (*wire, *Error) {
	w := &wire{tap: newTap(ctx, c.Guard, c.Session.SSE, how), modern: c.Session.modern()}
	client := &http.Client{Transport: w.tap} // never meets a redirect: the tap keeps them
	var err *Error
	if c.Session.SSE {
		err = c.dialSSE(w, client)
	} else {
		err = c.dialStreamable(w, client, how.listen)
	}
	if err != nil {
		w.close()
		return nil, err.unsent()
	}
	return w, nil
}

func (c *Client) dialStreamable(w *wire, client *http.Client, listen bool) *Error {
	options := []transport.StreamableHTTPCOption{
		transport.WithHTTPBasicClient(client), transport.WithHTTPHeaders(c.Header),
		transport.WithHTTPLogger(silent), transport.WithSession(c.Session.ID),
	}
	if listen {
		// An hour's backoff is no second attempt.
		options = append(options, transport.WithContinuousListening(), transport.WithContinuousListeningBackoff(time.Hour, time.Hour)) //nolint:staticcheck // older revisions have that stream
	}
	t, err := transport.NewStreamableHTTP(c.address(), options...)
	if err != nil {
		return &Error{Problem: NotMCP}
	}
	w.transport = t
	t.SetProtocolVersion(c.Session.Revision)
	t.SetRequestHandler(w.respond)
	if listen && t.Start(w.ctx) == nil {
		select {
		case <-w.listening:
		case <-time.After(listenTime):
		}
	}
	return nil
}

func (c *Client) dialSSE(w *wire, client *http.Client) *Error {
	t, err := transport.NewSSE(c.address(), transport.WithHTTPClient(client), transport.WithHeaders(c.Header),
		transport.WithSSELogger(silent), transport.WithEndpointTimeout(endpointTime))
	if err != nil {
		return &Error{Problem: NotMCP}
	}
	w.transport = t
	if t.Start(w.ctx) != nil {
		_, failure := w.outcome(w.ctx)
		return failure
	}
	return c.handshake(w)
}

// request makes one request on a wire of its own.
func (c *Client) request(ctx context.Context, r request) (jsontext.Value, *Error) {
	w, err := c.dial(ctx, wiring{})
	if err != nil {
		return nil, err
	}
	defer w.close()
	return w.request(w.ctx, r)
}

// request sends r and returns its result. ctx is w.ctx, or derives from it.
func (w *wire) request(ctx context.Context, r request) (jsontext.Value, *Error) {
	if r.header == nil {
		r.header = http.Header{}
	}
	if w.modern {
		r.params.Meta = modernMeta
		r.header[mcp.HeaderMethod] = []string{string(r.method)}
	}
	if !w.once {
		egress.Repeatable(r.header)
	}
	// Random, as many processes share a session; 31 bits, as every server can
	// echo those.
	w.id = 1 + rand.Int64N(math.MaxInt32) //nolint:gosec // not a secret
	w.expect(w.id)
	// The tap has the answer, and knows better than the transport why there is none.
	_, _ = w.transport.SendRequest(ctx, transport.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(w.id), Method: string(r.method), Params: r.params, Header: r.header,
	})
	return w.outcome(ctx)
}

// notify sends a notification. There is no answer to wait for.
func (w *wire) notify(ctx context.Context, method mcp.MCPMethod, fields map[string]any) {
	_ = w.transport.SendNotification(ctx, mcp.JSONRPCNotification{
		JSONRPC:      mcp.JSONRPC_VERSION,
		Notification: mcp.Notification{Method: string(method), Params: mcp.NotificationParams{AdditionalFields: fields}},
	})
}

// abandon asks the app to stop work on w's last request. Without a session the
// closed connection has already said so.
func (c *Client) abandon(ctx context.Context, w *wire) {
	if c.Session.ID == "" && !c.Session.SSE {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), parting)
	defer cancel()
	var fresh *wire
	if !c.Session.SSE {
		// w may have been halted. An SSE session exists only on its own wire.
		if fresh, _ = c.dial(ctx, wiring{}); fresh != nil {
			defer fresh.close()
		}
	}
	cmp.Or(fresh, w).notify(ctx, mcp.MethodNotificationCancelled, map[string]any{"requestId": w.id})
}
