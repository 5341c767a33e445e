package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const appDelay = 20 * time.Millisecond

// serveEcho runs the app, in a process of its own. GET /count says how many
// requests it has had.
func serveEcho(address string) error {
	tools := server.NewMCPServer("echo", "1")
	for name, delay := range map[string]time.Duration{"echo": 0, "slow": appDelay} {
		tools.AddTool(mcp.NewTool(name, mcp.WithReadOnlyHintAnnotation(true), mcp.WithString("text", mcp.Required())),
			func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				time.Sleep(delay)
				return mcp.NewToolResultText(r.GetString("text", "")), nil
			})
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	app := server.NewStreamableHTTPServer(tools)
	var count atomic.Int64
	return (&http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/count" {
			_, _ = fmt.Fprint(w, count.Load())
			return
		}
		count.Add(1)
		app.ServeHTTP(w, r)
	})}).Serve(listener)
}
