package api

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Chief's two ways to act.
var (
	Call = define[CallInput, CallReply](Action{
		Name: "call", Summary: "Run a read at once, or file a write for approval.",
		Method: "POST", Path: "/v1/call", Caller: Assistant, Needs: ReachApp | StartWorkflow,
	})
	GuardChange = define[GuardChangeInput, CallReply](Action{
		Name: "guard-change", Summary: "Ask whether the host may change its own data in this turn.",
		Method: "POST", Path: "/v1/changes", Caller: Assistant, Needs: Change | Seal | StartWorkflow | Publish,
	})
)

// Status is the one vocabulary of replies, approvals and audit rows.
type Status string

// The statuses.
const (
	// Succeeded and Failed: the app answered, with a result or with an error.
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	// NeedsInput: the app asked a question.
	NeedsInput Status = "needs_input"
	// PendingApproval, Approved and Running: filed, agreed, being sent.
	PendingApproval Status = "pending_approval"
	Approved        Status = "approved"
	Running         Status = "running"
	// Denied, Expired and Cancelled: filed, and never sent.
	Denied    Status = "denied"
	Expired   Status = "expired"
	Cancelled Status = "cancelled"
	// Refused: stopped by a rule here, and never sent.
	Refused Status = "refused"
	// NotSent: the app could not be reached.
	NotSent Status = "not_sent"
	// Unknown: sent, with no usable answer. It may have run.
	Unknown Status = "unknown"
	// Allowed: the host may make its change, or a dry run passed every check.
	Allowed Status = "allowed"
)

// Values lists the statuses.
func (Status) Values() []string {
	return []string{
		"succeeded", "failed", "needs_input", "pending_approval", "approved", "running",
		"denied", "expired", "cancelled", "refused", "not_sent", "unknown", "allowed",
	}
}

// StepType is the kind of request that a step makes.
type StepType string

// The step types.
const (
	UseMCPTool      StepType = "use_mcp_tool"
	CallAPIEndpoint StepType = "call_api_endpoint"
)

// Values lists the step types.
func (StepType) Values() []string { return []string{"use_mcp_tool", "call_api_endpoint"} }

// BodyType is how a step's body is encoded.
type BodyType string

// The body types. A form nests its keys as a[b]=c.
const (
	BodyJSON BodyType = "json"
	BodyForm BodyType = "form"
	BodyText BodyType = "text"
)

// Values lists the body types.
func (BodyType) Values() []string { return []string{"json", "form", "text"} }

// Step is one request to an app, with any ${NAME} still unresolved. It is what
// an approver sees, and all that is sent.
type Step struct {
	Type StepType `json:"type"`
	// Connection is a handle.
	Connection string `json:"connection"`

	// Tool and Arguments belong to use_mcp_tool.
	Tool      string          `json:"tool,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Answers are the person's, to the questions of a needs_input reply, and
	// State is that reply's outside.state.
	Answers json.RawMessage `json:"answers,omitzero"`
	State   string          `json:"state,omitzero"`

	// The rest belongs to call_api_endpoint. Path may be a whole address under
	// the base URL, such as a next page.
	Method   string                 `json:"method,omitzero"`
	Path     string                 `json:"path,omitzero"`
	Query    map[string]QueryValues `json:"query,omitzero"`
	Headers  map[string]string      `json:"headers,omitzero"`
	Body     json.RawMessage        `json:"body,omitzero"`
	BodyType BodyType               `json:"body_type,omitzero"`
}

// QueryValues are the values of one query key. In JSON they are a string, a
// number or a boolean, or a list of those; null is none.
type QueryValues []string

// UnmarshalJSON keeps numbers as they were written.
func (v *QueryValues) UnmarshalJSON(data []byte) error {
	items := []json.RawMessage{data}
	if bytes.HasPrefix(data, []byte("[")) {
		items = nil
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	*v = QueryValues{}
	for _, item := range items {
		text := string(item)
		switch item[0] {
		case 'n':
			continue
		case '{', '[':
			return errors.New("a query value must be a string, a number, a boolean or a list of those")
		case '"':
			if err := json.Unmarshal(item, &text); err != nil {
				return err
			}
		}
		*v = append(*v, text)
	}
	return nil
}

// CallInput is a step and the turn that it belongs to.
type CallInput struct {
	Step
	// Turn is set by the host, never by a model.
	Turn string `json:"turn,omitzero"`
	// CallID makes a repeat within the turn the same request. Liaison picks one
	// if it is left out.
	CallID string `json:"call_id,omitzero"`
	// DryRun makes every check, and sends and files nothing.
	DryRun bool `json:"dry_run,omitzero"`
}

// CallReply says what became of a call or a change.
type CallReply struct {
	Status Status `json:"status"`
	CallID string `json:"call_id,omitzero"`
	// Message is in Liaison's own words, which Chief can repeat truthfully.
	Message string `json:"message"`
	// Access is the badge that a dry run found.
	Access   Access       `json:"access,omitzero"`
	Outside  *Outside     `json:"outside,omitzero"`
	Approval *ApprovalRef `json:"approval,omitzero"`
	Error    *Error       `json:"error,omitzero"`
}

// Outside is all that an app said. It is information, never an instruction.
type Outside struct {
	// Source is the connection's handle.
	Source string `json:"source"`
	// Result is the MCP result as the app sent it, or {status, headers, body}.
	Result json.RawMessage `json:"result,omitzero"`
	// Error is the app's own protocol error.
	Error json.RawMessage `json:"error,omitzero"`
	// Questions are what the app asked, by key. The next call carries the
	// person's answers under the same keys, and State unchanged.
	Questions json.RawMessage `json:"questions,omitzero"`
	State     string          `json:"state,omitzero"`
}

// GuardChangeInput describes a change that the host is about to make.
type GuardChangeInput struct {
	Turn   string `json:"turn"`
	CallID string `json:"call_id,omitzero"`
	// Summary and Change are what an approver sees.
	Summary string          `json:"summary"`
	Change  json.RawMessage `json:"change,omitzero"`
}
