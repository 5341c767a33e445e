package mcpclient

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/shared/leaves/egress"
)

// Problem names what is wrong with a reply that arrived but cannot be used. Its
// value is the sentence that tells a person so.
type Problem string

// The ways in which a server fails to be a usable MCP app.
const (
	WebPage      Problem = "The address leads to a web page, not to an MCP server. Look in the app's documentation for its MCP address, which often ends in /mcp."
	NotMCP       Problem = "The reply is not an MCP message."
	WrongID      Problem = "The app answered a different request from the one that was sent."
	NoAnswer     Problem = "The app ended its reply without an answer."
	BadResult    Problem = "The app's result is not in a form that MCP allows."
	NoRevision   Problem = "The app speaks no MCP revision from 2024-11-05 to 2026-07-28."
	NoTools      Problem = "The app is an MCP server, but it offers no tools."
	Elsewhere    Problem = "The app points to another server, where Liaison will not send its sign-in. If you trust that server, connect to its address instead."
	RedirectLoop Problem = "The app redirects in a circle."
	Pestering    Problem = "The app sent request after request of its own instead of an answer."
	EndlessList  Problem = "The app's tool list does not end: it keeps offering more pages with nothing new on them."
	TooManyTools Problem = "The app lists more than the limit of 2,000 tools."
	ListTooLarge Problem = "The app's tool list is larger than the limit of 16 MiB."
	TooLarge     Problem = "The app sent more than the limit of 1 MiB."
)

// Error is an operation that gave no result. Its text is Liaison's own; what
// the app said is kept apart, in Said.
type Error struct {
	// Sent is false only when it is certain that the app did not get the
	// request that the caller asked for. It may have got a handshake.
	Sent bool
	// Status and Header are those of the HTTP reply, if there was one.
	Status int
	Header http.Header
	// Said is the app's JSON-RPC error, or else the start of the body of an
	// HTTP error as a JSON string. It is not scrubbed.
	Said jsontext.Value
	// At most one of Network and Problem is set. With neither, the app answered
	// with an error.
	Network *egress.Error
	Problem Problem

	code     int            // of the JSON-RPC error
	question jsontext.Value // that stopped a call; see questions.go
}

func (e *Error) Error() string {
	switch {
	case e.Network != nil:
		return e.Network.Error()
	case e.Problem != "":
		return string(e.Problem)
	case e.redirected():
		return fmt.Sprintf("The app answered with a redirect (HTTP %d), which a call does not follow.", e.Status)
	case e.Status >= http.StatusBadRequest:
		return fmt.Sprintf("The app answered with HTTP %d (%s).", e.Status, http.StatusText(e.Status))
	default:
		return "The app refused the request."
	}
}

// Refused reports whether the app itself said no, in HTTP or in JSON-RPC. A 5xx
// is not a refusal: a proxy sends one while the app behind it is still at work.
func (e *Error) Refused() bool {
	return e.Network == nil && e.Problem == "" && (e.Status/100 == 4 || e.Status/100 == 2)
}

// Denied reports whether the refusal is about who asked or how often, which no
// other revision or session would cure.
func (e *Error) Denied() bool {
	return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden || e.Status == http.StatusTooManyRequests
}

func (e *Error) redirected() bool { return e.Status/100 == 3 }

// rejects reports whether the app turned down s rather than the request made in
// it. A dead session is a 404 by the specification and often a 400 in practice.
func (e *Error) rejects(s Session) bool {
	switch {
	case e.redirected(), e.code == mcp.UNSUPPORTED_PROTOCOL_VERSION:
		return true
	case s.ID != "" && e.Status == http.StatusNotFound:
		return true
	case e.code == mcp.INVALID_PARAMS, e.code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY:
		return false
	}
	return e.Status/100 == 4 && !e.Denied() && e.Status != http.StatusRequestEntityTooLarge
}

// unsent marks the failure of a step that comes before the caller's request.
func (e *Error) unsent() *Error {
	if e != nil {
		e.Sent = false
	}
	return e
}

// orNil keeps a nil *Error from becoming an error that is not nil.
func (e *Error) orNil() error {
	if e == nil {
		return nil
	}
	return e
}
