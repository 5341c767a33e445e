package client

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"

	"github.com/liaison/liaison/shared/api"
)

// Fault is a failure on the way to Liaison or back.
type Fault struct {
	// Sent is false only when the request certainly did not reach Liaison.
	Sent bool
	// Denied says that IAM, or a local server in its place, refused the caller's keys.
	Denied bool
	Err    error
}

func (f *Fault) Error() string { return f.outcome() + " Cause: " + f.Err.Error() }

// Unwrap gives the cause, and an *api.Error that leaves the cause out: it can
// name hosts and roles, which are not for a model or a web page.
func (f *Fault) Unwrap() []error {
	code := api.CodeUnavailable
	if f.Denied {
		code = api.CodeForbidden
	}
	return []error{&api.Error{Code: code, Message: f.outcome()}, f.Err}
}

func (f *Fault) outcome() string {
	if f.Denied {
		return "These AWS credentials may not do this, so nothing was done."
	}
	if f.Sent {
		return "Liaison's reply was lost, so this may have run. Check before trying again."
	}
	return "Liaison could not be reached, so nothing was done."
}

// MayHaveRun judges an HTTP exchange that brought no reply from Liaison. Only
// a failure to connect, or a refusal by the service in front of the functions,
// proves that the request did not run.
func MayHaveRun(response *http.Response, err error) bool {
	if err == nil {
		code := response.StatusCode
		return code < http.StatusMultipleChoices || code >= http.StatusInternalServerError || code == http.StatusRequestTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted
}
