package decide

import (
	"context"
	"errors"
	"regexp"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/turn"
)

const (
	usualPage = 50
	mostPage  = 200
)

var cursor = regexp.MustCompile(`^([0-9a-z]{24})?$`)

// ListApprovals is the function list-approvals.
func ListApprovals() action.Function { return action.Bind(api.ListApprovals, New, (*Service).list) }

func (s *Service) list(ctx context.Context, c access.Caller, in api.ListApprovalsInput) (reply api.ListApprovalsReply, err error) {
	p, _, err := s.env.Directory().Identify(ctx, c)
	if err != nil {
		return reply, err
	}
	if !cursor.MatchString(in.Next) {
		return reply, api.Errorf(api.CodeInvalid, `"next" is not one that list-approvals gave. Pass it as it came, or leave it out.`)
	}
	size, err := in.Size(usualPage, mostPage)
	if err != nil {
		return reply, err
	}
	found, next, err := s.book.List(ctx, p, in.Status, in.Next, size)
	reply = api.ListApprovalsReply{Approvals: make([]api.Approval, len(found)), Next: next}
	for i, a := range found {
		reply.Approvals[i] = a.View(p, s.env.BaseURL)
	}
	return reply, err
}

// GetApproval is the function get-approval.
func GetApproval() action.Function { return action.Bind(api.GetApproval, New, (*Service).get) }

func (s *Service) get(ctx context.Context, c access.Caller, in api.GetApprovalInput) (api.GetApprovalReply, error) {
	p, a, err := s.book.For(ctx, c, in.ID)
	if err != nil {
		return api.GetApprovalReply{}, err
	}
	a = s.book.Current(a)
	reply := api.GetApprovalReply{ApprovalReply: s.reply(p, a)}
	if a.User != p.ID || a.HeldUntil.IsZero() {
		return reply, nil
	}
	var withheld string
	reply.Outside, withheld, err = s.collect(ctx, p, a, in.Turn)
	reply.Message += withheld
	return reply, err
}

// collect returns the result that is held for p, or a sentence on why not. The
// approval's status is worth having either way.
func (s *Service) collect(ctx context.Context, p access.Person, a approval.Approval, turnID string) (*api.Outside, string, error) {
	const gone = " The app's answer is no longer held."
	if !s.book.Holds(a) {
		return nil, gone, nil
	}
	t, err := turn.Require(p, turnID)
	if err != nil && turnID == "" {
		return nil, ` Give "turn" to collect the app's answer.`, nil
	} else if err != nil {
		return nil, "", err
	}
	conn, err := s.env.Connections().Get(ctx, a.Workspace, a.Connection)
	if api.CodeOf(err) == api.CodeUnavailable {
		return nil, "", err
	}
	if !stillHas(p, conn, a) {
		return nil, " The app's answer is withheld, since you can no longer use its connection.", nil
	}
	if err := s.env.Marks().Mark(ctx, t, a.Connection); err != nil {
		return nil, "", err
	}
	result, err := s.book.Collect(ctx, a)
	if errors.Is(err, store.ErrNotFound) {
		return nil, gone, nil
	}
	return result, "", err
}

func stillHas(p access.Person, c connection.Connection, a approval.Approval) bool {
	return c.Generation == a.Generation && p.MayUse(c.Handle, c.Sharing) == nil
}
