package upkeep

import (
	"context"
	"errors"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/approval"
)

// File files a call or a change and starts its workflow, or finds the approval
// that it repeats. An error means that nothing was filed.
func File(ctx context.Context, env action.Env, f approval.Filing) (api.CallReply, approval.Approval, error) {
	book := env.Approvals()
	a, earlier, err := book.File(ctx, f)
	switch {
	case errors.Is(err, approval.ErrMaybeFiled):
		env.Note(ctx, a.Workspace, err)
		return api.CallReply{
			Status: api.Unknown, CallID: a.CallID, Error: api.AsError(err),
			Message: "This has not run, and Liaison cannot tell whether it was filed for approval. Repeat it with this call_id to find out.",
		}, a, nil
	case err != nil:
		return api.CallReply{}, a, err
	case earlier == nil:
		// It is filed even if this fails: the sweep then starts its workflow.
		env.Note(ctx, a.Workspace, book.Settle(ctx, a))
	case earlier.Approval == nil:
		return book.Repeat(*earlier, f.CallID, env.BaseURL), a, nil
	default:
		a = *earlier.Approval
	}
	return book.Repeat(approval.Earlier{Approval: &a}, f.CallID, env.BaseURL), a, nil
}
