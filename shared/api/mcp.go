package api

// MCP offers Chief's operations as the tools of an MCP server.
var MCP = defineRaw(Action{
	Name: "mcp", Summary: "Offer Chief's operations to any MCP client.",
	Path: "/mcp", Caller: Assistant, Needs: ReachApp | EndApprovals | StartWorkflow, MemoryMB: 512,
})
