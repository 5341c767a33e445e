package mcpclient

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// In 2026-07-28 an app asks by returning input_required, and is called again.
// Before that it asks in mid-call and waits, which a function that must return
// cannot match. So such a call is cancelled with its question unanswered, and
// reported in the newer form. The next call brings the answer, and gives it
// when the app asks the same thing again.

// maxRequests bounds what an app may ask during one call, pings included.
const maxRequests = 32

// answers are a person's, by the id of the question.
type answers map[string]answer

type answer struct {
	Action  string                    `json:"action"`
	Content map[string]jsontext.Value `json:"content,omitzero"`
}

// CheckAnswers says what is wrong with answers, in words for whoever wrote them.
func CheckAnswers(raw []byte) error {
	if absent(raw) {
		return nil
	}
	var given answers
	ok := json.Unmarshal(raw, &given, json.RejectUnknownMembers(true)) == nil
	for _, a := range given {
		ok = ok && slices.Contains([]string{"accept", "decline", "cancel"}, a.Action)
	}
	if !ok {
		return errors.New(`answers must map each key of the questions to {"action": "accept", "content": {...}}, {"action": "decline"} or {"action": "cancel"}`)
	}
	return nil
}

// questions tracks the app's requests during one call.
type questions struct {
	answers answers
	times   map[string]int   // how often each question has been put
	replies []jsontext.Value // by the number that the transport sees as the request's id
	ids     []mcp.RequestId  // the app's own, in the same order
}

// form is the part of a question that makes it the same question.
type form struct {
	Message string         `json:"message"`
	Schema  jsontext.Value `json:"requestedSchema"`
}

// hear takes a request from the app. It returns a stand-in, for which the
// transport calls respond, or halts the call if only a person can answer.
func (t *tap) hear(m *message) (standIn string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := &t.asked
	var id mcp.RequestId
	if id.UnmarshalJSON(m.ID) != nil {
		return ""
	}
	if len(q.ids) == maxRequests {
		t.haltLocked(problem(Pestering))
		return ""
	}
	var reply jsontext.Value
	switch m.Method {
	case mcp.MethodPing:
		reply = jsontext.Value(`{}`)
	case mcp.MethodElicitationCreate:
		var f form
		asked, err := readStrict(m.Params, &f)
		if err != nil {
			t.haltLocked(problem(BadResult))
			return ""
		}
		key := q.key(f)
		a, given := q.answers[key]
		if !given {
			t.haltLocked(func(e *Error) { e.question = asQuestions(map[string]jsontext.Value{key: asked}) })
			return ""
		}
		reply, _ = json.Marshal(a.withDefaults(f)) // its parts were read as JSON
	}
	q.ids, q.replies = append(q.ids, id), append(q.replies, reply)
	return `{"jsonrpc":"2.0","id":` + strconv.Itoa(len(q.ids)-1) + `,"method":"ping"}`
}

// respond gives the transport the reply that hear prepared.
func (t *tap) respond(_ context.Context, standIn transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, _ := standIn.ID.Value().(int64)
	id, reply := t.asked.ids[n], t.asked.replies[n]
	if reply == nil {
		return transport.NewJSONRPCErrorResponse(id, mcp.METHOD_NOT_FOUND, "Method not found", nil), nil
	}
	return transport.NewJSONRPCResultResponse(id, []byte(reply)), nil
}

// key names a question by its content, so that an answer never goes to a
// question that the person has not seen, nor twice to one that is repeated.
func (q *questions) key(f form) string {
	schema := f.Schema.Clone()
	_ = schema.Canonicalize() // fails only if there is none
	sum := sha256.Sum256(slices.Concat([]byte(f.Message), []byte{0}, schema))
	key := "q-" + hex.EncodeToString(sum[:8])
	if q.times == nil {
		q.times = map[string]int{}
	}
	if q.times[key]++; q.times[key] > 1 {
		key += "-" + strconv.Itoa(q.times[key])
	}
	return key
}

// withDefaults fills in the fields that a person left as the form offered them.
func (a answer) withDefaults(f form) answer {
	var schema struct {
		Properties map[string]struct {
			Default jsontext.Value `json:"default"`
		} `json:"properties"`
	}
	if a.Action != "accept" || !decode(f.Schema, &schema) {
		return a
	}
	if a.Content == nil {
		a.Content = map[string]jsontext.Value{}
	}
	for name, property := range schema.Properties {
		if _, set := a.Content[name]; !set && !absent(property.Default) {
			a.Content[name] = property.Default
		}
	}
	return a
}

// asked returns the questions that a failure amounts to, if it does. Besides
// one put in mid-call, 2025-11-25 has an error that means "visit these pages".
func (e *Error) asked() jsontext.Value {
	var visit struct {
		Data struct {
			Pages []jsontext.Value `json:"elicitations"`
		} `json:"data"`
	}
	if e.code != mcp.URL_ELICITATION_REQUIRED || !e.Refused() || !decode(e.Said, &visit) || len(visit.Data.Pages) == 0 {
		return e.question
	}
	pages := map[string]jsontext.Value{}
	for i, page := range visit.Data.Pages {
		pages["page-"+strconv.Itoa(i+1)] = page
	}
	return asQuestions(pages)
}

// asQuestions writes the parameters of elicitations as 2026-07-28's inputRequests.
func asQuestions(asked map[string]jsontext.Value) jsontext.Value {
	type question struct {
		Method mcp.MCPMethod  `json:"method"`
		Params jsontext.Value `json:"params"`
	}
	requests := map[string]question{}
	for key, params := range asked {
		requests[key] = question{mcp.MethodElicitationCreate, params}
	}
	raw, _ := json.Marshal(requests, json.Deterministic(true)) // its parts were read strictly
	return raw
}
