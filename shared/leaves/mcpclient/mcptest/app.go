// Package mcptest runs a small MCP app whose every byte a test controls, for
// the behaviour that real servers cannot be made to show: a chosen revision,
// sessions that die, malformed tools and replies that misbehave.
package mcptest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The revisions. Oldest is served over SSE, and Newest has no handshake.
const (
	Oldest = "2024-11-05"
	Middle = "2025-11-25"
	Newest = "2026-07-28"
)

// Config is how the app behaves. The zero value is an open app of the newest
// revision.
type Config struct {
	Revision string
	// Sessions makes the app issue session ids, and answer an unknown one with
	// DeadSession, or 404.
	Sessions    bool
	DeadSession int
	// Token, if set, must come as a bearer token.
	Token string
	// Tools are definitions in JSON; see Tool.
	Tools []string
	// Handlers replace the app's own answer to a method. By default a call's
	// result holds its parameters, as structuredContent.
	Handlers map[string]Handler
}

// Handler answers one request.
type Handler func(*Exchange)

// Tool returns a definition that takes any arguments.
func Tool(name string, readOnly bool) string {
	return fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":%t}}`, name, readOnly)
}

// Request is what the app received. Method is JSON-RPC's, or else HTTP's.
type Request struct {
	Method string          `json:"method"`
	ID     json.RawMessage `json:"id"`
	Params json.RawMessage `json:"params"`
	Header http.Header     `json:"-"`
}

// Session is the session id that came with the request.
func (r Request) Session() string { return r.Header.Get("Mcp-Session-Id") }

// App is a running app. It is safe for concurrent use.
type App struct {
	// URL is the MCP address, under Origin.
	URL, Origin string
	server      *httptest.Server

	mu       sync.Mutex
	config   Config
	sessions map[string]chan string // with the messages for its stream, on SSE
	requests []Request
}

// Start serves an app on loopback until the test ends.
func Start(t testing.TB, config Config) *App {
	a := New(config)
	a.server = httptest.NewServer(a)
	a.Origin, a.URL = a.server.URL, a.server.URL+"/mcp"
	t.Cleanup(a.Stop)
	return a
}

// New returns an app for a test to serve by itself.
func New(config Config) *App { return &App{config: config, sessions: map[string]chan string{}} }

// Stop takes the app off the network.
func (a *App) Stop() {
	a.server.CloseClientConnections()
	a.server.Close()
}

// Change alters the app as a new release would. Its sessions live on.
func (a *App) Change(edit func(*Config)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.config)
}

// SetTools replaces the tool list.
func (a *App) SetTools(tools ...string) { a.Change(func(c *Config) { c.Tools = tools }) }

// Handle makes h the only custom handler.
func (a *App) Handle(method string, h Handler) {
	a.Change(func(c *Config) { c.Handlers = map[string]Handler{method: h} })
}

// Restart forgets every session.
func (a *App) Restart() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.sessions)
}

// Take returns the requests that arrived since it was last called.
func (a *App) Take() []Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.requests
	a.requests = nil
	return taken
}

// Methods lists the methods of requests, such as "initialize tools/list".
func Methods(requests []Request) string {
	var names []string
	for _, r := range requests {
		names = append(names, r.Method)
	}
	return strings.Join(names, " ")
}

// Only keeps the requests with a method.
func Only(method string, requests []Request) []Request {
	return slices.DeleteFunc(requests, func(r Request) bool { return r.Method != method })
}

func (a *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &Exchange{ResponseWriter: w, HTTP: r, Request: Request{Method: r.Method, Header: r.Header}}
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &x.Request) // a GET has none
	a.mu.Lock()
	a.requests = append(a.requests, x.Request)
	config := a.config
	stream, live := a.sessions[cmp.Or(x.Session(), r.URL.Query().Get("session"))]
	a.mu.Unlock()
	config.Revision = cmp.Or(config.Revision, Newest)
	asksNewest := r.Header.Get("Mcp-Protocol-Version") == Newest

	switch {
	case config.Token != "" && r.Header.Get("Authorization") != "Bearer "+config.Token:
		w.WriteHeader(http.StatusUnauthorized)
	case config.Revision == Oldest && r.Method == http.MethodGet:
		a.stream(x)
	case config.Revision == Oldest && !live:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case config.Revision != Oldest && asksNewest != (config.Revision == Newest):
		x.Fail(http.StatusBadRequest, -32022, "Unsupported protocol version")
	case config.Sessions && !live && x.Method != "initialize":
		x.Fail(cmp.Or(config.DeadSession, http.StatusNotFound), -32000, "No such session")
	default:
		x.stream = stream
		a.answer(x, config)
	}
}

func (a *App) open(stream chan string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := rand.Text()
	a.sessions[id] = stream
	return id
}

func (a *App) stream(x *Exchange) {
	messages := make(chan string, 16)
	x.Event("event: endpoint\ndata: /messages?session=" + a.open(messages))
	for {
		select {
		case m := <-messages:
			x.Event("data: " + m)
		case <-x.HTTP.Context().Done():
			return
		}
	}
}

func (a *App) answer(x *Exchange, config Config) {
	switch handler := config.Handlers[x.Method]; {
	case handler != nil:
		handler(x)
	case x.HTTP.Method == http.MethodGet:
		x.WriteHeader(http.StatusMethodNotAllowed)
	case x.ID == nil || x.Method == http.MethodPost:
		x.WriteHeader(http.StatusAccepted)
	case x.Method == "server/discover":
		x.Result(`{"supportedVersions":["` + Newest + `"],"capabilities":{"tools":{}}}`)
	case x.Method == "initialize":
		if config.Sessions {
			x.ResponseWriter.Header().Set("Mcp-Session-Id", a.open(nil))
		}
		x.Result(`{"protocolVersion":"` + config.Revision + `","capabilities":{"tools":{}},"serverInfo":{"name":"mcptest","version":"1"}}`)
	case x.Method == "tools/list":
		x.Result(`{"tools":[` + strings.Join(config.Tools, ",") + `]}`)
	case x.Method == "tools/call":
		x.Result(`{"content":[],"structuredContent":` + string(x.Params) + `}`)
	default:
		x.Result(`{}`)
	}
}
