package mcpclient

import (
	"bytes"
	"context"
	"crypto/sha256"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// MaxTools is the most that an app may list, malformed ones included.
	MaxTools = 2000
	// maxToolBytes keeps a definition within one stored item and one page.
	maxToolBytes = 128 << 10
	// maxName is the specification's. Names reach a model without marking its
	// turn, so they must not have room for much prose.
	maxName  = 128
	maxDepth = 64
	// maxIdlePages is how many pages in a row may bring nothing new. An app
	// that filters a page after cutting it can send a few.
	maxIdlePages = 20
)

// Tool is a well-formed tool.
type Tool struct {
	Name, Title, Description string
	// The schemas and Definition, which is the whole tool, are as the app sent them.
	Schema, OutputSchema, Definition jsontext.Value
	// ReadOnly says that readOnlyHint is exactly true.
	ReadOnly bool
}

// Skipped is a malformed tool. Reason is in Liaison's words.
type Skipped struct{ Name, Reason string }

// List is all of an app's tools, in its order.
type List struct {
	Tools   []Tool
	Skipped []Skipped
}

// ListTools reads every page, or fails: a part of a list would look like tools
// being removed. Each definition passes through scrub before it is read.
func (c *Client) ListTools(ctx context.Context, scrub func([]byte) []byte) (List, error) {
	var l *listing
	err := c.renewing(ctx, false, func() *Error {
		w, err := c.dial(ctx, wiring{list: true})
		if err != nil {
			return err
		}
		defer w.close()
		l = &listing{scrub: scrub, headers: c.Session.modern(), seen: map[[sha256.Size]byte]bool{}, index: map[string]int{}}
		return l.read(w)
	})
	if err == nil {
		return l.List, nil
	}
	if err.code == mcp.METHOD_NOT_FOUND {
		err.Problem = NoTools
	}
	return List{}, err
}

type listing struct {
	List
	scrub   func([]byte) []byte
	headers bool                       // the revision has x-mcp-header
	seen    map[[sha256.Size]byte]bool // definitions, as pages can overlap
	index   map[string]int             // into Tools, by name
}

func (l *listing) read(w *wire) *Error {
	var cursor *string
	for idle := 0; idle < maxIdlePages; {
		// The empty string is a cursor, yet some apps send it to mean "no more",
		// and then refuse it or start over.
		doubtful := cursor != nil && *cursor == ""
		raw, err := w.request(w.ctx, request{method: mcp.MethodToolsList, params: params{Cursor: cursor}})
		if err != nil {
			if doubtful && err.code == mcp.INVALID_PARAMS {
				return nil
			}
			return err
		}
		var page struct {
			Tools jsontext.Value `json:"tools"`
			Next  *string        `json:"nextCursor"`
		}
		if !decode(raw, &page) || page.Tools.Kind() != '[' && page.Tools.Kind() != 'n' {
			return &Error{Problem: BadResult}
		}
		before := len(l.seen)
		if !l.addPage(page.Tools) {
			return &Error{Problem: TooManyTools}
		}
		if idle++; len(l.seen) > before {
			idle = 0
		}
		if cursor = page.Next; cursor == nil || doubtful && idle > 0 {
			return nil
		}
	}
	return &Error{Problem: EndlessList}
}

// addPage takes one definition at a time, so that a page of millions of tiny
// ones is refused without being held. It reports whether there was room.
func (l *listing) addPage(tools jsontext.Value) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(tools), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = dec.ReadToken() // it has been read as JSON once
	for count := 1; ; count++ {
		raw, err := dec.ReadValue()
		if err != nil {
			return true // the end of the array
		}
		if sum := sha256.Sum256(raw); !l.seen[sum] {
			l.seen[sum] = true
			l.add(l.scrub(raw.Clone()))
		}
		if max(count, len(l.seen)) > MaxTools {
			return false
		}
	}
}

func (l *listing) add(raw jsontext.Value) {
	tool, flaw := readTool(raw, l.headers)
	if first, taken := l.index[tool.Name]; taken {
		// A call names only the tool, so it could reach either.
		l.Tools[first].ReadOnly = l.Tools[first].ReadOnly && tool.ReadOnly
		flaw = "It has the name of an earlier tool."
	}
	switch {
	case flaw == "":
		l.index[tool.Name] = len(l.Tools)
		l.Tools = append(l.Tools, tool)
	case tool.Name == "":
		l.Skipped = append(l.Skipped, Skipped{"(number " + strconv.Itoa(len(l.seen)) + ")", flaw})
	default:
		l.Skipped = append(l.Skipped, Skipped{tool.Name, flaw})
	}
}

// readTool returns a tool, or its flaw and as much as is safe of its name.
func readTool(raw jsontext.Value, headers bool) (tool Tool, flaw string) {
	var named struct {
		Name string `json:"name"`
	}
	if !decode(raw, &named) || strings.TrimSpace(named.Name) == "" {
		return tool, "It has no name."
	}
	if len(named.Name) > maxName || strings.ContainsFunc(named.Name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return tool, "Its name is longer than 128 bytes, or has characters that cannot be shown."
	}
	tool.Name = named.Name
	if len(raw) > maxToolBytes {
		return tool, "Its definition is larger than the limit of 128 KiB."
	}
	var def struct {
		Title       string         `json:"title"`
		Description string         `json:"description"`
		Schema      jsontext.Value `json:"inputSchema"`
		Output      jsontext.Value `json:"outputSchema"`
		Annotations jsontext.Value `json:"annotations"`
	}
	raw, err := readStrict(raw, &def)
	switch {
	case err != nil:
		return tool, "Its definition repeats a key, or has a title or description that is not text."
	case def.Schema.Kind() != '{':
		return tool, "Its inputSchema is missing, or is not an object."
	case tooDeep(def.Schema) || tooDeep(def.Output):
		return tool, "It has a schema that is nested deeper than the limit of 64."
	case headers && asksForHeaders(def.Schema) && mcp.ValidateParamHeaderAnnotations(&mcp.Tool{RawInputSchema: []byte(def.Schema)}) != nil:
		return tool, "Its inputSchema has an x-mcp-header that MCP does not allow."
	}
	var hints struct {
		ReadOnly jsontext.Value `json:"readOnlyHint"`
	}
	decode(def.Annotations, &hints) // hints that cannot be read claim nothing
	return Tool{
		Name: tool.Name, Title: def.Title, Description: def.Description,
		Schema: def.Schema, OutputSchema: def.Output, Definition: raw, ReadOnly: hints.ReadOnly.Kind() == 't',
	}, ""
}

func tooDeep(raw []byte) bool {
	for dec := jsontext.NewDecoder(bytes.NewBuffer(raw)); dec.StackDepth() <= maxDepth; {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
