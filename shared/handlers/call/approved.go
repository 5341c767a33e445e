package call

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
	"github.com/liaison/liaison/shared/records/connection"
)

// lookAgain is how long the workflow pauses for an approval that it reached early.
const lookAgain = 5 * time.Second

// RunApproval is the function run-approval. It is safe to run at any time, and
// any number of times: only the attempt that claims the approval sends.
func RunApproval() action.Function { return action.Bind(api.RunApproval, New, (*Service).runApproval) }

func (s *Service) runApproval(ctx context.Context, _ access.Caller, in api.Execution) (api.RunApprovalReply, error) {
	a, err := s.approvals.Get(ctx, in.Workspace, in.Approval)
	if err == nil {
		a, err = s.approvals.DropIfLost(ctx, a)
	}
	if err == nil {
		a, err = s.approvals.Lapse(ctx, a)
	}
	if err == nil && a.Status == api.Approved && a.Unsent() {
		a, err = s.carryOut(ctx, a)
	}
	if err == nil && a.Status != api.PendingApproval {
		err = s.approvals.Settle(ctx, a)
	}
	if api.CodeOf(err) == api.CodeNotFound {
		return api.RunApprovalReply{Done: true, Status: api.Cancelled}, nil // its workspace was removed
	}
	reply := api.RunApprovalReply{Done: !a.Unsent(), Status: a.Status}
	if !reply.Done {
		pause := lookAgain
		if !a.RetryAt.IsZero() {
			pause = a.RetryAt.Sub(s.env.Now())
		}
		reply.RetryAfterS = max(1, int(math.Ceil(pause.Seconds())))
	}
	return reply, err
}

// ready is an approved call that still stands.
type ready struct {
	step api.Step
	aim  connection.Aim
	link *app.Link
}

// carryOut does all that can be repeated first, and claims the approval last. A
// fault before the claim is returned, and the workflow tries again.
func (s *Service) carryOut(ctx context.Context, a approval.Approval) (approval.Approval, error) {
	call, err := s.prepare(ctx, a)
	if err != nil {
		return s.drop(ctx, a, api.Cancelled, err)
	}
	if err := s.env.Limiter().Admit(ctx, a.Workspace, a.Connection); api.CodeOf(err) == api.CodeRateLimited {
		return s.approvals.Delay(ctx, a, s.env.Now().Add(time.Duration(api.AsError(err).RetryAfterS)*time.Second))
	} else if err != nil {
		return a, err
	}
	proving, cancel := context.WithTimeout(ctx, api.CallTimeout)
	defer cancel()
	if err := call.link.Prove(proving); err != nil {
		return s.drop(ctx, a, api.NotSent, err)
	}
	if err := s.approvals.Record(ctx, a); err != nil {
		return a, err
	}
	a, claimed, err := s.approvals.Claim(ctx, a)
	if !claimed {
		return a, err
	}
	o := s.sendClaimed(ctx, a, call)
	return s.approvals.Finish(ctx, a, o.Status, o.Err, o.Outside)
}

func (s *Service) drop(ctx context.Context, a approval.Approval, status api.Status, cause error) (approval.Approval, error) {
	if api.CodeOf(cause) == api.CodeUnavailable {
		return a, cause
	}
	return s.approvals.Drop(ctx, a, status, api.AsError(cause))
}

// prepare unseals the request, and checks that all that filing fixed is the same.
func (s *Service) prepare(ctx context.Context, a approval.Approval) (call ready, err error) {
	conn, secrets, err := upkeep.Stands(ctx, s.env, a, app.Keys(a.Workspace, a.Connection, a.User)...)
	if err != nil {
		return call, err
	}
	sealed, err := s.approvals.Request(ctx, a)
	if errors.Is(err, store.ErrNotFound) {
		return call, api.Errorf(api.CodeConflict, "Its request has been deleted.")
	} else if err != nil {
		return call, err
	}
	call.step = *sealed.Step
	if call.aim, err = s.env.Connections().Aim(ctx, conn, call.step); err != nil {
		return call, err
	}
	switch {
	case call.aim.Badge.Access == api.Off:
		return call, api.Errorf(api.CodeToolOff, "An admin has switched it off.")
	case call.aim.Tool.Digest != a.Digest:
		return call, api.Errorf(api.CodeConflict, "The API's description of it has changed.")
	}
	if call.link, err = s.apps.Open(ctx, conn, a.User, secrets); err != nil {
		return call, err
	}
	binding, err := call.link.Check(call.step, call.aim)
	if err == nil && binding != sealed.Binding {
		err = api.Errorf(api.CodeCredential, "The account that it would run under, or a credential in it, has changed.")
	}
	return call, err
}

// sendClaimed looks at the person and the connection once more, since a change
// that came just before the claim found nothing left to cancel.
func (s *Service) sendClaimed(ctx context.Context, a approval.Approval, call ready) app.Outcome {
	lastChecks := func() error {
		var g errgroup.Group
		g.Go(func() error { return s.approvals.RecordStart(ctx, a) })
		_, _, err := upkeep.Stands(ctx, s.env, a)
		return cmp.Or(g.Wait(), err)
	}
	// A claim is never given back, so a passing fault is worth a second try.
	err := lastChecks()
	if api.CodeOf(err) == api.CodeUnavailable {
		err = lastChecks()
	}
	switch code := api.CodeOf(err); code {
	case "":
	case api.CodeUnavailable:
		s.env.Note(ctx, a.Workspace, err)
		return app.Outcome{Status: api.NotSent, Err: api.AsError(err)}
	default:
		return app.Outcome{Status: api.Cancelled, Err: api.AsError(err)}
	}
	ctx, cancel := context.WithTimeout(ctx, api.CallTimeout)
	defer cancel()
	o := call.link.Send(ctx, call.step, call.aim, true)
	if o.Status == api.Refused {
		o.Status = api.NotSent
	}
	return o
}
