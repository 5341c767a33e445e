package apiconn

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
)

const reachTimeout = 10 * time.Second

// reach makes sure that an API's host takes connections, with a good
// certificate. No address of an API is known to be harmless, so it hangs up once
// connected; if a request gets out first, it is "OPTIONS *", which names none.
func (s *Service) reach(ctx context.Context, base secret.Value) error {
	ctx, hangUp := context.WithTimeout(ctx, reachTimeout)
	defer hangUp()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		connected.Store(true)
		hangUp()
	}})
	req, err := newRequest(ctx, http.MethodOptions, base)
	if err != nil {
		return err
	}
	req.URL = &url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Opaque: "*"}
	reply, err := s.env.Egress.Client(egress.Policy{Once: true}).Do(req)
	if err == nil {
		_ = reply.Body.Close()
	}
	if connected.Load() {
		return nil
	}
	return egress.Explain(err).API()
}

// fetch reads a document. One on the API's own origin is asked for with the
// API's headers and sign-in, which go nowhere else.
func (s *Service) fetch(ctx context.Context, source secret.Value, base *url.URL, header http.Header, query url.Values) ([]byte, error) {
	const failed = "The OpenAPI document could not be fetched."
	req, err := newRequest(ctx, http.MethodGet, source)
	if err != nil {
		return nil, err
	}
	policy := egress.Policy{MaxBytes: api.MaxOpenAPIBytes, Redirects: egress.Anywhere}
	if egress.SameOrigin(req.URL, base) && len(header)+len(query) > 0 {
		policy.Redirects = egress.WithinOrigin
		maps.Copy(req.Header, header)
		if query != nil {
			all := req.URL.Query()
			maps.Copy(all, query)
			req.URL.RawQuery = all.Encode()
		}
	}
	req.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	reply, err := s.env.Egress.Client(policy).Do(req)
	if err != nil {
		return nil, about(egress.Explain(err).API(), failed)
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, api.Errorf(api.CodeAppError, "%s %s answered HTTP %d.", failed, egress.Origin(req.URL), reply.StatusCode)
	}
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, about(egress.Explain(err).API(), failed)
	}
	return text, nil
}

func newRequest(ctx context.Context, method string, address secret.Value) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, address.Reveal(), nil)
	if err != nil {
		return nil, invalid("The address is not valid.") // the cause would quote it
	}
	return req, nil
}

// about says what an error is about, where two addresses could be meant.
func about(e *api.Error, subject string) error {
	return api.Errorf(e.Code, "%s %s", subject, e.Message)
}
