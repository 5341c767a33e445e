package egress_test

import (
	"compress/gzip"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/liaison/liaison/shared/leaves/egress"
)

// serve starts a server and counts the connections that reach it.
func serve(t *testing.T, h http.HandlerFunc) (*httptest.Server, *atomic.Int32) {
	t.Helper()
	conns := new(atomic.Int32)
	srv := httptest.NewUnstartedServer(h)
	srv.Config.ConnState = func(_ net.Conn, s http.ConnState) {
		if s == http.StateNew {
			conns.Add(1)
		}
	}
	srv.Start()
	t.Cleanup(srv.Close)
	return srv, conns
}

func trusting(t *testing.T, origins ...string) *egress.Guard {
	t.Helper()
	return newGuard(t, egress.Options{Trusted: origins})
}

func post(ctx context.Context, c *http.Client, address string, h http.Header) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader("{}"))
	if err != nil {
		return "", err
	}
	if h != nil {
		req.Header = h
	}
	resp, err := c.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func wantFailure(t *testing.T, err error, reason egress.Reason, mayHaveLeft bool) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %s", reason)
	}
	e := egress.Explain(err)
	if e.Reason != reason || e.MayHaveLeft != mayHaveLeft || strings.Contains(e.Error(), "hunter2") {
		t.Fatalf("got %s (may have left: %v): %v; want %s (%v)", e.Reason, e.MayHaveLeft, e, reason, mayHaveLeft)
	}
}

func TestAHostThatTurnsPrivateAfterItWasTypedIsNotDialled(t *testing.T) {
	srv, conns := serve(t, func(http.ResponseWriter, *http.Request) {})
	answer := "11.0.0.1"
	g := newGuard(t, egress.Options{Resolver: resolverFunc(func(string) []string { return []string{answer} })})
	u, err := g.Parse(t.Context(), strings.Replace(srv.URL, "http://127.0.0.1", "https://app.example", 1)+"/?key=hunter2")
	if err != nil {
		t.Fatal(err)
	}
	answer = "127.0.0.1"
	_, err = post(t.Context(), g.Client(egress.Policy{}), u.String(), nil)
	wantFailure(t, err, egress.Private, false)
	if conns.Load() != 0 {
		t.Fatal("the server was dialled")
	}
}

func TestRedirectsAreGuardedAndCountAsSent(t *testing.T) {
	inner, conns := serve(t, func(http.ResponseWriter, *http.Request) {})
	outer, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.Replace(inner.URL, "http:", "https:", 1), http.StatusTemporaryRedirect)
	})
	g := trusting(t, outer.URL)
	_, err := post(t.Context(), g.Client(egress.Policy{Redirects: egress.Anywhere}), outer.URL, nil)
	wantFailure(t, err, egress.Private, true)
	_, err = post(t.Context(), g.Client(egress.Policy{Redirects: egress.WithinOrigin}), outer.URL, nil)
	wantFailure(t, err, egress.Redirected, true)
	for _, p := range []egress.Policy{{}, {Once: true, Redirects: egress.Anywhere}} {
		if _, err := post(t.Context(), g.Client(p), outer.URL, nil); err != nil {
			t.Errorf("%+v followed the redirect: %v", p, err)
		}
	}
	if conns.Load() != 0 {
		t.Fatal("the untrusted server was dialled")
	}
}

func TestOnceNeverResendsWhereThePoolDoes(t *testing.T) {
	repeatable := http.Header{}
	egress.Repeatable(repeatable)
	for _, c := range []struct {
		once   bool
		header http.Header
		sends  int32
	}{{true, http.Header{"Idempotency-Key": {"k"}}, 1}, {false, repeatable, 2}} {
		var sends atomic.Int32
		srv, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/drop" {
				sends.Add(1)
				panic(http.ErrAbortHandler)
			}
		})
		client := trusting(t, srv.URL).Client(egress.Policy{Once: c.once})
		if _, err := post(t.Context(), client, srv.URL+"/warm", nil); err != nil {
			t.Fatal(err)
		}
		_, err := post(t.Context(), client, srv.URL+"/drop?key=hunter2", c.header)
		wantFailure(t, err, egress.Broken, true)
		if sends.Load() != c.sends {
			t.Errorf("once = %v: sent %d times, want %d", c.once, sends.Load(), c.sends)
		}
	}
}

func TestARequestWithNoConnectionDidNotLeave(t *testing.T) {
	srv := httptest.NewUnstartedServer(http.NotFoundHandler())
	srv.EnableHTTP2 = true
	srv.StartTLS()
	defer srv.Close()
	_, err := post(t.Context(), trusting(t, srv.URL).Client(egress.Policy{Once: true}), srv.URL, nil)
	wantFailure(t, err, egress.Certificate, false)

	srv.Close()
	_, err = post(t.Context(), trusting(t, srv.URL).Client(egress.Policy{}), srv.URL, nil)
	wantFailure(t, err, egress.NoConnect, false)
}

func TestARequestAbandonedInFlightMayHaveLeftOnEitherProtocol(t *testing.T) {
	for once, proto := range map[bool]int32{true: 1, false: 2} {
		ctx, cancel := context.WithCancelCause(t.Context())
		var spoken atomic.Int32
		srv := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			spoken.Store(int32(r.ProtoMajor))
			cancel(errors.New("abandoned"))
			<-r.Context().Done()
		}))
		srv.EnableHTTP2 = true
		srv.StartTLS()
		t.Cleanup(srv.Close)
		roots := x509.NewCertPool()
		roots.AddCert(srv.Certificate())
		g := newGuard(t, egress.Options{Trusted: []string{srv.URL}, Roots: roots})
		_, err := post(ctx, g.Client(egress.Policy{Once: once}), srv.URL, nil)
		wantFailure(t, err, egress.Broken, true)
		if spoken.Load() != proto {
			t.Errorf("once = %v spoke HTTP/%d", once, spoken.Load())
		}
	}
}

func TestTheCapCountsDecompressedBytesExactly(t *testing.T) {
	const size = 64 << 10
	srv, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		_, _ = z.Write(make([]byte, size))
		_ = z.Close()
	})
	g := trusting(t, srv.URL)
	if body, err := post(t.Context(), g.Client(egress.Policy{MaxBytes: size}), srv.URL, nil); err != nil || len(body) != size {
		t.Fatalf("at the cap: %d bytes, %v", len(body), err)
	}
	_, err := post(t.Context(), g.Client(egress.Policy{MaxBytes: size - 1}), srv.URL, nil)
	wantFailure(t, err, egress.TooLarge, true)
}

func TestClientsOfOneGuardShareConnections(t *testing.T) {
	srv, conns := serve(t, func(http.ResponseWriter, *http.Request) {})
	g := trusting(t, srv.URL)
	for range 20 {
		if _, err := post(t.Context(), g.Client(egress.Policy{}), srv.URL, nil); err != nil {
			t.Fatal(err)
		}
	}
	if n := conns.Load(); n > 10 {
		t.Fatalf("20 requests took %d connections", n)
	}
}
