package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
)

func init() {
	register[approvalsCmd](groupUse, "approvals", "List approvals, or show one: what it would do, or its result.")
	register[approveCmd](groupUse, "approve", "Approve a filed call. Liaison then runs it, once.")
	register[denyCmd](groupUse, "deny", "Deny a filed call.")
	register[cancelCmd](groupUse, "cancel", "Withdraw a filed call that has not been sent.")
}

type approvalsCmd struct {
	ID     string     `arg:"" optional:"" help:"One approval."`
	Wait   bool       `help:"Wait until that approval has ended."`
	Status api.Status `help:"List only this status, such as pending_approval."`
	Page   pageFlags  `embed:""`
	In     turnFlag   `embed:""`
}

func (c *approvalsCmd) Run(ctx context.Context, s *session) error {
	switch {
	case c.ID == "" && c.Wait:
		return usageError("--wait needs an approval's id")
	case c.ID == "":
		return c.list(ctx, s)
	case c.Wait:
		return s.await(ctx, c.ID, c.In.Turn)
	}
	reply, err := do(ctx, s, api.GetApproval, api.GetApprovalInput{ID: c.ID, Turn: c.In.Turn})
	if err != nil {
		return err
	}
	shown := shownApproval{GetApprovalReply: reply}
	if reply.Status == api.PendingApproval {
		// An assistant token may see where it stands, but not the request.
		review, err := do(ctx, s, api.ReviewApproval, api.IDInput{ID: c.ID})
		if err != nil && api.CodeOf(err) != api.CodeForbidden {
			return err
		}
		shown.Request, shown.Read = review.Request, review.Read
	}
	return s.showApproval(shown)
}

func (c *approvalsCmd) list(ctx context.Context, s *session) error {
	list, next, err := collect(api.PageInput{Limit: c.Page.Limit, Next: c.Page.Next}, func(page api.PageInput) ([]api.Approval, string, error) {
		out, err := do(ctx, s, api.ListApprovals, api.ListApprovalsInput{Status: c.Status, PageInput: page})
		return out.Approvals, out.Next, err
	})
	if err != nil {
		return err
	}
	return s.show(api.ListApprovalsReply{Approvals: list, Next: next}, func(p *page) {
		p.approvals(list...)
		p.more(next)
	})
}

func (p *page) approvals(list ...api.Approval) {
	p.table("ID STATUS WHO CONNECTION TOOL FILED APPROVER", rows(list, func(a api.Approval) []string {
		return []string{a.ID, string(a.Status), a.User, a.Connection, cmp.Or(a.Tool, "(host's change)"), when(a.CreatedAt), a.Approver}
	}))
}

// shownApproval is where an approval stands and, while it is pending, its request.
type shownApproval struct {
	api.GetApprovalReply
	api.Request
	Read []string `json:"read,omitempty"`
}

// standing is the status that decides the exit code. An approved change has
// ended well, since it is the host that makes it.
func standing(a api.ApprovalReply) api.Status {
	if a.Status == api.Approved && a.Approval.Kind == api.ForChange {
		return api.Allowed
	}
	return a.Status
}

func (s *session) showApproval(a shownApproval) error {
	return s.outcome(a, standing(a.ApprovalReply), func(p *page) {
		p.approvals(a.Approval)
		p.line("%s", a.Message)
		if a.Approval.Note != "" {
			p.line("The approver's note: %s", a.Approval.Note)
		}
		if a.Step != nil || a.Summary != "" {
			p.json(a.Request)
			p.line("Apps that the turn had read: %s", cmp.Or(strings.Join(a.Read, ", "), "none"))
			p.line("Decide with: liaison approve %s, or liaison deny %[1]s", a.Approval.ID)
		}
		p.outside(a.Outside)
	})
}

// await asks until an approval has ended, and prints it. It starts quickly,
// for a call that is already approved, and slows down for one that is not.
func (s *session) await(ctx context.Context, id, turn string) error {
	const firstPause, longestPause = 25 * time.Millisecond, 2 * time.Second
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		reply, err := do(ctx, s, api.GetApproval, api.GetApprovalInput{ID: id, Turn: turn})
		if err != nil {
			s.warn("could not follow approval " + id + ", which may still run: " + api.AsError(err).Message)
			return exitCode(exitUnknown)
		}
		if status := standing(reply.ApprovalReply); status == api.PendingApproval || status == api.Approved || status == api.Running {
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
			}
		}
		return s.showApproval(shownApproval{GetApprovalReply: reply})
	}
}

type approveCmd struct {
	ID   string   `arg:"" help:"The approval. See what it would do with: liaison approvals ID"`
	Note string   `help:"A note for the person who asked."`
	Wait bool     `help:"Wait until it has run, and print the result."`
	In   turnFlag `embed:""`
}

func (c *approveCmd) Run(ctx context.Context, s *session) error {
	reply, err := do(ctx, s, api.DecideApproval, api.DecideApprovalInput{ID: c.ID, Decision: api.Approve, Note: c.Note})
	switch {
	case err != nil:
		return err
	case c.Wait:
		return s.await(ctx, c.ID, c.In.Turn)
	}
	return s.decided(reply, api.Approved, api.Running)
}

type denyCmd struct {
	ID   string `arg:"" help:"The approval."`
	Note string `help:"Why, for the person who asked."`
}

func (c *denyCmd) Run(ctx context.Context, s *session) error {
	reply, err := do(ctx, s, api.DecideApproval, api.DecideApprovalInput{ID: c.ID, Decision: api.Deny, Note: c.Note})
	if err != nil {
		return err
	}
	return s.decided(reply, api.Denied)
}

type cancelCmd struct {
	ID string `arg:"" help:"The approval."`
}

func (c *cancelCmd) Run(ctx context.Context, s *session) error {
	reply, err := do(ctx, s, api.CancelApproval, api.IDInput{ID: c.ID})
	if err != nil {
		return err
	}
	return s.decided(reply, api.Cancelled)
}

// decided prints a decision's reply. The command has succeeded if the approval
// now has a status that the decision was meant to give it.
func (s *session) decided(reply api.ApprovalReply, meant ...api.Status) error {
	status := reply.Status
	if slices.Contains(meant, status) {
		status = api.Succeeded
	}
	return s.outcome(reply, status, func(p *page) { p.line("%s: %s", reply.Status, reply.Message) })
}
