// Package liaisontest starts a whole Liaison on loopback for a test: the real
// functions on the embedded backend, reached by HTTP and by the AWS SDK.
package liaisontest

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// spareOrigins is how many apps a test can serve, since the address guard must
// know their origins before Liaison starts.
const spareOrigins = 6

// Options vary a Liaison. The zero value is an ordinary one.
type Options struct {
	// Dir is the data folder; a new one if empty.
	Dir string
	// Egress is the address guard's settings. Its Trusted is added to.
	Egress egress.Options
	// Configure can replace or wrap any backend.
	Configure func(*local.Config)
	// Faulty says that faults are expected. Otherwise one fails the test.
	Faulty bool
}

// Liaison is a running Liaison. Nothing runs on a schedule: a test moves the
// clock and runs what it needs.
type Liaison struct {
	Stage
	Dir string
	// Config is what the functions were started with.
	Config local.Config

	t      testing.TB
	server atomic.Pointer[local.Server]
	spares []*httptest.Server
	offset atomic.Int64
	log    lockedBuffer
	stop   func()
}

// Start starts a Liaison that lasts as long as the test.
func Start(t testing.TB, o Options) *Liaison {
	t.Helper()
	l := &Liaison{t: t, Dir: o.Dir}
	if l.Dir == "" {
		l.Dir = t.TempDir()
	}
	for range spareOrigins {
		spare := httptest.NewUnstartedServer(nil)
		t.Cleanup(spare.Close)
		l.spares, o.Egress.Trusted = append(l.spares, spare), append(o.Egress.Trusted, "http://"+spare.Listener.Addr().String())
	}
	guard := Must(egress.New(o.Egress))(t)
	folder := Must(local.Open(l.Dir))(t)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { l.server.Load().ServeHTTP(w, r) }))
	l.Config = folder.Config(action.Env{Egress: guard, BaseURL: front.URL, Now: l.Now, Log: slog.New(slog.NewTextHandler(&l.log, nil))})
	if o.Configure != nil {
		o.Configure(&l.Config)
	}
	l.server.Store(local.New(l.Config))
	l.stop = sync.OnceFunc(func() {
		front.Close()
		l.server.Load().Close()
		guard.CloseIdle()
		if err := folder.Close(); err != nil {
			t.Error(err)
		}
		for line := range strings.Lines(l.Log()) {
			if strings.Contains(line, "level=ERROR") && !o.Faulty {
				t.Error("Liaison logged a fault:", line)
			}
		}
	})
	t.Cleanup(l.stop)

	endpoint := local.Endpoint{URL: front.URL}
	l.Stage = Stage{URL: front.URL, Apps: http.NewServeMux(), Host: func(workspace, user string) *Client {
		return endpoint.Client(l.Config.Host, workspace, user)
	}}
	l.AppsURL = l.Serve(l.Apps)
	return l
}

// Stop stops Liaison and closes its data folder.
func (l *Liaison) Stop() { l.stop() }

// Serve serves an app on an origin of its own that Liaison trusts, and returns that.
func (l *Liaison) Serve(app http.Handler) string {
	server := l.spares[0]
	l.spares, server.Config.Handler = l.spares[1:], app
	server.Start()
	l.t.Cleanup(server.CloseClientConnections)
	return server.URL
}

// Server is the functions that answer now.
func (l *Liaison) Server() *local.Server { return l.server.Load() }

// Instance starts the functions once more on the same data, as Lambda does when
// it scales out. They share no cache, key or connection with any other.
func (l *Liaison) Instance() *local.Server {
	server := local.New(l.Config)
	l.t.Cleanup(server.Close)
	return server
}

// Recycle replaces every function with a new instance.
func (l *Liaison) Recycle() { l.server.Swap(local.New(l.Config)).Close() }

// Now is Liaison's time.
func (l *Liaison) Now() time.Time { return time.Now().Add(time.Duration(l.offset.Load())) }

// Advance moves Liaison's clock forward.
func (l *Liaison) Advance(d time.Duration) { l.offset.Add(int64(d)) }

// Idle waits until the workflow has done all that it can for now.
func (l *Liaison) Idle() { l.Server().Idle() }

// Run runs a scheduled action, and whatever it starts.
func (l *Liaison) Run(a *api.Action) {
	l.t.Helper()
	if _, err := l.Server().Run(context.WithoutCancel(l.t.Context()), a, nil); err != nil {
		l.t.Fatalf("%v\n%s", err, l.Log())
	}
	l.Idle()
}

// Sweep moves the clock forward and runs the sweep.
func (l *Liaison) Sweep(after time.Duration) {
	l.t.Helper()
	l.Idle()
	l.Advance(after)
	l.Run(api.Sweep.Action)
}

// Log is all that the functions have logged, events included.
func (l *Liaison) Log() string {
	l.log.mu.Lock()
	defer l.log.mu.Unlock()
	return l.log.text.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// Must takes a result and its error, and gives the result to a test that the
// error has not ended: Must(f())(t).
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}
