package api

import (
	"encoding/json"
	"time"
)

// Actions on approvals.
var (
	ListApprovals = define[ListApprovalsInput, ListApprovalsReply](Action{
		Name: "list-approvals", Summary: "List approvals, newest first, without their arguments.",
		Method: "GET", Path: "/v1/approvals", Caller: Assistant, Needs: Identify,
	})
	GetApproval = define[GetApprovalInput, GetApprovalReply](Action{
		Name: "get-approval", Summary: "Say where a filed call stands, and collect its result.",
		Method: "GET", Path: "/v1/approvals/{id}", Caller: Assistant, Needs: Identify | WriteMain | Unseal,
	})
	ReviewApproval = define[IDInput, Review](Action{
		Name: "review-approval", Summary: "Show exactly what an approval would do.",
		Method: "GET", Path: "/v1/approvals/{id}/request", Caller: Manager, Needs: Identify | Unseal,
	})
	DecideApproval = define[DecideApprovalInput, ApprovalReply](Action{
		Name: "decide-approval", Summary: "Approve or deny a pending approval.",
		Method: "POST", Path: "/v1/approvals/{id}/decision", Caller: Manager, Needs: EndApprovals,
	})
	CancelApproval = define[IDInput, ApprovalReply](Action{
		Name: "cancel-approval", Summary: "Withdraw a request that has not been sent.",
		Method: "POST", Path: "/v1/approvals/{id}/cancel", Caller: Manager, Needs: EndApprovals,
	})
)

// The workflow's two tasks, and the sweep. They see ids and statuses only.
var (
	AwaitDecision = define[AwaitDecisionInput, Empty](Action{
		Name: "await-decision", Summary: "Store the workflow's task token on its approval.",
		Caller: System, Needs: ReadMain | WriteMain | WakeWorkflow,
	})
	RunApproval = define[Execution, RunApprovalReply](Action{
		Name: "run-approval", Summary: "Send an approved call at most once, or end its approval.",
		Caller: System, Needs: ReachApp | EndApprovals, Timeout: time.Minute,
	})
	Sweep = define[Empty, Empty](Action{
		Name: "sweep", Summary: "Finish interrupted work, and delete what has expired.",
		Caller: System, Needs: EndApprovals | StartWorkflow, Every: time.Minute, Timeout: 55 * time.Second,
	})
)

// ApprovalRef points to an approval.
type ApprovalRef struct {
	ID string `json:"id"`
	// URL is its page in the console.
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

// ApprovalKind is what an approval is for.
type ApprovalKind string

// An approval is for a call to an app, or for a change by the host. A change
// ends as approved, since Liaison does not make it.
const (
	ForCall   ApprovalKind = "call"
	ForChange ApprovalKind = "change"
)

// Approval is where a request stands. It holds no arguments and no app's words.
type Approval struct {
	ApprovalRef
	Kind   ApprovalKind `json:"kind"`
	Status Status       `json:"status"`
	// Message says what the status means here, in Liaison's own words.
	Message        string `json:"message"`
	User           string `json:"user"`
	UserName       string `json:"user_name,omitzero"`
	Connection     string `json:"connection,omitzero"`
	ConnectionName string `json:"connection_name,omitzero"`
	// Tool is a stored name, or a method and a documented path template.
	Tool         string    `json:"tool,omitzero"`
	CallID       string    `json:"call_id"`
	CreatedAt    time.Time `json:"created_at"`
	Approver     string    `json:"approver,omitzero"`
	ApproverName string    `json:"approver_name,omitzero"`
	DecidedAt    time.Time `json:"decided_at,omitzero"`
	EndedAt      time.Time `json:"ended_at,omitzero"`
	// Error says why it ended as it did, where the status does not.
	Error *Error `json:"error,omitzero"`
	// Note is the approver's.
	Note string `json:"note,omitzero"`
	// CanDecide says that it is pending and that the person may decide it.
	CanDecide bool `json:"can_decide"`
}

// ListApprovalsInput asks for one page of approvals.
type ListApprovalsInput struct {
	Status Status `json:"status,omitzero"`
	PageInput
}

// ListApprovalsReply is a page. A filtered page can be short and still have a next.
type ListApprovalsReply struct {
	Approvals []Approval `json:"approvals"`
	Next      string     `json:"next,omitzero"`
}

// GetApprovalInput names an approval, and the turn that will read its result.
type GetApprovalInput struct {
	ID   string `json:"id"`
	Turn string `json:"turn,omitzero"`
}

// ApprovalReply is where an approval stands.
type ApprovalReply struct {
	Status   Status   `json:"status"`
	Message  string   `json:"message"`
	Approval Approval `json:"approval"`
}

// GetApprovalReply adds what is held for the person who asked.
type GetApprovalReply struct {
	ApprovalReply
	Outside *Outside `json:"outside,omitzero"`
}

// Review is what an approver sees. The request is there until the approval ends.
type Review struct {
	Approval Approval `json:"approval"`
	Request
	// Read lists the handles of the apps that the turn had read, at filing.
	Read []string `json:"read"`
}

// Request is what an approval is for: a step, or a summary and a change.
type Request struct {
	Step    *Step           `json:"step,omitzero"`
	Summary string          `json:"summary,omitzero"`
	Change  json.RawMessage `json:"change,omitzero"`
}

// Decision is an approver's answer.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Deny    Decision = "deny"
)

// Values lists the decisions.
func (Decision) Values() []string { return []string{"approve", "deny"} }

// DecideApprovalInput is a decision.
type DecideApprovalInput struct {
	ID       string   `json:"id"`
	Decision Decision `json:"decision"`
	Note     string   `json:"note,omitzero"`
}

// Execution is the input of the workflow, and of its run task.
type Execution struct {
	Workspace string `json:"workspace"`
	Approval  string `json:"approval"`
	// TimeoutS is how many seconds the workflow waits for a decision.
	TimeoutS int `json:"timeout_s,omitzero"`
}

// AwaitDecisionInput is the input of the workflow's wait task.
type AwaitDecisionInput struct {
	Workspace string `json:"workspace"`
	Approval  string `json:"approval"`
	TaskToken Secret `json:"task_token"`
}

// RunApprovalReply tells the workflow to end, or when to run the task again.
type RunApprovalReply struct {
	Done        bool   `json:"done"`
	RetryAfterS int    `json:"retry_after_s"`
	Status      Status `json:"status"`
}
