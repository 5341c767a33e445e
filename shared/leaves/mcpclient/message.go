package mcpclient

import (
	stdjson "encoding/json"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// request is one JSON-RPC request, in any revision.
type request struct {
	method mcp.MCPMethod
	params params
	header http.Header
}

// params holds the parameters of every method that Liaison uses. mcp-go
// marshals it, with the standard library.
type params struct {
	Meta stdjson.RawMessage `json:"_meta,omitempty"`

	ProtocolVersion string             `json:"protocolVersion,omitempty"`
	Capabilities    stdjson.RawMessage `json:"capabilities,omitempty"`
	ClientInfo      stdjson.RawMessage `json:"clientInfo,omitempty"`

	// Cursor is a pointer because the empty string is a cursor.
	Cursor *string `json:"cursor,omitempty"`

	Name           string             `json:"name,omitempty"`
	Arguments      stdjson.RawMessage `json:"arguments,omitempty"`
	InputResponses stdjson.RawMessage `json:"inputResponses,omitempty"`
	RequestState   string             `json:"requestState,omitempty"`
}

const identity = `{"name":"liaison","version":"1"}`

// Liaison offers to pass questions on to a person, and nothing else: no model
// to sample from and no roots.
var (
	clientInfo     = stdjson.RawMessage(identity)
	noCapabilities = stdjson.RawMessage(`{}`)
	// formsOnly names no modes, which means forms. Servers written for
	// 2025-06-18 can fail on members that they do not know.
	formsOnly  = stdjson.RawMessage(`{"elicitation":{}}`)
	modernMeta = stdjson.RawMessage(`{"` + mcp.MetaKeyProtocolVersion + `":"` + mcp.ProtocolVersion20260728 +
		`","` + mcp.MetaKeyClientInfo + `":` + identity +
		`,"` + mcp.MetaKeyClientCapabilities + `":{"elicitation":{"form":{},"url":{}}}}`)
)

// message is anything that an app sends. Names match in exact case only.
type message struct {
	ID     jsontext.Value `json:"id"`
	Method mcp.MCPMethod  `json:"method"`
	Params jsontext.Value `json:"params"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`
}

// absent reports whether a member is missing or null.
func absent(v jsontext.Value) bool { return len(v) == 0 || v.Kind() == 'n' }

func (m *message) isResponse() bool { return m.Method == "" && (len(m.Result) > 0 || !absent(m.Error)) }

func unmarshal(raw []byte, into any) error {
	return json.Unmarshal(raw, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// readStrict is for JSON that Liaison passes on or stores, which must mean the
// same to every reader: it refuses a repeated name. Broken UTF-8, such as half
// an emoji from a shortened string, becomes U+FFFD; all else stays as it is.
func readStrict(raw jsontext.Value, into any) (jsontext.Value, error) {
	if json.Unmarshal(raw, into) == nil {
		return raw, nil
	}
	mended, err := jsontext.AppendFormat(nil, raw, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return mended, json.Unmarshal(mended, into)
}
