// Package decide holds what people and Chief do with a filed request: list it,
// look at it, decide it and collect its result. Nothing here can reach an app.
package decide

import (
	"context"
	"errors"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
)

const maxNoteBytes = 2000

// Service is safe for concurrent use.
type Service struct {
	env  action.Env
	book approval.Book
}

// New returns a Service.
func New(env action.Env) *Service { return &Service{env: env, book: env.Approvals()} }

// Functions lists the package's functions.
func Functions() []action.Function {
	return []action.Function{DecideApproval(), CancelApproval(), ReviewApproval(), AwaitDecision(), ListApprovals(), GetApproval()}
}

// DecideApproval is the function decide-approval. It only records the decision:
// the workflow runs the call.
func DecideApproval() action.Function {
	return action.Bind(api.DecideApproval, New, (*Service).decide)
}

func (s *Service) decide(ctx context.Context, c access.Caller, in api.DecideApprovalInput) (api.ApprovalReply, error) {
	note := strings.TrimSpace(in.Note)
	if len(note) > maxNoteBytes {
		return api.ApprovalReply{}, api.Errorf(api.CodeTooLarge, "The note is longer than the limit of %d bytes.", maxNoteBytes)
	}
	p, a, err := s.decider(ctx, c, api.DecideApproval.Action, in.ID)
	if err == nil && in.Decision == api.Approve {
		// An approver is told now if it could no longer run.
		a, err = upkeep.Review(ctx, s.env, a)
	}
	if err == nil {
		a, err = s.book.Decide(ctx, a, p, in.Decision, note)
	}
	if err != nil {
		return api.ApprovalReply{}, err
	}
	// A double click finds its own decision, and that is success.
	return s.settled(ctx, p, a, a.Decision == in.Decision && a.Approver == p.ID)
}

// CancelApproval is the function cancel-approval.
func CancelApproval() action.Function {
	return action.Bind(api.CancelApproval, New, (*Service).cancel)
}

func (s *Service) cancel(ctx context.Context, c access.Caller, in api.IDInput) (api.ApprovalReply, error) {
	p, a, err := s.decider(ctx, c, api.CancelApproval.Action, in.ID)
	if err != nil {
		return api.ApprovalReply{}, err
	}
	row := p.Row(api.CancelApproval.Action)
	row.Connection, row.Tool, row.Approval, row.Subject = a.Connection, a.Label, a.ID, a.User
	var reply api.ApprovalReply
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		if a, err = s.book.Drop(ctx, a, api.Cancelled, api.Errorf(api.CodeConflict, "A person withdrew it.")); err == nil {
			reply, err = s.settled(ctx, p, a, a.Status == api.Cancelled)
		}
		return err
	})
	return reply, err
}

// decider reads an approval that the caller may decide. An attempt by someone
// who may not, such as an assistant, goes in the audit log.
func (s *Service) decider(ctx context.Context, c access.Caller, act *api.Action, id string) (access.Person, approval.Approval, error) {
	p, a, err := s.book.For(ctx, c, id)
	if err == nil {
		err = p.MayDecide(a.Petition)
	}
	if api.CodeOf(err) == api.CodeForbidden && p.Known() {
		row := p.Row(act)
		row.Status, row.Code, row.Approval = api.Refused, api.CodeForbidden, a.ID
		s.env.Note(ctx, c.Workspace, s.env.Audit().Write(ctx, row))
	}
	if err == nil {
		a, err = s.book.DropIfLost(ctx, a)
	}
	return p, a, err
}

// settled carries a step through. The step stands even if that fails, since the
// sweep repeats it.
func (s *Service) settled(ctx context.Context, p access.Person, a approval.Approval, applied bool) (api.ApprovalReply, error) {
	s.env.Note(ctx, a.Workspace, s.book.Settle(ctx, a))
	if !applied {
		return api.ApprovalReply{}, api.Errorf(api.CodeConflict, "Nothing was changed, because this is already %s. %s", a.Status, a.Message())
	}
	return s.reply(p, a), nil
}

func (s *Service) reply(p access.Person, a approval.Approval) api.ApprovalReply {
	view := a.View(p, s.env.BaseURL)
	return api.ApprovalReply{Status: view.Status, Message: view.Message, Approval: view}
}

// ReviewApproval is the function review-approval.
func ReviewApproval() action.Function {
	return action.Bind(api.ReviewApproval, New, (*Service).review)
}

func (s *Service) review(ctx context.Context, c access.Caller, in api.IDInput) (api.Review, error) {
	p, a, err := s.book.For(ctx, c, in.ID)
	if err != nil {
		return api.Review{}, err
	}
	a = s.book.Current(a)
	review := api.Review{Approval: a.View(p, s.env.BaseURL), Read: a.Read}
	if a.Ended() {
		return review, nil
	}
	sealed, err := s.book.Request(ctx, a)
	if review.Request = sealed.Request; errors.Is(err, store.ErrNotFound) {
		// It has ended since it was read. Nobody decides what they cannot see.
		review.Approval.CanDecide, err = false, nil
	}
	return review, err
}

// AwaitDecision is the function await-decision, the workflow's wait task.
func AwaitDecision() action.Function {
	return action.Bind(api.AwaitDecision, New, (*Service).await)
}

func (s *Service) await(ctx context.Context, _ access.Caller, in api.AwaitDecisionInput) (api.Empty, error) {
	a, err := s.book.Get(ctx, in.Workspace, in.Approval)
	if err == nil {
		err = s.book.Await(ctx, a, in.TaskToken)
	}
	if api.CodeOf(err) == api.CodeNotFound {
		err = s.env.Workflow.Wake(ctx, string(in.TaskToken))
	}
	return api.Empty{}, err
}
