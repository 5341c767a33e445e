// Package guard answers the host's question, before it changes its own data in
// one of Chief's turns: could an app's words be behind this?
package guard

import (
	"context"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
)

type service struct{ env action.Env }

// Functions lists the package's functions.
func Functions() []action.Function { return []action.Function{GuardChange()} }

// GuardChange is the function guard-change. It works on any plan, since a turn
// that was marked stays marked.
func GuardChange() action.Function {
	return action.Bind(api.GuardChange, func(env action.Env) service { return service{env} }, service.guard)
}

func (s service) guard(ctx context.Context, c access.Caller, in api.GuardChangeInput) (api.CallReply, error) {
	p, _, err := s.env.Directory().Identify(ctx, c)
	if err != nil {
		return api.CallReply{}, err
	}
	ask, err := approval.NewAsk(p, in.Turn, in.CallID, api.Request{Summary: strings.TrimSpace(in.Summary), Change: in.Change})
	row := p.Row(api.GuardChange.Action)
	row.Turn, row.CallID = ask.Turn.ID, ask.CallID
	var reply api.CallReply
	if err == nil {
		reply, err = s.answer(ctx, ask, &row)
	}
	switch {
	case err != nil:
		row.Status, row.Code = api.Refused, api.CodeOf(err)
		s.env.Note(ctx, c.Workspace, s.env.Audit().Write(ctx, row))
	case reply.Status == api.Allowed:
		row.Status = api.Allowed
		err = s.env.Audit().Write(ctx, row) // no row, no change
	}
	return reply, err
}

func (s service) answer(ctx context.Context, ask approval.Ask, row *api.AuditRow) (api.CallReply, error) {
	if len(ask.Request.Summary)+len(ask.Request.Change) > api.MaxRequestBytes {
		return api.CallReply{}, api.Errorf(api.CodeTooLarge, "The summary and the change are larger than the limit of %d KiB.", api.MaxRequestBytes>>10)
	}
	read, err := s.env.Marks().Read(ctx, ask.Turn)
	if err != nil || len(read) == 0 {
		return api.CallReply{Status: api.Allowed, CallID: ask.CallID, Message: "This turn has read no outside app, so the host may make this change."}, err
	}
	reply, a, err := upkeep.File(ctx, s.env, approval.Filing{Ask: ask, Read: read})
	if err != nil || reply.Status != api.Approved {
		return reply, err
	}
	if s.env.Now().After(a.DecidedAt.Add(api.ApprovalTimeout)) {
		reply.Status, reply.Message = api.Expired, "This change was approved more than 24 hours ago. Do not make it: ask again, with a new call_id."
		return reply, nil
	}
	row.Approval, row.Approver = a.ID, a.Approver
	reply.Status, reply.Message = api.Allowed, "A person has approved this change, so the host may make it."
	return reply, nil
}
