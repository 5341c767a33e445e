package api

import (
	"encoding/json"
	"time"
)

// Actions on credential variables, and on what only an API connection has.
var (
	PutCredential = define[PutCredentialInput, ConnectionReply](Action{
		Name: "put-credential", Summary: "Add or replace a credential variable. Its value can never be read back.",
		Method: "PUT", Path: "/v1/connections/{handle}/credentials/{name}", Caller: Manager, Needs: EndApprovals | Seal | Unseal, MemoryMB: 512,
	})
	DeleteCredential = define[DeleteCredentialInput, ConnectionReply](Action{
		Name: "delete-credential", Summary: "Delete a credential variable.",
		Method: "DELETE", Path: "/v1/connections/{handle}/credentials/{name}", Caller: Manager, Needs: Change | Seal | Unseal,
	})
	UpdateAPI = define[UpdateAPIInput, UpdateAPIReply](Action{
		Name: "update-api", Summary: "Change an API's documentation, fixed headers or automatic sign-in.",
		Method: "POST", Path: "/v1/connections/{handle}/api", Caller: Manager, Needs: ReachApp | EndApprovals, MemoryMB: importMemoryMB,
	})
	SetAccessRules = define[SetAccessRulesInput, AccessRules](Action{
		Name: "set-access-rules", Summary: "Replace the rules that badge an API's requests by method and path.",
		Method: "PUT", Path: "/v1/connections/{handle}/rules", Caller: Manager, Needs: EndApprovals,
	})
	ImportOpenAPI = define[Empty, Empty](Action{
		Name: "import-openapi", Summary: "Finish the OpenAPI imports that were too large or too slow for one request.",
		Caller: System, Needs: ReachApp | EndApprovals, Every: time.Minute, Timeout: 5 * time.Minute, MemoryMB: importMemoryMB,
	})
)

// importMemoryMB is the size at which a Lambda has a whole core.
const importMemoryMB = 1769

// The limits of an API connection's settings.
const (
	MaxDocsBytes    = 1 << 20
	MaxFixedHeaders = 32
	MaxAccessRules  = 100
)

// Credential is a variable that a step may name as ${NAME}.
type Credential struct {
	Name  string `json:"name"`
	Value Secret `json:"value"`
	// Allow lists where it may go; header alone if left out.
	Allow []Place `json:"allow,omitzero"`
}

// APISettings is what only an API connection has.
type APISettings struct {
	// Headers go with every request. A value may use ${NAME}.
	Headers map[string]Secret `json:"headers,omitzero"`
	Docs    string            `json:"docs,omitzero"`
	// OpenAPI is a document as a JSON object, or a string that holds its JSON,
	// its YAML or its address.
	OpenAPI json.RawMessage `json:"openapi,omitzero"`
}

// APIAuth attaches a sign-in to every request of an API connection.
type APIAuth struct {
	// Kind is bearer, header, basic or query; or none, to remove the sign-in.
	Kind string `json:"kind"`
	// Name is the header, the query key, or the user of basic. Basic with no
	// user takes "user:password", or a key that stands as the user.
	Name string `json:"name,omitzero"`
	// Value may use ${NAME}.
	Value Secret `json:"value,omitzero"`
}

// PutCredentialInput is a credential. One that replaces another keeps its
// places unless Allow is given.
type PutCredentialInput struct {
	Handle string `json:"handle"`
	Credential
}

// DeleteCredentialInput names a credential.
type DeleteCredentialInput struct {
	Handle string `json:"handle"`
	Name   string `json:"name"`
}

// UpdateAPIInput changes the settings that it names, and keeps the others.
type UpdateAPIInput struct {
	Handle string `json:"handle"`
	// Headers are added or replaced by name. An empty value deletes one.
	Headers map[string]Secret `json:"headers,omitzero"`
	Auth    *APIAuth          `json:"auth,omitzero"`
	// Docs and OpenAPI are as in APISettings. An empty string deletes either.
	Docs    *string         `json:"docs,omitzero"`
	OpenAPI json.RawMessage `json:"openapi,omitzero"`
}

// UpdateAPIReply is the connection, and how its operations changed.
type UpdateAPIReply struct {
	Connection Connection `json:"connection"`
	Differences
}

// SetAccessRulesInput is all of a connection's rules. Their order does not matter.
type SetAccessRulesInput struct {
	Handle string       `json:"handle"`
	Rules  []AccessRule `json:"rules"`
}

// AccessRules is a connection's rules as they were saved.
type AccessRules struct {
	Rules []AccessRule `json:"rules"`
}
