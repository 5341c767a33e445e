package mcpclient

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"
)

// Call is one use of a tool.
type Call struct {
	Tool string
	// Schema is the tool's input schema, which may ask for headers.
	Schema    []byte
	Arguments []byte
	// Answers and State carry on from a Result with NeedsInput. Check the
	// answers with CheckAnswers first.
	Answers []byte
	State   string
	// Once forbids a second attempt, unless the app shows that it ignored the first.
	Once bool
}

// Result is what a tool gave. None of it is scrubbed.
type Result struct {
	// JSON is the result as the app sent it.
	JSON    jsontext.Value
	IsError bool
	// NeedsInput says that there is no result yet. Questions are requests by id,
	// in the form of 2026-07-28 whatever the app's revision. An app that only
	// wants to be called again gives a State and no questions.
	NeedsInput bool
	Questions  jsontext.Value
	State      string
}

// Call runs a tool. In a live session that is one request, except on SSE, and
// except that a call with Once or Answers also listens for questions.
func (c *Client) Call(ctx context.Context, call Call) (Result, error) {
	var raw jsontext.Value
	failure := c.renewing(ctx, call.Once, func() (err *Error) {
		raw, err = c.call(ctx, call)
		return err
	})
	if failure != nil {
		if asked := failure.asked(); asked != nil {
			return Result{NeedsInput: true, Questions: asked}, nil
		}
		return Result{}, failure
	}
	return readResult(raw)
}

func readResult(raw jsontext.Value) (Result, error) {
	var head struct {
		IsError    jsontext.Value `json:"isError"`
		ResultType mcp.ResultType `json:"resultType"`
	}
	var asked struct {
		Questions jsontext.Value `json:"inputRequests"`
		State     string         `json:"requestState"`
	}
	raw, err := readStrict(raw, &head)
	switch {
	case err != nil || raw.Kind() != '{':
	case head.ResultType == "" || head.ResultType == mcp.ResultTypeComplete:
		return Result{JSON: raw, IsError: head.IsError.Kind() == 't'}, nil
	case head.ResultType == mcp.ResultTypeInputRequired && decode(raw, &asked):
		return Result{NeedsInput: true, Questions: asked.Questions, State: asked.State}, nil
	}
	return Result{}, &Error{Sent: true, Problem: BadResult}
}

func (c *Client) call(ctx context.Context, call Call) (jsontext.Value, *Error) {
	r := request{method: mcp.MethodToolsCall, params: params{Name: call.Tool, Arguments: call.Arguments}}
	if absent(call.Arguments) {
		r.params.Arguments = stdjson.RawMessage(`{}`)
	}
	how := wiring{once: call.Once}
	if c.Session.modern() {
		r.header = mirror(r.params, call.Schema)
		r.params.RequestState = call.State
		if !absent(call.Answers) {
			r.params.InputResponses = call.Answers
		}
	} else {
		// Listening is a second request, which a plain read does without.
		how.listen = c.Session.ID != "" && (call.Once || !absent(call.Answers))
		if !absent(call.Answers) {
			decode(call.Answers, &how.answers)
		}
	}
	w, err := c.dial(ctx, how)
	if err != nil {
		return nil, err
	}
	defer w.close()

	waiting := w.ctx
	if deadline, ok := ctx.Deadline(); ok && (c.Session.ID != "" || c.Session.SSE) {
		var cancel context.CancelFunc
		waiting, cancel = context.WithDeadline(w.ctx, deadline.Add(-parting)) // leaves time to abandon
		defer cancel()
	}
	raw, err := w.request(waiting, r)
	if err != nil && err.Sent && (err.question != nil || err.Network != nil || err.Problem != "") {
		c.abandon(ctx, w)
	}
	return raw, err
}

// mirror returns the headers in which 2026-07-28 repeats parts of a call for
// the app's load balancers.
func mirror(p params, schema []byte) http.Header {
	name, _ := mcp.EncodeHeaderValue(p.Name)
	header := http.Header{mcp.HeaderName: {name}}
	if !asksForHeaders(schema) {
		return header
	}
	body := slices.Concat([]byte(`{"arguments":`), p.Arguments, []byte(`}`))
	for name, value := range mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: schema}, body) {
		header.Set(name, value)
	}
	return header
}

// asksForHeaders spares nearly every call the parsing of its schema.
func asksForHeaders(schema []byte) bool { return bytes.Contains(schema, []byte("x-mcp-header")) }
