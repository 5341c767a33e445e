package chief

import (
	"slices"

	"github.com/liaison/liaison/shared/api"
)

// hostChange is how a receipt names a guarded change. Its summary is left out,
// since a model may have written it.
const hostChange = "a change to the host's data"

// Receipt is what became of a turn's calls and changes, in order. It is made
// from Liaison's replies alone: show it under the model's answer, which can be
// mistaken or misled.
type Receipt []Entry

// Entry is one call, change or refusal.
type Entry struct {
	// What names the connection and the tool. It is empty for a refusal.
	What    string     `json:"what,omitzero"`
	Status  api.Status `json:"status"`
	Message string     `json:"message"`
	// Approval links to the page where a person decides.
	Approval *api.ApprovalRef `json:"approval,omitzero"`
}

// Verdict says in a few words whether it ran.
func (e Entry) Verdict() string {
	switch e.Status {
	case api.Succeeded:
		return "ran"
	case api.Failed:
		return "sent, and failed"
	case api.NeedsInput:
		return "not finished: the app asked a question"
	case api.PendingApproval:
		return "has not run: waits for approval"
	case api.Approved:
		return "has not run yet: approved"
	case api.Running:
		return "being sent"
	case api.Allowed:
		return "did not run: only checked"
	case api.NotSent:
		return "did not run: not reached"
	case api.Denied, api.Expired, api.Cancelled, api.Refused:
		return "did not run: " + string(e.Status)
	default:
		return "may have run"
	}
}

// Receipt returns what has happened through this Turn so far.
func (t *Turn) Receipt() Receipt {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.receipt)
}

// note adds an entry, or brings the entry of the same approval up to date.
func (t *Turn) note(entry Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.receipt, func(e Entry) bool {
		return e.Approval != nil && entry.Approval != nil && e.Approval.ID == entry.Approval.ID
	})
	if i < 0 {
		t.receipt = append(t.receipt, entry)
		return
	}
	t.receipt[i].Status, t.receipt[i].Message = entry.Status, entry.Message
}
