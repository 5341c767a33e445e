package api

import "encoding/json"

// Credential is a variable that a step may name as ${NAME}.
type Credential struct {
	Name  string `json:"name"`
	Value Secret `json:"value"`
	// Allow lists where it may go; header alone if left out.
	Allow []Place `json:"allow,omitzero"`
}

// APISettings is what only an API connection has.
type APISettings struct {
	// Headers go with every request.
	Headers map[string]Secret `json:"headers,omitzero"`
	Docs    string            `json:"docs,omitzero"`
	// OpenAPI is a document as a JSON object, or a string that holds its JSON,
	// its YAML or its address.
	OpenAPI json.RawMessage `json:"openapi,omitzero"`
}

// APIAuth attaches a sign-in to every request of an API connection.
type APIAuth struct {
	// Kind is bearer, header, basic or query.
	Kind string `json:"kind"`
	// Name is the header, the query key, or the user of basic.
	Name  string `json:"name,omitzero"`
	Value Secret `json:"value"`
}
