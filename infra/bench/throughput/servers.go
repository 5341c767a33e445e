package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/store"
)

const (
	appDelay = 20 * time.Millisecond
	// revision is the newest that the app speaks. Every gateway has it, so the app
	// does the same work whoever calls.
	revision = "2025-11-25"
)

// echoApp is the app. GET /count says how many requests it has had.
func echoApp() http.Handler {
	tools := server.NewMCPServer("echo", "1")
	for name, delay := range map[string]time.Duration{"echo": 0, "slow": appDelay} {
		tools.AddTool(mcp.NewTool(name, mcp.WithReadOnlyHintAnnotation(true), mcp.WithString("text", mcp.Required())),
			func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				time.Sleep(delay)
				return mcp.NewToolResultText(r.GetString("text", "")), nil
			})
	}
	app := server.NewStreamableHTTPServer(tools)
	var count atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/count" {
			_, _ = fmt.Fprint(w, count.Load())
			return
		}
		if count.Add(1); r.Header.Get("Mcp-Protocol-Version") > revision {
			http.Error(w, "Unsupported protocol version", http.StatusBadRequest)
			return
		}
		app.ServeHTTP(w, r)
	})
}

// bareProxy is the ceiling for any gateway on net/http: it does not even read the
// JSON. Under /logged it also makes one small durable write before each call and one after.
func bareProxy(to *url.URL, db store.Store) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(to)
	proxy.BufferPool = &buffers{sync.Pool{New: func() any { return new([4096]byte) }}}
	note := func(ctx context.Context) error {
		return db.Put(ctx, store.Item{Key: store.In(store.Audit, "log", auditrow.Time(time.Now())), Rev: "1"}, store.Always)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/logged" {
			proxy.ServeHTTP(w, r)
		} else if note(r.Context()) == nil {
			proxy.ServeHTTP(w, r)
			_ = note(r.Context()) // the reply waits in its buffer
		}
	})
}

type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte  { return b.pool.Get().(*[4096]byte)[:] }
func (b *buffers) Put(p []byte) { b.pool.Put((*[4096]byte)(p)) }

// serve prints its address, and serves for as long as the process lasts.
func serve(address string, h http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return (&http.Server{ReadHeaderTimeout: time.Minute, Handler: h}).Serve(listener)
}
