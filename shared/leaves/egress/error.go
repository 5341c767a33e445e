package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/liaison/liaison/shared/api"
)

// Reason names why a request has no usable answer.
type Reason string

// The first three are refusals by a rule here; the others are faults.
const (
	Private     Reason = "private_address"
	Insecure    Reason = "not_https"
	TooLarge    Reason = "reply_too_large"
	NoHost      Reason = "no_such_host"
	NoConnect   Reason = "no_connection"
	Certificate Reason = "bad_certificate"
	Timeout     Reason = "timeout"
	Redirected  Reason = "bad_redirect"
	Broken      Reason = "broken_reply"
)

// Error is a failed request. Its text is Liaison's own, and names the origin
// but never the path, the query or anything that the app said.
type Error struct {
	Reason Reason
	// MayHaveLeft is false only when it is certain that no byte of the request
	// was written, because it never had a connection.
	MayHaveLeft bool

	origin string
	limit  int64
	cause  error
}

// Explain finds the Error in what a client or a reply's body returned. Show
// that, never err itself, in which net/http quotes the whole address. An error
// of unknown origin counts as one whose request may have left.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Reason: Broken, MayHaveLeft: true, cause: err}
	if timedOut(err) {
		e.Reason = Timeout
	}
	return e
}

func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return (ok && netErr.Timeout()) || errors.Is(err, context.DeadlineExceeded)
}

// failure describes a round trip that ended without a reply.
func failure(err error, req *http.Request, connected bool) *Error {
	e := Explain(err).at(req.URL)
	if _, bad := errors.AsType[*tls.CertificateVerificationError](err); bad {
		e.Reason = Certificate
	} else if e.Reason == Broken && !connected {
		e.Reason = NoConnect
	}
	// A redirect's second request follows a first that was answered.
	e.MayHaveLeft = connected || req.Response != nil
	return e
}

// at copies e, since the requests that waited for one dial can share its error.
func (e *Error) at(u *url.URL) *Error {
	located := *e
	located.origin = Origin(u)
	return &located
}

func (e *Error) Unwrap() error { return e.cause }

// Error is one or two whole sentences, fit to show to a person.
func (e *Error) Error() string {
	app := "The app"
	if e.origin != "" {
		app = "The server at " + e.origin
	}
	switch e.Reason {
	case Private:
		return app + " has a private address. Liaison connects only to the public internet, unless a local server is started with --trust-origin."
	case Insecure:
		return app + " would be reached without encryption. Give an address that starts with https://."
	case TooLarge:
		return fmt.Sprintf("%s sent more than the limit of %s.", app, size(e.limit))
	case NoHost:
		return app + " could not be found. Check the spelling of its host name."
	case NoConnect:
		return app + " did not accept a connection."
	case Certificate:
		return app + " has a TLS certificate that is not valid for it."
	case Timeout:
		return app + " did not answer in time. The limit for a call is 20 seconds."
	case Redirected:
		return app + " redirected too many times, or to another server."
	default:
		return app + " broke off, or did not answer in HTTP."
	}
}

// API is the error as an action reports it.
func (e *Error) API() *api.Error {
	code := api.CodeUnreachable
	switch e.Reason {
	case Private, Insecure:
		code = api.CodeAddressRefused
	case Timeout:
		code = api.CodeTimeout
	case TooLarge:
		code = api.CodeTooLarge
	}
	return &api.Error{Code: code, Message: e.Error()}
}

func size(n int64) string {
	switch {
	case n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}
