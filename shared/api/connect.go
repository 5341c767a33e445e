package api

import "time"

// Actions that ask an app for its tools.
var (
	AddConnection = define[AddConnectionInput, ConnectionReply](Action{
		Name: "add-connection", Summary: "Connect an MCP app or an API.",
		Method: "POST", Path: "/v1/connections", Caller: Manager, Needs: ReachApp | EndApprovals, MemoryMB: 1769,
	})
	RefreshTools = define[HandleInput, Differences](Action{
		Name: "refresh-tools", Summary: "Replace a connection's tool list with the app's current one.",
		Method: "POST", Path: "/v1/connections/{handle}/refresh", Caller: Manager, Needs: ReachApp | EndApprovals, MemoryMB: 1769,
	})
	Reconnect = define[ReconnectInput, ConnectionReply](Action{
		Name: "reconnect", Summary: "Give a connection a new sign-in.",
		Method: "POST", Path: "/v1/connections/{handle}/reconnect", Caller: Manager, Needs: ReachApp | EndApprovals, MemoryMB: 1769,
	})
	CheckTools = define[Empty, Empty](Action{
		Name: "check-tools", Summary: "Compare each app's live tool list with the stored one, once a day.",
		Caller: System, Needs: ReachApp | EndApprovals, Every: 10 * time.Minute, Timeout: 9 * time.Minute, MemoryMB: 512,
	})
)

// SignInInput is how a connection signs in to its app.
type SignInInput struct {
	// Token is a pasted token, sent as a bearer token unless TokenHeader names a header.
	Token       Secret `json:"token,omitzero"`
	TokenHeader string `json:"token_header,omitzero"`
	// Credentials are the variables that steps may name as ${NAME}.
	Credentials []Credential   `json:"credentials,omitzero"`
	OAuth       *OAuthSettings `json:"oauth,omitzero"`
	Auth        *APIAuth       `json:"auth,omitzero"`
}

// AddConnectionInput describes a new connection. A name and an address are enough.
type AddConnectionInput struct {
	Name string `json:"name"`
	// Type is mcp if left out.
	Type ConnectionType `json:"type,omitzero"`
	URL  Secret         `json:"url"`
	// Scope is workspace for an admin and personal for a member, if left out.
	Scope   Scope    `json:"scope,omitzero"`
	Members []string `json:"members,omitzero"`
	SignInInput
	APISettings
}

// ReconnectInput is a new sign-in for a connection.
type ReconnectInput struct {
	Handle string `json:"handle"`
	// URL is needed if the address held a secret. Its origin cannot change.
	URL Secret `json:"url,omitzero"`
	// Headers are fixed headers to add or replace; an empty value deletes one.
	// After a disconnect, each that the connection had must be named.
	Headers map[string]Secret `json:"headers,omitzero"`
	SignInInput
}

// Differences names the tools that a refresh added, removed and changed.
type Differences struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []string `json:"changed"`
	// Held names the tools that stay guarded although the app now calls them read-only.
	Held    []string  `json:"held,omitzero"`
	Skipped []Skipped `json:"skipped,omitzero"`
}
