package api

import (
	"encoding/json"
	"strings"
	"time"
)

// Actions that read or change a connection without asking its app for tools.
var (
	ListConnections = define[Empty, ListConnectionsReply](Action{
		Name: "list-connections", Summary: "List the connections that the person can see, with their status.",
		Method: "GET", Path: "/v1/connections", Caller: Assistant, Needs: Identify,
	})
	ReadResource = define[ReadResourceInput, Resource](Action{
		Name: "read-resource", Summary: "Read a connection's tools or operations, and how to call them.",
		Method: "GET", Path: "/v1/connections/{handle}", Caller: Assistant, Needs: Identify | WriteMain, MemoryMB: 512,
	})
	SearchTools = define[SearchToolsInput, SearchToolsReply](Action{
		Name: "search-tools", Summary: "Find the best tools and operations for a few words.",
		Method: "GET", Path: "/v1/tools", Caller: Assistant, Needs: Identify | WriteMain, MemoryMB: 1024,
	})
	SetToolAccess = define[SetToolAccessInput, ConnectionReply](Action{
		Name: "set-tool-access", Summary: "Override the badge of one tool or many.",
		Method: "POST", Path: "/v1/connections/{handle}/access", Caller: Manager, Needs: EndApprovals,
	})
	ShareConnection = define[ShareConnectionInput, ConnectionReply](Action{
		Name: "share-connection", Summary: "Change who may use a connection.",
		Method: "POST", Path: "/v1/connections/{handle}/share", Caller: Manager, Needs: EndApprovals,
	})
	Disconnect = define[HandleInput, ConnectionReply](Action{
		Name: "disconnect", Summary: "Delete a connection's sign-ins and cancel its approvals. It stays listed.",
		Method: "POST", Path: "/v1/connections/{handle}/disconnect", Caller: Manager, Needs: EndApprovals | Unseal | Egress,
	})
	RemoveConnection = define[HandleInput, Empty](Action{
		Name: "remove-connection", Summary: "Disconnect a connection, and delete it with its tool list.",
		Method: "DELETE", Path: "/v1/connections/{handle}", Caller: Manager, Needs: EndApprovals | Unseal | Egress,
	})
)

// ConnectionType is the kind of app behind a connection.
type ConnectionType string

// The connection types.
const (
	TypeMCP ConnectionType = "mcp"
	TypeAPI ConnectionType = "api"
)

// Values lists the connection types.
func (ConnectionType) Values() []string { return []string{"mcp", "api"} }

// ConnectionStatus says whether a connection can be called.
type ConnectionStatus string

// The connection statuses.
const (
	Connected    ConnectionStatus = "connected"
	NeedsSignIn  ConnectionStatus = "needs_sign_in"
	Disconnected ConnectionStatus = "disconnected"
)

// Values lists the connection statuses.
func (ConnectionStatus) Values() []string {
	return []string{"connected", "needs_sign_in", "disconnected"}
}

// Scope says who may use a connection.
type Scope string

// The scopes: everyone on staff; the owner and listed members; the owner.
const (
	ScopeWorkspace Scope = "workspace"
	ScopeShared    Scope = "shared"
	ScopePersonal  Scope = "personal"
)

// Values lists the scopes.
func (Scope) Values() []string { return []string{"workspace", "shared", "personal"} }

// SignInKind is how a connection signs in to its app.
type SignInKind string

// The kinds of sign-in. SignInToken covers every pasted credential.
const (
	SignInNone  SignInKind = "none"
	SignInToken SignInKind = "token"
	SignInOAuth SignInKind = "oauth"
)

// Access is a tool's badge.
type Access string

// The badges, least guarded first.
const (
	ReadOnly      Access = "read_only"
	NeedsApproval Access = "needs_approval"
	Off           Access = "off"
)

// Values lists the badges, least guarded first.
func (Access) Values() []string { return []string{"read_only", "needs_approval", "off"} }

// Place is a part of a request where a credential may go.
type Place string

// The places. PlaceBody covers the arguments of an MCP tool.
const (
	PlaceHeader Place = "header"
	PlaceQuery  Place = "query"
	PlacePath   Place = "path"
	PlaceBody   Place = "body"
)

// Values lists the places.
func (Place) Values() []string { return []string{"header", "query", "path", "body"} }

// JoinPlaces lists places in one text.
func JoinPlaces(places []Place, separator string) string {
	names := make([]string, len(places))
	for i, place := range places {
		names[i] = string(place)
	}
	return strings.Join(names, separator)
}

// Connection is a connection as one person sees it. It holds no app's words.
type Connection struct {
	Handle string         `json:"handle"`
	Name   string         `json:"name"`
	Type   ConnectionType `json:"type"`
	Scope  Scope          `json:"scope"`
	// Status is the person's own where each person signs in.
	Status ConnectionStatus `json:"status"`
	// Owner is empty once the connection has passed to the admins.
	Owner string `json:"owner,omitzero"`
	Can   Can    `json:"can"`

	// The rest is left out where an admin may see only that it exists.

	// URL has its secret parts masked.
	URL     string     `json:"url,omitzero"`
	Members []string   `json:"members,omitzero"`
	SignIn  SignInKind `json:"sign_in,omitzero"`
	// EachPerson says that each person signs in with their own account.
	EachPerson bool `json:"each_person,omitzero"`
	// OAuth is shown to those who may edit the connection.
	OAuth *OAuthOptions `json:"oauth,omitzero"`
	// Auth is how an API connection signs every request by itself, if it does,
	// and Headers names its fixed headers.
	Auth    string   `json:"auth,omitzero"`
	Headers []string `json:"headers,omitzero"`
	// Revision is the MCP protocol revision in use.
	Revision    string           `json:"revision,omitzero"`
	Credentials []CredentialInfo `json:"credentials,omitzero"`
	Tools       int              `json:"tool_count,omitzero"`
	// Drifted says that the daily check found the app's list to differ.
	Drifted bool `json:"drifted,omitzero"`
	// Importing says that an OpenAPI document is being read in the background.
	Importing bool `json:"importing,omitzero"`
	// Problem says why the last import or tool fetch in the background failed.
	Problem     string    `json:"problem,omitzero"`
	CreatedAt   time.Time `json:"created_at,omitzero"`
	RefreshedAt time.Time `json:"refreshed_at,omitzero"`
}

// Can is what a person may do with a connection.
type Can struct {
	// Use says that they are in its scope, and Call that Chief may call it for them.
	Use  bool `json:"use"`
	Call bool `json:"call"`
	// Edit covers refreshing, sharing, overrides, credentials and reconnecting.
	Edit bool `json:"edit"`
	// Remove covers disconnecting and removing.
	Remove bool `json:"remove"`
}

// CredentialInfo is a credential variable without its value.
type CredentialInfo struct {
	Name  string  `json:"name"`
	Allow []Place `json:"allow"`
}

// Tool is an MCP tool, or an operation of an API. Its title, description and
// schemas are the app's words.
type Tool struct {
	Name   string `json:"name"`
	Access Access `json:"access"`
	// Method and Path are an operation's; Path is its documented template.
	Method       string          `json:"method,omitzero"`
	Path         string          `json:"path,omitzero"`
	Title        string          `json:"title,omitzero"`
	Description  string          `json:"description,omitzero"`
	InputSchema  json.RawMessage `json:"input_schema,omitzero"`
	OutputSchema json.RawMessage `json:"output_schema,omitzero"`
	// ClaimsReadOnly is what the app says, whatever the badge.
	ClaimsReadOnly bool `json:"claims_read_only,omitzero"`
	// SetBy is the member whose override stands, and SetByName their name then.
	SetBy     string `json:"set_by,omitzero"`
	SetByName string `json:"set_by_name,omitzero"`
	// Loosened says that an admin let a write run without approval.
	Loosened bool `json:"loosened,omitzero"`
	// Held says that the app now calls the tool read-only, and that it stays
	// guarded until an admin agrees.
	Held bool `json:"held,omitzero"`
}

// Skipped names a tool or a part of a document that could not be read.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// AccessRule sets the badge of an API's requests by method and path pattern.
type AccessRule struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Access Access `json:"access"`
	// SetBy and SetByName are filled in by Liaison.
	SetBy     string `json:"set_by,omitzero"`
	SetByName string `json:"set_by_name,omitzero"`
}

// HandleInput names a connection.
type HandleInput struct {
	Handle string `json:"handle"`
}

// ConnectionReply is a connection after a change.
type ConnectionReply struct {
	Connection Connection `json:"connection"`
}

// ListConnectionsReply lists connections by handle.
type ListConnectionsReply struct {
	Connections []Connection `json:"connections"`
}

// ReadResourceInput asks for one page of a connection's tools.
type ReadResourceInput struct {
	Handle string `json:"handle"`
	Turn   string `json:"turn,omitzero"`
	// Tool asks for the one tool of that name.
	Tool string `json:"tool,omitzero"`
	// Q keeps the tools whose name, path or summary holds every word.
	Q      string `json:"q,omitzero"`
	Access Access `json:"access,omitzero"`
	// Brief asks for names and badges alone, which needs no turn and marks none.
	Brief bool   `json:"brief,omitzero"`
	Next  string `json:"next,omitzero"`
	Limit int    `json:"limit,omitzero"`
}

// Resource is one page of what a connection offers.
type Resource struct {
	Connection Connection `json:"connection"`
	// Message tells an assistant how to call it, in Liaison's own words.
	Message string `json:"message"`
	// Docs is this page's part of an API's documentation, which precedes its tools.
	Docs  string `json:"docs,omitzero"`
	Tools []Tool `json:"tools"`
	// Total counts the tools that match, on all pages.
	Total int `json:"total"`
	// Skipped and Rules come with the first page.
	Skipped []Skipped    `json:"skipped,omitzero"`
	Rules   []AccessRule `json:"rules,omitzero"`
	Next    string       `json:"next,omitzero"`
}

// SearchToolsInput is a search across connections.
type SearchToolsInput struct {
	Q    string `json:"q"`
	Turn string `json:"turn,omitzero"`
	// Connection keeps the search to one handle.
	Connection string `json:"connection,omitzero"`
	Limit      int    `json:"limit,omitzero"`
}

// FoundTool is a tool and the handle of its connection.
type FoundTool struct {
	Connection string `json:"connection"`
	Tool
}

// SearchToolsReply lists the best tools first.
type SearchToolsReply struct {
	Tools []FoundTool `json:"tools"`
}

// SetToolAccessInput overrides badges. Choosing the badge that the app itself
// gives a tool ends its override.
type SetToolAccessInput struct {
	Handle string   `json:"handle"`
	Tools  []string `json:"tools"`
	Access Access   `json:"access"`
	// RefreshedAt, if given, is the connection's as the admin saw it. The change
	// is refused if the list has been refreshed since.
	RefreshedAt time.Time `json:"refreshed_at,omitzero"`
}

// ShareConnectionInput is a connection's new scope.
type ShareConnectionInput struct {
	Handle  string   `json:"handle"`
	Scope   Scope    `json:"scope"`
	Members []string `json:"members,omitzero"`
}
