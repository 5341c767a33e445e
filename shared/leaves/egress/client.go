package egress

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

const (
	// DefaultMaxBytes is the limit on what a call may bring back.
	DefaultMaxBytes = 1 << 20
	maxHeaderBytes  = 128 << 10
	maxRedirects    = 5
	// idleTimeout is under the 60 seconds after which many load balancers
	// drop a connection without a word.
	idleTimeout = 50 * time.Second
	// idlePerHost lets a burst of callers keep their connections; with
	// net/http's default of 2, most would shake hands again.
	idlePerHost = 256
)

// Redirects says which redirects a client follows. Each hop is guarded.
type Redirects int

const (
	// NoRedirects hands a 3xx reply to the caller.
	NoRedirects Redirects = iota
	// WithinOrigin follows redirects that keep the origin, and fails on others.
	WithinOrigin
	// Anywhere is only for requests that carry no credential.
	Anywhere
)

// Policy is how a client sends.
type Policy struct {
	// Once sends each request at most once: on a new HTTP/1.1 connection, which
	// net/http never retries, and with no redirect, whatever Redirects says.
	// Without it, a request that meets a dead pooled connection may be resent.
	Once bool
	// MaxBytes caps a reply's body after decompression, which is left to the
	// client: do not set Accept-Encoding. Zero means DefaultMaxBytes.
	MaxBytes  int64
	Redirects Redirects
}

// Client is cheap to make, as the pools are the Guard's. It uses no proxy and
// no cookies, and has no timeout but the request's context. Pass its errors,
// and those of a reply's body, through Explain.
func (g *Guard) Client(p Policy) *http.Client {
	p.MaxBytes = cmp.Or(p.MaxBytes, DefaultMaxBytes)
	s := &sender{guard: g, policy: p}
	return &http.Client{Transport: s, CheckRedirect: s.checkRedirect}
}

// Repeatable marks the header of a POST that only reads, so that a pooled
// client resends it when its connection turns out to be dead, as it does a GET.
// Nothing is added on the wire.
func Repeatable(h http.Header) {
	const marker = "X-Idempotency-Key"
	if _, set := h[marker]; !set {
		h[marker] = nil
	}
}

// CloseIdle closes the pooled connections that are not in use.
func (g *Guard) CloseIdle() {
	g.guarded.pooled.CloseIdleConnections()
	g.exempt.pooled.CloseIdleConnections()
}

type transports struct{ pooled, once *http.Transport }

func newTransports(dial dialFunc, roots *x509.CertPool) transports {
	build := func(pooled bool) *http.Transport {
		return &http.Transport{
			DialContext:            dial,
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout:    2 * dialTimeout,
			ForceAttemptHTTP2:      pooled,
			DisableKeepAlives:      !pooled,
			MaxIdleConns:           4 * idlePerHost,
			MaxIdleConnsPerHost:    idlePerHost,
			IdleConnTimeout:        idleTimeout,
			MaxResponseHeaderBytes: maxHeaderBytes,
		}
	}
	return transports{pooled: build(true), once: build(false)}
}

type sender struct {
	guard  *Guard
	policy Policy
}

func (s *sender) checkRedirect(req *http.Request, via []*http.Request) error {
	switch {
	case s.policy.Once, s.policy.Redirects == NoRedirects:
		return http.ErrUseLastResponse
	case len(via) > maxRedirects, s.policy.Redirects == WithinOrigin && !SameOrigin(req.URL, via[0].URL):
		return &Error{Reason: Redirected, MayHaveLeft: true, origin: Origin(via[0].URL)}
	}
	// The address that we came from can be a secret.
	req.Header.Del("Referer")
	return nil
}

func (s *sender) RoundTrip(req *http.Request) (*http.Response, error) {
	route := s.guard.guarded
	if s.guard.trusted[originOf(req.URL)] {
		route = s.guard.exempt
	} else if req.URL.Scheme != "https" {
		if req.Body != nil {
			_ = req.Body.Close() // RoundTripper's contract
		}
		return nil, failure(&Error{Reason: Insecure}, req, false)
	}

	// net/http reports a connection before it writes to it, and before
	// RoundTrip returns.
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	req = req.WithContext(httptrace.WithClientTrace(req.Context(), trace))
	transport := route.pooled
	if s.policy.Once {
		transport, req.GetBody = route.once, nil
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, failure(err, req, connected.Load())
	}
	if resp.Body != http.NoBody {
		body := &cappedBody{ReadCloser: resp.Body, req: req, limit: s.policy.MaxBytes}
		if req.Method != http.MethodHead && resp.ContentLength > body.limit {
			body.read = resp.ContentLength // refuse at the first read
		}
		resp.Body = body
	}
	return resp, nil
}

// cappedBody fails rather than truncates, so a part is never taken for a whole.
type cappedBody struct {
	io.ReadCloser
	req         *http.Request
	read, limit int64
}

func (b *cappedBody) Read(p []byte) (int, error) {
	if b.read <= b.limit {
		n, err := b.ReadCloser.Read(p[:min(int64(len(p)), b.limit-b.read+1)])
		if b.read += int64(n); b.read <= b.limit {
			if err != nil && err != io.EOF { //nolint:errorlint // a reader ends with io.EOF itself
				err = failure(err, b.req, true)
			}
			return n, err
		}
	}
	return 0, failure(&Error{Reason: TooLarge, limit: b.limit}, b.req, true)
}
