// Package notes is a sample MCP app with an OAuth sign-in window of its own. It
// is as strict as hosted apps get: it demands PKCE, and revokes a whole grant
// when a refresh token is used twice. Any account name signs in, and all is in
// memory, so it is for loopback only.
package notes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// Path is where the app speaks MCP. The rest of its origin serves the sign-in.
const Path = "/mcp"

// The app's scopes.
const (
	ScopeRead  = "notes:read"
	ScopeWrite = "notes:write"
)

// Options vary the app in the ways that real ones differ. The zero value is an
// app that follows the MCP specification.
type Options struct {
	// Lifetime is how long an access token lasts; an hour if zero.
	Lifetime time.Duration
	// Clients were registered beforehand: the secret of each ID.
	Clients map[string]string
	// StepUp asks for ScopeWrite only once a write is tried.
	StepUp bool
	// ListsOpenly asks for a sign-in only when a tool is called.
	ListsOpenly bool
	// Metadata edits what the authorization server publishes.
	Metadata func(*oauthex.AuthServerMeta)
}

// Server is the app and its authorization server. It is safe for concurrent use.
type Server struct {
	http.Handler
	opts Options
	mcp  http.Handler

	mu      sync.Mutex
	notes   map[string][]string
	clients map[string]client
	codes   map[string]*grant
	access  map[string]accessToken
	refresh map[string]*grant
	grants  []*grant
	stats   Stats
}

type accountKey struct{}

// New returns an app with the tools list_notes, which reads, and add_note.
// Each account sees its own notes.
func New(opts Options) *Server {
	opts.Lifetime = cmp.Or(opts.Lifetime, time.Hour)
	s := &Server{
		opts: opts, notes: map[string][]string{}, clients: map[string]client{},
		codes: map[string]*grant{}, access: map[string]accessToken{}, refresh: map[string]*grant{},
	}
	for id, secret := range opts.Clients {
		s.clients[id] = client{name: id, secret: secret}
	}
	tools := server.NewMCPServer("notes", "1.0.0", server.WithToolCapabilities(false))
	tools.AddTool(mcp.NewTool("list_notes", mcp.WithDescription("List the notes of the signed-in account."),
		mcp.WithReadOnlyHintAnnotation(true)), s.listNotes)
	tools.AddTool(mcp.NewTool("add_note", mcp.WithDescription("Add a note to the signed-in account."),
		mcp.WithString("text", mcp.Required(), mcp.Description("What the note says."))), s.addNote)
	s.mcp = server.NewStreamableHTTPServer(tools)

	mux := http.NewServeMux()
	mux.HandleFunc(Path, s.guard)
	mux.HandleFunc("GET "+resourceMetadataPath, s.resourceMetadata)
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", s.serverMetadata)
	mux.HandleFunc("POST /register", s.register)
	mux.HandleFunc("/authorize", s.authorize)
	mux.HandleFunc("POST /token", s.token)
	mux.HandleFunc("POST /revoke", s.revoke)
	s.Handler = mux
	return s
}

// guard lets an MCP request through if its token has the scope for it.
func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct {
		Method string
		Params struct{ Name string }
	}
	_ = json.Unmarshal(body, &message) // the MCP server answers a malformed one
	needed := ScopeRead
	if message.Params.Name == "add_note" {
		needed = ScopeWrite
	}
	account, scopes := s.Bearer(r)
	challenge := func(status int, params string) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer %s, resource_metadata="%s"`, params, origin(r)+resourceMetadataPath))
		w.WriteHeader(status)
	}
	switch {
	case slices.Contains(scopes, needed), s.opts.ListsOpenly && message.Method != "tools/call":
		s.mcp.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), accountKey{}, account)))
	case account != "":
		challenge(http.StatusForbidden, `error="insufficient_scope", scope="`+needed+`"`)
	case s.opts.StepUp:
		challenge(http.StatusUnauthorized, `scope="`+ScopeRead+`"`)
	default:
		challenge(http.StatusUnauthorized, `error="invalid_token"`)
	}
}

func (s *Server) listNotes(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	account, _ := ctx.Value(accountKey{}).(string)
	s.mu.Lock()
	defer s.mu.Unlock()
	lines := append([]string{"Notes of " + account + ":", "Call Acme about the renewal."}, s.notes[account]...)
	return mcp.NewToolResultText(strings.Join(lines, "\n- ")), nil
}

func (s *Server) addNote(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	account, _ := ctx.Value(accountKey{}).(string)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes[account] = append(s.notes[account], req.GetString("text", ""))
	return mcp.NewToolResultText("Added a note for " + account + "."), nil
}
