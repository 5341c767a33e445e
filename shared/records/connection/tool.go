package connection

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// Entry is what a list's index keeps of a tool: enough to badge, compare and search it.
type Entry struct {
	Name string `json:"name"`
	// Method and Path are set for an operation of an API.
	Method string `json:"method,omitzero"`
	Path   string `json:"path,omitzero"`
	Title  string `json:"title,omitzero"`
	// Description is whole in a Tool, and only its start in an Index.
	Description string `json:"description,omitzero"`
	// ReadOnly is the app's claim; for an operation, that it is a GET or a HEAD.
	ReadOnly bool `json:"read_only,omitzero"`
	// Digest changes whenever the tool does; see Digest.
	Digest string `json:"digest"`
}

// Tool is an MCP tool or an operation of an API, with its schemas as the app sent them.
type Tool struct {
	Entry
	InputSchema  json.RawMessage `json:"input_schema,omitzero"`
	OutputSchema json.RawMessage `json:"output_schema,omitzero"`
}

// Label is how approvals and audit rows name the tool.
func (e Entry) Label() string {
	if e.Method == "" {
		return e.Name
	}
	return e.Method + " " + e.Path
}

// Digest sums up a tool's whole definition, whatever its spacing and key order.
func Digest(definition []byte) string {
	v := jsontext.Value(definition).Clone()
	// What cannot be made canonical is summed as it is. Numbers stay as written,
	// or two large ones could round to the same.
	_ = v.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	sum := sha256.Sum256(v)
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// Index is a whole list in brief. It is shared, and must not be changed.
type Index struct {
	Entries []Entry       `json:"entries"`
	Skipped []api.Skipped `json:"skipped,omitzero"`
}

// How much of a title and a description an index keeps, and how many skipped tools it names.
const (
	indexedBytes = 400
	maxSkipped   = 200
)

func newIndex(tools []Tool, skipped []api.Skipped) *Index {
	start := func(s string) string { return strings.ToValidUTF8(s[:min(len(s), indexedBytes)], "") }
	index := &Index{Entries: make([]Entry, len(tools)), Skipped: skipped[:min(len(skipped), maxSkipped)]}
	for i, t := range tools {
		index.Entries[i] = t.Entry
		index.Entries[i].Title, index.Entries[i].Description = start(t.Title), start(t.Description)
	}
	return index
}

// Names lists the tools' names.
func (x *Index) Names() []string {
	names := make([]string, len(x.Entries))
	for i, e := range x.Entries {
		names[i] = e.Name
	}
	return names
}

// Index reads the index of a connection's list.
func (b *Book) Index(ctx context.Context, c Connection) (*Index, error) {
	return root[Index](ctx, b, c.Workspace, c.List)
}

// Tool reads one tool of a connection's list, or returns store.ErrNotFound.
func (b *Book) Tool(ctx context.Context, c Connection, name string) (Tool, error) {
	tools, err := b.Tools(ctx, c, []string{name})
	if err != nil {
		return Tool{}, err
	}
	return tools[0], nil
}

// Tools reads tools by name, in at most one round trip unless one is very large.
func (b *Book) Tools(ctx context.Context, c Connection, names []string) ([]Tool, error) {
	tools := make([]Tool, len(names))
	var missing []int
	var keys []store.Key
	for i, name := range names {
		if t, ok := b.cache.get(cacheKey{ref: c.List, tool: name}).(*Tool); ok {
			tools[i] = *t
		} else {
			missing, keys = append(missing, i), append(keys, versionKey(c.Workspace, c.List, "tool", name))
		}
	}
	if keys == nil {
		return tools, nil
	}
	rows, err := b.store.BatchGet(ctx, keys)
	if err != nil {
		return nil, err
	}
	for n, head := range rows {
		row, joinErr := store.Join(ctx, b.store, head)
		if joinErr != nil {
			return nil, joinErr
		}
		t, decodeErr := store.Decode[Tool](row)
		if err = errors.Join(err, decodeErr); decodeErr == nil {
			tools[missing[n]] = t
			b.cache.add(cacheKey{ref: c.List, tool: t.Name}, &t, len(row.Data))
		}
	}
	return tools, err
}
