package api

import "time"

// Actions that read the audit log.
var (
	ListAudit = define[ListAuditInput, ListAuditReply](Action{
		Name: "list-audit", Summary: "Read the audit log, newest first.",
		Method: "GET", Path: "/v1/audit", Caller: Manager, Needs: Identify | ReadAudit,
	})
	SummarizeAudit = define[SummarizeAuditInput, AuditSummary](Action{
		Name: "summarize-audit", Summary: "Count calls by outcome, hour by hour or day by day.",
		Method: "GET", Path: "/v1/audit/summary", Caller: Manager, Needs: Identify | ReadAudit,
	})
	GetUsage = define[Empty, Usage](Action{
		Name: "get-usage", Summary: "Show current use against the limits.",
		Method: "GET", Path: "/v1/usage", Caller: Manager, Needs: Identify,
	})
)

// Unlisted stands in an audit row for a name that Liaison has not stored.
const Unlisted = "(unlisted)"

// AuditRow records one call, decision or change. No field can hold arguments,
// a hash of them, or text from an app or a model.
type AuditRow struct {
	ID        string    `json:"id"`
	At        time.Time `json:"at"`
	Workspace string    `json:"workspace"`
	// Action is the name of the action. A call is "call" when it is made, filed
	// or refused, and again when its approval runs or ends.
	Action string `json:"action"`
	// User is who acted, or for a call, who asked. It is empty for the host.
	User string `json:"user"`
	// Token is the id of the token or console sign-in used, if any.
	Token      string `json:"token,omitzero"`
	Connection string `json:"connection,omitzero"`
	// Tool is a stored name, a method and a documented path template, or Unlisted.
	Tool   string `json:"tool"`
	Access Access `json:"access,omitzero"`
	// LoosenedBy is the admin who let this write run without approval.
	LoosenedBy string `json:"loosened_by,omitzero"`
	Status     Status `json:"status"`
	// Code says why it was refused or failed.
	Code       Code   `json:"code,omitzero"`
	DurationMS int64  `json:"duration_ms,omitzero"`
	Approval   string `json:"approval,omitzero"`
	Approver   string `json:"approver,omitzero"`
	Turn       string `json:"turn,omitzero"`
	CallID     string `json:"call_id,omitzero"`
	// Subject is the member or token that a change was made to, and Detail is
	// the change in Liaison's own words, such as "role=admin".
	Subject string `json:"subject,omitzero"`
	Detail  string `json:"detail,omitzero"`
}

// AuditFilter keeps the rows that match all of its fields that are set.
type AuditFilter struct {
	Connection string `json:"connection,omitzero"`
	User       string `json:"user,omitzero"`
	Status     Status `json:"status,omitzero"`
	Action     string `json:"action,omitzero"`
	// Since is inclusive and Until exclusive.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// ListAuditInput asks for one page of the log: 50 rows, or a limit of up to 1,000.
type ListAuditInput struct {
	AuditFilter
	PageInput
}

// SummarizeAuditInput asks for counts of calls, by default for the last 24 hours.
type SummarizeAuditInput struct {
	AuditFilter
}

// AuditSummary counts calls. One that waited for approval counts once, under
// its latest status.
type AuditSummary struct {
	// StepS is the length of a bucket in seconds: an hour for up to three days,
	// and else a day, in UTC.
	StepS int `json:"step_s"`
	// Buckets are oldest first, the empty ones included.
	Buckets []AuditBucket `json:"buckets"`
	// CountedSince is set if there were too many rows to read at once. Calls
	// before it are not counted.
	CountedSince time.Time `json:"counted_since,omitzero"`
}

// AuditBucket counts the calls of one step, by status.
type AuditBucket struct {
	Start time.Time      `json:"start"`
	Calls map[Status]int `json:"calls"`
}

// ListAuditReply is a page. A filtered page can be short and still have a next.
type ListAuditReply struct {
	Rows []AuditRow `json:"rows"`
	Next string     `json:"next,omitzero"`
}

// Usage is current use against the limits.
type Usage struct {
	// Calls are those of the last minute, and ByConnection the same by handle.
	Calls        Gauge            `json:"calls"`
	ByConnection map[string]Gauge `json:"by_connection"`
	Connections  Gauge            `json:"connections"`
}

// Gauge is an amount and its limit.
type Gauge struct {
	Used  int `json:"used"`
	Limit int `json:"limit"`
}
