package api

// Actions that let other programs find out how to use Liaison.
var (
	MCP = defineRaw(Action{
		Name: "mcp", Summary: "Offer Chief's operations to any MCP client.",
		Path: "/mcp", Caller: Assistant, Needs: ReachApp | StartWorkflow, MemoryMB: 1024,
	})
	OpenAPI = defineRaw(Action{
		Name: "openapi", Summary: "Serve the OpenAPI document of this API.",
		Method: "GET", Path: "/v1/openapi.json", Caller: Anyone,
	})
)

// How an MCP client's host names the turn and the call. A model writes only a
// tool's arguments, so it can set neither.
const (
	TurnHeader = "Liaison-Turn"
	TurnMeta   = "liaison/turn"
	CallIDMeta = "liaison/call_id"
)

// TokenTurn is the turn of every MCP request with that token that names none.
func TokenTurn(tokenID string) string { return "token:" + tokenID }
