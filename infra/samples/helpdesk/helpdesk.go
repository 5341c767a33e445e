// Package helpdesk is a small, real MCP server for the demo and for tests. It
// keeps its tickets in memory.
package helpdesk

import (
	"context"
	"crypto/subtle"
	"maps"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Options configure a Server.
type Options struct {
	// Token, if set, is the bearer token that every request must carry.
	Token string
}

// Server speaks MCP over streamable HTTP, at any path. It is safe for
// concurrent use.
type Server struct {
	mcp  *server.MCPServer
	http http.Handler

	mu      sync.Mutex
	token   string
	runs    map[string]int
	tickets []Ticket
}

// New returns a helpdesk with a few tickets and five tools: search_tickets and
// get_ticket read; create_ticket, add_comment and close_ticket write.
func New(opts Options) *Server {
	s := &Server{token: opts.Token, runs: map[string]int{}, tickets: sampleTickets()}
	s.mcp = server.NewMCPServer("helpdesk", "1.0.0", server.WithToolCapabilities(false))
	s.http = server.NewStreamableHTTPServer(s.mcp)
	s.addTicketTools()
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	token := s.token
	s.mu.Unlock()
	if token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
		w.Header().Set("WWW-Authenticate", `Bearer realm="helpdesk"`)
		http.Error(w, "a valid bearer token is required", http.StatusUnauthorized)
		return
	}
	s.http.ServeHTTP(w, r)
}

// SetToken replaces the token, as an app does when one is revoked.
func (s *Server) SetToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token
}

// Runs counts the calls that have reached a tool, finished or not.
func (s *Server) Runs(tool string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[tool]
}

// SetTool adds a tool, or replaces the one with its name.
func (s *Server) SetTool(tool mcp.Tool, handler server.ToolHandlerFunc) {
	s.mcp.AddTool(tool, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		s.runs[tool.Name]++
		s.mu.Unlock()
		return handler(ctx, req)
	})
}

// ChangeTool applies options, such as mcp.WithReadOnlyHintAnnotation(false), to
// a tool's listing and keeps what the tool does. The tool must exist.
func (s *Server) ChangeTool(name string, opts ...mcp.ToolOption) {
	current := s.mcp.GetTool(name)
	tool := current.Tool
	tool.InputSchema.Properties = maps.Clone(tool.InputSchema.Properties) // A listing may be reading it.
	for _, opt := range opts {
		opt(&tool)
	}
	s.mcp.AddTool(tool, current.Handler)
}

// RemoveTool takes a tool off the list.
func (s *Server) RemoveTool(name string) { s.mcp.DeleteTools(name) }

// Reply is a tool handler that always answers with text.
func Reply(text string) server.ToolHandlerFunc {
	return func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(text), nil
	}
}
