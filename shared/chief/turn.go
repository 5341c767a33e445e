// Package chief is all that a host needs between a model and Liaison: the tools
// to offer, a briefing, a way to run the model's calls, a guard for the host's
// own changes, and a receipt of what really happened.
//
// The model is never trusted. It cannot choose the turn, reach an action other
// than its six tools, or write a line of the receipt, and all that an app says
// reaches it inside a fence.
package chief

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// defaultMaxOutside is about 25,000 tokens: several such results still fit in
// a common context window.
const defaultMaxOutside = 100 << 10

// Turn is one stretch of a model's work for one person. Liaison remembers which
// apps a turn has read, so it must last as long as the model can see their
// words: if the history is kept between messages, keep the id too.
//
// Its methods are safe for concurrent use.
type Turn struct {
	// MaxOutside is how many bytes of an app's words one result may hold. The
	// rest is cut, and the model is told so. Set it before the first call.
	MaxOutside int

	liaison *client.Client
	id      string

	mu      sync.Mutex
	receipt Receipt
}

// NewTurn starts or resumes the turn with that id, which the host chooses.
func NewTurn(liaison *client.Client, id string) *Turn {
	return &Turn{MaxOutside: defaultMaxOutside, liaison: liaison, id: id}
}

// ToolCall is a model's use of one of the [Tools].
type ToolCall struct {
	Name string
	// Arguments is the model's JSON, unchecked.
	Arguments json.RawMessage
	// CallID is optional, and the host's own: within a turn, a write with the
	// same id is the same approval, even after that approval has ended.
	CallID string
}

// Run carries out a tool call. Whatever goes wrong, the result is one to hand
// to the model: it says what happened and how to go on.
func (t *Turn) Run(ctx context.Context, call ToolCall) Result {
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == call.Name })
	if i < 0 {
		return t.stopped(api.Errorf(api.CodeNotFound, "The assistant asked for a tool that it does not have. Nothing was done."))
	}
	return tools[i].run(t, ctx, call)
}

// Change is something that the host is about to do to its own data.
type Change struct {
	// CallID names the change within the turn. An approval is good for this id
	// and this content alone, so the host repeats both after a person agrees.
	CallID string
	// Summary and Details, which is JSON, are what an approver sees.
	Summary string
	Details json.RawMessage
}

// Guard calls apply only if Liaison allows the change: at once in a turn that
// has read no app, and otherwise when repeated after a person's approval. If
// Liaison cannot be asked, apply is not called. An approved change stays
// allowed, so apply should do nothing the second time that it sees a CallID.
//
// The result is for the model, and the error is apply's own.
func (t *Turn) Guard(ctx context.Context, change Change, apply func(context.Context) error) (Result, error) {
	reply, err := client.Do(ctx, t.liaison, api.GuardChange, api.GuardChangeInput{
		Turn: t.id, CallID: change.CallID, Summary: change.Summary, Change: change.Details,
	})
	var applyErr error
	switch {
	case api.CodeOf(err) == api.CodeUnavailable:
		reply = client.Stopped(api.Errorf(api.CodeUnavailable, "Liaison could not be asked, so the change was not made."))
		reply.Status = api.Refused
	case err == nil && reply.Status == api.Allowed:
		reply.Status, reply.Message = api.Succeeded, "The change was allowed, and made."
		if applyErr = apply(ctx); applyErr != nil {
			reply.Status, reply.Message = api.Failed, "The change was allowed, but making it failed."
		}
	}
	return t.answer(hostChange, reply), applyErr
}
