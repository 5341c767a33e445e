package mcpclient

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/shared/leaves/egress"
)

const (
	// connectTime leaves a call half of its time, and tells an admin soon that
	// an address hangs.
	connectTime = 10 * time.Second
	// probeTime bounds the first try of server/discover, which some older
	// servers never answer.
	probeTime    = 4 * time.Second
	maxRedirects = 5
)

// connect finds the app's revision and transport, and opens a session if it
// keeps them. On failure the session is left as it was.
func (c *Client) connect(ctx context.Context) *Error {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	before := c.Session
	c.Session.Moved = "" // the redirect may have changed too
	err := c.negotiate(ctx)
	for hops := 0; err != nil && err.redirected(); hops++ {
		if hops == maxRedirects {
			err = &Error{Problem: RedirectLoop}
		} else if err = c.follow(err); err == nil {
			err = c.negotiate(ctx)
		}
	}
	if err != nil {
		c.Session = before
	}
	return err.unsent()
}

// follow moves the client to where a redirect points, if that is on its origin.
func (c *Client) follow(redirect *Error) *Error {
	from, err := url.Parse(c.address())
	if err != nil {
		return &Error{Problem: NotMCP}
	}
	to, err := from.Parse(redirect.Header.Get("Location"))
	if err != nil {
		return &Error{Problem: NotMCP}
	}
	// A server behind a proxy that ends TLS believes that it is on http.
	if to.Host == from.Host {
		to.Scheme = from.Scheme
	}
	if !egress.SameOrigin(from, to) {
		return &Error{Problem: Elsewhere}
	}
	// A redirect that adds a slash often forgets the query, which may hold the key.
	to.User, to.Fragment, to.RawQuery = nil, "", cmp.Or(to.RawQuery, from.RawQuery)
	c.Session.Moved = to.String()
	return nil
}

func (c *Client) address() string { return cmp.Or(c.Session.Moved, c.URL) }

// negotiate tries the newest revision, then initialize, then SSE. Older servers
// turn down the newer ways in every manner possible, so nearly any failure
// leads on to the next.
func (c *Client) negotiate(ctx context.Context) *Error {
	probe, cancel := context.WithTimeout(ctx, probeTime)
	newest := c.discover(probe)
	slow := probe.Err() != nil
	cancel()
	if settles(newest) {
		return newest
	}
	middle := c.initialize(ctx)
	if settles(middle) || ctx.Err() != nil {
		return middle
	}
	if slow && c.discover(ctx) == nil {
		return nil
	}
	oldest := c.trySSE(ctx)
	if settles(oldest) || oldest.Problem == WebPage || oldest.Problem == Elsewhere {
		return oldest
	}
	if newest.code == mcp.UNSUPPORTED_PROTOCOL_VERSION && middle.Refused() && !middle.Denied() {
		middle.Problem = NoRevision
	}
	return middle
}

// settles reports whether an attempt's outcome makes the older ways pointless.
func settles(err *Error) bool {
	return err == nil || err.redirected() ||
		err.Status == http.StatusUnauthorized || err.Status == http.StatusTooManyRequests ||
		err.Network != nil && !err.Network.MayHaveLeft && err.Network.Reason != egress.Timeout
}

func (c *Client) discover(ctx context.Context) *Error {
	c.Session = Session{Revision: mcp.ProtocolVersion20260728, Moved: c.Session.Moved}
	raw, err := c.request(ctx, request{method: mcp.MethodServerDiscover})
	if err != nil && err.code == mcp.UNSUPPORTED_PROTOCOL_VERSION {
		// In the middle of an upgrade, one instance can refuse what it lists.
		var refusal struct {
			Data struct {
				Supported []string `json:"supported"`
			} `json:"data"`
		}
		if decode(err.Said, &refusal) && slices.Contains(refusal.Data.Supported, c.Session.Revision) {
			raw, err = c.request(ctx, request{method: mcp.MethodServerDiscover})
		}
	}
	if err != nil {
		return err
	}
	var found struct {
		Supported []string `json:"supportedVersions"`
	}
	if !decode(raw, &found) || !slices.Contains(found.Supported, c.Session.Revision) {
		return &Error{Problem: NoRevision}
	}
	return nil
}

func (c *Client) initialize(ctx context.Context) *Error {
	c.Session = Session{Moved: c.Session.Moved}
	w, err := c.dial(ctx, wiring{})
	if err != nil {
		return err
	}
	defer w.close()
	return c.handshake(w)
}

func (c *Client) trySSE(ctx context.Context) *Error {
	c.Session = Session{SSE: true, Moved: c.Session.Moved}
	w, err := c.dial(ctx, wiring{})
	if err == nil {
		w.close()
	}
	return err
}

// handshake opens a session on w, and records it in c.
func (c *Client) handshake(w *wire) *Error {
	hello := params{ProtocolVersion: mcp.LATEST_LEGACY_PROTOCOL_VERSION, ClientInfo: clientInfo, Capabilities: formsOnly}
	if c.Session.SSE {
		hello.Capabilities = noCapabilities // mcp-go cannot answer a request on this transport
	}
	raw, err := w.request(w.ctx, request{method: mcp.MethodInitialize, params: hello})
	if err != nil {
		return err
	}
	var agreed struct {
		Revision string `json:"protocolVersion"`
	}
	if !decode(raw, &agreed) || !slices.Contains(mcp.LegacyProtocolVersions(), agreed.Revision) {
		return &Error{Problem: NoRevision}
	}
	id := w.transport.GetSessionId()
	c.Session.Revision, c.Session.ID, c.Session.Stateful = agreed.Revision, id, id != ""
	w.transport.SetProtocolVersion(agreed.Revision)
	// Some servers mishandle this and work all the same. If it mattered, the
	// next request says so.
	w.notify(w.ctx, mcp.MethodNotificationInitialized, nil)
	return nil
}

// decode reads the few members of an app's message that Liaison acts on. It
// forgives flaws in the rest, which are for whoever uses that to judge.
func decode(raw jsontext.Value, into any) bool { return unmarshal(raw, into) == nil }
