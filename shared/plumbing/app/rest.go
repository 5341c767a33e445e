package app

import (
	"context"
	"io"
	"net/http"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/records/connection"
)

func (l *Link) build(step api.Step, aim connection.Aim, bearer string) (*restclient.Request, error) {
	base, err := l.creds.Address()
	if err != nil {
		return nil, err
	}
	header, query := Attached(l.creds, bearer)
	return restclient.API{Base: base, Headers: header, Query: query, Variables: l.creds.Variables}.Build(aim.Target, step)
}

// sendAPI follows no redirect, which could lead out from under the base URL or
// to a path with another badge. The reply's Location is there for the next step.
func (l *Link) sendAPI(ctx context.Context, step api.Step, aim connection.Aim, once bool) Outcome {
	var o Outcome
	signIn := l.signedIn(ctx, func(bearer string) (status int, header http.Header) {
		o, status, header = l.exchange(ctx, step, aim, bearer, once)
		return status, header
	})
	switch {
	case signIn == nil:
	case o.Status == "":
		return l.unsent(ctx, signIn)
	default:
		o.Err = l.own(ctx, signIn)
	}
	return o
}

// exchange makes one attempt. The status is 0 if there was no reply.
func (l *Link) exchange(ctx context.Context, step api.Step, aim connection.Aim, bearer string, once bool) (Outcome, int, http.Header) {
	request, err := l.build(step, aim, bearer)
	if err != nil {
		return l.unsent(ctx, err), 0, nil
	}
	req, err := request.HTTP(ctx)
	if err != nil {
		return l.unsent(ctx, err), 0, nil
	}
	reply, err := l.env.Egress.Client(egress.Policy{Once: once}).Do(req)
	if err != nil {
		failure := egress.Explain(err)
		if !failure.MayHaveLeft {
			return Outcome{Status: api.NotSent, Err: failure.API()}, 0, nil
		}
		return Outcome{Status: api.Unknown, Err: failure.API()}, 0, nil
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		return Outcome{Status: api.Unknown, Err: egress.Explain(err).API()}, 0, nil
	}
	o := Outcome{Status: statusOf(reply.StatusCode, once), Outside: &api.Outside{
		Source: l.conn.Handle, Result: []byte(restclient.Result(reply.StatusCode, reply.Header, body, l.scrubber())),
	}}
	if o.Status != api.Succeeded {
		o.Err = api.Errorf(api.CodeAppError, "The API answered HTTP %d.", reply.StatusCode)
		o.Err.RetryAfterS = retryAfter(reply.Header)
	}
	return o, reply.StatusCode, reply.Header
}

// statusOf reads an HTTP status. After a write, a 5xx may come from a proxy that
// gave up waiting, and a 302 may mean "done" as well as "not here".
func statusOf(code int, write bool) api.Status {
	switch {
	case code/100 == 2, code == http.StatusSeeOther, code == http.StatusNotModified:
		return api.Succeeded
	case write && (code >= http.StatusInternalServerError || code == http.StatusFound):
		return api.Unknown
	default:
		return api.Failed
	}
}
