package approval

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

// ErrMaybeFiled marks a failure after which the approval may exist, and so may
// yet be approved and run.
var ErrMaybeFiled = errors.New("approval: it may have been filed")

// Filing is a request that needs approval.
type Filing struct {
	Ask
	// Target, Personal and Binding are set for a call.
	Target   Target
	Personal bool
	Binding  string
	Read     []string
	// Admit, if set, counts a new filing against the rate limits.
	Admit func() error
}

// File files a request, or returns what became of the one that it repeats. The
// caller then settles a new approval, which starts its workflow.
func (b Book) File(ctx context.Context, f Filing) (Approval, *Earlier, error) {
	t, earlier, err := b.reserve(ctx, f)
	if err != nil || earlier != nil {
		return Approval{}, earlier, err
	}
	a := Approval{
		ID: t.Approval, Workspace: f.Turn.Workspace, Kind: api.ForChange, Status: api.PendingApproval,
		Petition: access.Petition{User: f.Person.ID, Personal: f.Personal}, UserName: f.Person.Name, Token: f.Person.Token,
		Turn: f.Turn.ID, CallID: t.CallID, Picked: f.Picked, Read: f.Read, Target: f.Target,
		CreatedAt: t.At, ExpiresAt: t.At.Add(api.ApprovalTimeout),
	}
	if f.Request.Step != nil {
		a.Kind = api.ForCall
	}
	if err := b.prepare(ctx, a, f, t); err != nil {
		return a, nil, err
	}
	if err = b.put(ctx, &a); errors.Is(err, store.ErrConflict) {
		// The same request, side by side with this one, got there first.
		first, getErr := b.Get(ctx, a.Workspace, a.ID)
		if err = getErr; err == nil {
			return Approval{}, &Earlier{Approval: &first}, nil
		}
	}
	if err != nil {
		return a, nil, fmt.Errorf("%w: %w", ErrMaybeFiled, err)
	}
	return a, nil, nil
}

// reserve gives the request its approval's id. Identical requests that arrive
// together get the same id, and each goes on to write the same rows.
func (b Book) reserve(ctx context.Context, f Filing) (ticket, *Earlier, error) {
	var seen found
	admitted := f.Admit == nil
	err := store.Retry(func() (err error) {
		if seen, err = b.lookUp(ctx, f.Ask); err != nil || seen.earlier != nil {
			return err
		}
		if err := seen.open.hasRoomFor(seen.ticket.Approval); err != nil || seen.ticket.Approval != "" {
			return err
		}
		if !admitted {
			if err := f.Admit(); err != nil {
				return err
			}
			admitted = true
		}
		now := b.now()
		seen.ticket = ticket{Digest: seen.digest, CallID: f.CallID, At: now, Approval: newID(now)}
		row, err := seen.ticket.item(seen.row.Key)
		if err != nil {
			return err
		}
		return b.Store.Put(ctx, row, store.IfRev(seen.row.Rev))
	})
	return seen.ticket, seen.earlier, err
}

// prepare writes all that must exist before the approval's row does. The due job
// goes first, so the sweep removes the rest if the row never follows.
func (b Book) prepare(ctx context.Context, a Approval, f Filing, t ticket) error {
	if err := due.Add(ctx, b.Store, a.job(b.now().Add(due.Settled))); err != nil {
		return err
	}
	rows := a.indexRows()
	if f.Picked {
		// The reply tells the caller this call_id, so it must lead here too.
		row, err := t.item(TicketKey(f.Turn, t.CallID))
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	var g errgroup.Group
	g.Go(func() error { return b.Store.BatchWrite(ctx, rows, nil) })
	g.Go(func() error { return b.setOpen(ctx, a, true) })
	g.Go(func() error { return b.seal(ctx, a, requestName, Sealed{Request: f.Request, Binding: f.Binding}) })
	return g.Wait()
}
