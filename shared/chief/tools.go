package chief

import (
	"context"
	"encoding/json"
	"slices"
)

// Tool is a definition to give to a model, in any provider's format.
type Tool struct {
	Name, Title, Description string
	// InputSchema is a JSON Schema in the plain subset that all providers take.
	InputSchema json.RawMessage
	// Acts says that the tool reaches an app, and so may change something there.
	// The others only read what Liaison holds.
	Acts bool

	run func(*Turn, context.Context, ToolCall) Result
}

// Tools returns Chief's tools. They are the same whatever is connected, so a
// prompt stays small and cacheable, and holds no app's words.
func Tools() []Tool { return slices.Clone(tools) }

const (
	connectionProperty = `"connection":{"type":"string","description":"The connection's handle."}`
	dryRunProperty     = `"dry_run":{"type":"boolean","description":"Make every check, and send and file nothing."}`
)

var tools = []Tool{
	{
		Name: "list_connections", Title: "List connected apps",
		Description: "List the apps that this person may use, with each one's handle, type (mcp or api) and status.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`),
		run:         strictly((*Turn).listConnections),
	},
	{
		Name: "search_tools", Title: "Search for tools",
		Description: "Find the best tools and API operations for a few words, across all connected apps. Start here.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{
			"q":{"type":"string","description":"A few words for what you want to do, such as: search open tickets."},
			"connection":{"type":"string","description":"A handle, to search that app alone."}
			},"required":["q"],"additionalProperties":false}`),
		run: strictly((*Turn).searchTools),
	},
	{
		Name: "read_resource", Title: "Read what an app offers",
		Description: "Read one app's tools with their schemas, or an API's documentation, operations and how to authenticate. " +
			"A tool marked read_only runs at once; one marked needs_approval waits for a person.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + connectionProperty + `,
			"tool":{"type":"string","description":"The name of one tool or operation, to read it alone."},
			"q":{"type":"string","description":"Words that each listed tool must mention."},
			"next":{"type":"string","description":"The previous page's next, to read on."}
			},"required":["connection"],"additionalProperties":false}`),
		run: strictly((*Turn).readResource),
	},
	{
		Name: "use_mcp_tool", Title: "Use an app's tool", Acts: true,
		Description: "Call a tool of an mcp connection. A read runs at once. " +
			"A write is filed for a person's approval, and has not run until get_approval says so.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + connectionProperty + `,
			"tool":{"type":"string","description":"The tool's name."},
			"arguments":{"type":"object","description":"Arguments that fit the tool's input_schema."},
			"answers":{"type":"object","description":"After needs_input: the person's own answers, under the keys of the questions."},
			"state":{"type":"string","description":"After needs_input: the state that came with the questions, unchanged."},
			` + dryRunProperty + `},"required":["connection","tool"],"additionalProperties":false}`),
		run: strictly((*Turn).useMCPTool),
	},
	{
		Name: "call_api_endpoint", Title: "Call an API", Acts: true,
		Description: "Send a request to an api connection. A read runs at once. " +
			"A write is filed for a person's approval, and has not run until get_approval says so. " +
			"Write a credential as ${NAME}, with a name from read_resource.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + connectionProperty + `,
			"method":{"type":"string","description":"The HTTP method, such as GET."},
			"path":{"type":"string","description":"The path under the base URL, such as /invoices/42, or a next page's address."},
			"query":{"type":"object","description":"Query values by name: each a string, a number, a boolean or a list of those."},
			"headers":{"type":"object","description":"Header values by name."},
			"body":{"description":"The body: any JSON value."},
			"body_type":{"type":"string","enum":["json","form","text"],"description":"How to encode the body; json if left out."},
			` + dryRunProperty + `},"required":["connection","method","path"],"additionalProperties":false}`),
		run: strictly((*Turn).callAPIEndpoint),
	},
	{
		Name: "get_approval", Title: "Check an approval",
		Description: "Say where a filed call stands, and collect its result once it has run. Only a person can approve it.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{
			"id":{"type":"string","description":"The approval's id."}
			},"required":["id"],"additionalProperties":false}`),
		run: strictly((*Turn).getApproval),
	},
}
