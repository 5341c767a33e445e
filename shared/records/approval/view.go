package approval

import (
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
)

// Ref points to the approval and its page.
func (a Approval) Ref(baseURL string) api.ApprovalRef {
	return api.ApprovalRef{ID: a.ID, URL: api.ApprovalURL(baseURL, a.Workspace, a.ID), ExpiresAt: a.ExpiresAt}
}

// View is the approval as p sees it.
func (a Approval) View(p access.Person, baseURL string) api.Approval {
	return api.Approval{
		ApprovalRef: a.Ref(baseURL), Kind: a.Kind, Status: a.Status, Message: a.Message(),
		User: a.User, UserName: a.UserName, Connection: a.Connection, ConnectionName: a.ConnectionName, Tool: a.Label,
		CallID: a.CallID, CreatedAt: a.CreatedAt, Approver: a.Approver, ApproverName: a.ApproverName,
		DecidedAt: a.DecidedAt, EndedAt: a.EndedAt, Note: a.Note, Error: a.Cause,
		CanDecide: a.Status == api.PendingApproval && p.MayDecide(a.Petition) == nil,
	}
}

var callMessages = map[api.Status]string{
	api.PendingApproval: "This has not run. It is waiting for a person to approve it.",
	api.Approved:        "This is approved and has not run yet. Liaison will send it shortly.",
	api.Running:         "This is approved and is being sent. Its outcome is not known yet.",
	api.Succeeded:       "This was approved and ran once.",
	api.Failed:          "This was approved and sent once, and the app answered with an error.",
	api.NeedsInput:      "This was approved and sent once, and the app asked a question. Calling again with the person's answers files a new approval.",
	api.Denied:          "This was denied, and was never sent.",
	api.Expired:         "Nobody decided this within 24 hours, so it expired and was never sent.",
	api.Cancelled:       "This was cancelled, and was never sent.",
	api.NotSent:         "This was approved but could not be sent, so it has not run.",
	api.Unknown:         "This may have run: Liaison has no usable answer, and will not send it again. Check in the app before asking for it anew.",
}

var changeMessages = map[api.Status]string{
	api.PendingApproval: "Do not make this change yet. This turn has read outside apps, so a person must approve it. Then ask again with this call_id.",
	api.Approved:        "This change is approved. The host may make it, under the same call_id.",
	api.Denied:          "This change was denied. Do not make it.",
	api.Expired:         "Nobody decided this change within 24 hours. Do not make it.",
	api.Cancelled:       "This request was cancelled. Do not make the change.",
	api.Unknown:         "What became of this request is not known. Do not make the change.",
}

// Message says where the approval stands, in words that Chief can repeat truthfully.
func (a Approval) Message() string {
	message := callMessages[a.Status]
	if a.Kind == api.ForChange {
		message = changeMessages[a.Status]
	}
	if a.Cause != nil {
		message += " " + a.Cause.Message
	}
	return message
}
