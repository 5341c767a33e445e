// Package mcpserver offers Chief's operations to any MCP client. It keeps no
// session, and has no tool that can decide an approval or change a connection.
//
// The tools are those of package chief, and run the same handlers as the HTTP
// API does, in this process.
package mcpserver

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/chief"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/handlers/call"
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
)

// Functions lists the package's functions.
func Functions() []action.Function { return []action.Function{MCP()} }

// MCP is the function mcp.
func MCP() action.Function { return action.BindHTTP(api.MCP, newService) }

type service struct {
	env      action.Env
	handlers map[*api.Action]*action.Handler
	protocol http.Handler
}

func newService(env action.Env) http.Handler {
	s := &service{env: env, handlers: map[*api.Action]*action.Handler{}}
	for _, f := range []action.Function{catalog.ListConnections(), catalog.ReadResource(), catalog.SearchTools(), call.Call(), decide.GetApproval()} {
		s.handlers[f.Action] = f.Start(env)
	}
	tools := server.NewMCPServer("liaison", "1", server.WithInstructions(chief.Rules), server.WithToolCapabilities(false))
	for _, t := range chief.Tools() {
		tool := mcp.NewToolWithRawSchema(t.Name, t.Description, t.InputSchema)
		// A tool that reaches an app can run a write that an admin has loosened.
		tool.Annotations = mcp.ToolAnnotation{
			Title: t.Title, ReadOnlyHint: new(!t.Acts), DestructiveHint: new(t.Acts), IdempotentHint: new(!t.Acts), OpenWorldHint: new(t.Acts),
		}
		tools.AddTool(tool, runTool)
	}
	s.protocol = server.NewStreamableHTTPServer(tools,
		server.WithStateLess(true), server.WithDisableStreaming(true), server.WithMaxRequestBodyBytes(api.MaxPayloadBytes),
		// That check is for servers without authentication, and would refuse a local proxy.
		server.WithDisableLocalhostProtection(true))
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := &visit{ResponseWriter: w, service: s, request: r, token: action.Token(r)}
	var err error
	if v.caller, err = access.Bearer(api.MCP, v.token); err != nil {
		action.WriteError(w, err)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	s.protocol.ServeHTTP(v, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
}

func runTool(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	v := ctx.Value(visitKey{}).(*visit) //nolint:forcetypeassert // ServeHTTP put it there
	meta := func(key string) string {
		if request.Params.Meta == nil {
			return ""
		}
		text, _ := request.Params.Meta.AdditionalFields[key].(string)
		return text
	}
	// Decoding applies the limit on depth.
	if err := action.Decode(request.Params.RawArguments, new(jsontext.Value)); err != nil {
		return mcp.NewToolResultError(action.Refused(err).Message), nil
	}
	turn := chief.NewTurn(client.New(v), cmp.Or(v.request.Header.Get(api.TurnHeader), meta(api.TurnMeta), api.TokenTurn(v.caller.TokenID())))
	turn.MaxOutside = 0 // the client knows its own model's context
	result := turn.Run(ctx, chief.ToolCall{Name: request.Params.Name, Arguments: request.Params.RawArguments, CallID: meta(api.CallIDMeta)})

	reply := &mcp.CallToolResult{IsError: result.IsError, Content: []mcp.Content{mcp.NewTextContent(result.Reply)}}
	if !fits(result.Outside) {
		result.Outside = "The app's answer was too large to return, so it is left out."
	}
	if result.Outside != "" {
		reply.Content = append(reply.Content, mcp.NewTextContent(result.Outside))
	}
	return reply, nil
}

// fits reports whether Lambda can return text once it has been escaped twice:
// for the MCP reply, and for the event that carries that.
func fits(text string) bool {
	const room = api.MaxPayloadBytes - 64<<10
	if len(text) < room/7 {
		return true
	}
	count := func(a, b string) int { return strings.Count(text, a) + strings.Count(text, b) }
	return len(text)+6*count(">", "&")+3*count(`"`, `\`) <= room
}
