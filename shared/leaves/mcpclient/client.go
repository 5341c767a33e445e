// Package mcpclient speaks to an MCP app in any revision from 2024-11-05 to
// 2026-07-28.
//
// All that it knows of an app fits in a Session, which the caller stores, so
// that a call from a new process is one request. mcp-go's transports carry the
// messages. Its typed client is not used, because it alters schemas and results
// and repeats calls; answers are read as raw JSON on their way in (see tap).
package mcpclient

import (
	"context"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/shared/leaves/egress"
)

// Session is what was agreed with an app. The zero value is "not yet".
type Session struct {
	Revision string `json:"revision"`
	// SSE is the transport of 2024-11-05, whose session lasts only as long as
	// its stream, so every operation begins with a handshake.
	SSE bool `json:"sse,omitzero"`
	// Stateful says that the app issues session ids. One is needed to call it.
	Stateful bool `json:"stateful,omitzero"`
	// ID is a secret, and belongs to one person: apps keep data under it.
	ID string `json:"id,omitzero"`
	// Moved is where Client.URL redirects to, on the same origin.
	Moved string `json:"moved,omitzero"`
}

// ready reports whether a request can be made with no negotiation before it.
func (s Session) ready() bool { return s.Revision != "" && (!s.Stateful || s.ID != "") }

// modern reports whether the revision is one without a handshake.
func (s Session) modern() bool { return s.Revision >= mcp.ProtocolVersion20260728 }

// Client reaches one app as one person. It is not safe for concurrent use.
// Every error of its methods is an *Error.
type Client struct {
	Guard *egress.Guard
	URL   string
	// Header goes with every request. It holds the sign-in.
	Header map[string]string
	// Session is replaced whenever it has to be agreed anew. Store it then.
	Session Session
}

// Prove shows that the app is there and still honours the session, renewing it
// if not. It is for the moment before a call that may be sent only once.
func (c *Client) Prove(ctx context.Context) error {
	if !c.Session.ready() || c.Session.SSE || c.Session.modern() {
		return c.connect(ctx).orNil()
	}
	_, err := c.request(ctx, request{method: mcp.MethodPing})
	switch {
	case err == nil, err.Status == http.StatusOK && err.code == mcp.METHOD_NOT_FOUND:
		return nil
	case err.Refused() && !err.Denied() || err.redirected():
		err = c.connect(ctx)
	}
	return err.unsent().orNil()
}

// End tells the app that a session which will not be stored is over. An app
// that does not hear it lets the session lapse, so failure is ignored.
func (c *Client) End(ctx context.Context) {
	if c.Session.ID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, parting)
	defer cancel()
	if w, err := c.dial(ctx, wiring{}); err == nil {
		_ = w.transport.Close() // sends the DELETE, and always returns nil
		w.close()
	}
	c.Session.ID = ""
}

// renewing runs op in the stored session. If the app has dropped that session
// or moved to another revision, it negotiates and runs op once more.
//
// With once, only a 404 to a session id shows that op had no effect. After any
// other rejection the session is forgotten, so that the next call negotiates.
func (c *Client) renewing(ctx context.Context, once bool, op func() *Error) *Error {
	if c.Session.ready() {
		err := op()
		if err == nil || !err.rejects(c.Session) {
			return err
		}
		if once && err.Sent && (err.Status != http.StatusNotFound || c.Session.ID == "") {
			c.Session = Session{Moved: c.Session.Moved}
			return err
		}
	}
	if err := c.connect(ctx); err != nil {
		return err
	}
	return op()
}
