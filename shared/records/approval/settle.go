package approval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/audit"
	"github.com/liaison/liaison/shared/records/due"
	"github.com/liaison/liaison/shared/records/turn"
)

// stage is a point in an approval's life that has an audit row and an event.
type stage int

const (
	filed stage = iota + 1
	decided
	ended
)

// unannounced lists the stages that have been reached and not yet announced.
func (a Approval) unannounced() []stage {
	var stages []stage
	for s, reached := range []bool{filed: true, decided: a.Decision != "", ended: a.Ended()} {
		if reached && stage(s) > a.Announced {
			stages = append(stages, stage(s))
		}
	}
	return stages
}

// row is a stage's audit row. Its id and time come from the approval, so writing
// it again adds nothing.
func (a Approval) row(s stage) api.AuditRow {
	row := api.AuditRow{
		ID: fmt.Sprintf("%s-%d", a.ID, s), Workspace: a.Workspace, Action: api.Call.Name, User: a.User, Token: a.Token,
		Connection: a.Connection, Tool: a.Label, Access: api.NeedsApproval, Approval: a.ID, Turn: a.Turn, CallID: a.CallID,
	}
	if a.Kind == api.ForChange {
		row.Action = api.GuardChange.Name
	}
	switch s {
	case filed:
		row.At, row.Status = a.CreatedAt, api.PendingApproval
	case decided:
		row.At, row.Status, row.Approver = a.DecidedAt, api.Approved, a.Approver
		row.Action, row.User, row.Token, row.Subject = api.DecideApproval.Name, a.Approver, a.ApproverVia, a.User
		if a.Decision == api.Deny {
			row.Status = api.Denied
		}
	case ended:
		row.At, row.Status, row.Approver = a.EndedAt, a.Status, a.Approver
		if a.Claim != "" {
			row.At, row.DurationMS = a.ClaimedAt, max(0, a.EndedAt.Sub(a.ClaimedAt).Milliseconds())
		}
		if a.Cause != nil {
			row.Code = a.Cause.Code
		}
	}
	return row
}

func (a Approval) event(s stage) events.Event {
	kind := []events.Type{filed: events.ApprovalFiled, decided: events.ApprovalDecided, ended: events.ApprovalFinished}[s]
	return events.Event{Type: kind, Workspace: a.Workspace, User: a.User, Connection: a.Connection, Approval: a.ID, Status: string(a.row(s).Status)}
}

// Record makes sure that the audit log has every stage that the approval has reached.
func (b Book) Record(ctx context.Context, a Approval) error {
	var g errgroup.Group
	for _, s := range a.unannounced() {
		g.Go(func() error { return audit.New(b.Store, b.Now).Write(ctx, a.row(s)) })
	}
	return g.Wait()
}

// RecordStart writes the row that must be durable before a claimed call leaves.
func (b Book) RecordStart(ctx context.Context, a Approval) error {
	return audit.New(b.Store, b.Now).Start(ctx, a.row(ended))
}

func (b Book) announce(ctx context.Context, a Approval) error {
	stages := a.unannounced()
	if stages == nil {
		return nil
	}
	var g errgroup.Group
	g.Go(func() error { return b.Record(ctx, a) })
	for _, s := range stages {
		g.Go(func() error { return b.Events.Publish(ctx, a.event(s)) })
	}
	if err := g.Wait(); err != nil {
		return err
	}
	last := stages[len(stages)-1]
	_, err := b.update(ctx, a, func(a *Approval) bool {
		behind := a.Announced < last
		a.Announced = last
		return behind
	})
	return err
}

// Settle does all that follows from where an approval stands. One part failing
// does not hold up the others, and the sweep repeats it.
func (b Book) Settle(ctx context.Context, a Approval) error {
	var tidy errgroup.Group
	if a.Ended() {
		tidy.Go(func() error { return b.tidy(ctx, a) })
	}
	err := b.announce(ctx, a)
	switch {
	case a.Status == api.PendingApproval && a.TaskToken == "":
		err = errors.Join(err, b.start(ctx, a, a.ID))
	case a.Status != api.PendingApproval && a.TaskToken != "" && a.Claim == "" && a.RetryAt.IsZero():
		err = errors.Join(err, b.Workflow.Wake(ctx, string(a.TaskToken)))
	}
	return errors.Join(err, tidy.Wait())
}

func (b Book) start(ctx context.Context, a Approval, name string) error {
	wait := max(1, int(math.Ceil(a.ExpiresAt.Sub(b.now()).Seconds())))
	return b.Workflow.Start(ctx, name, api.Execution{Workspace: a.Workspace, Approval: a.ID, TimeoutS: wait})
}

// tidy deletes what an approval no longer needs, or never came to need.
func (b Book) tidy(ctx context.Context, a Approval) error {
	sealed := a.sealedKey()
	if b.Holds(a) {
		sealed = a.sealedKey(requestName)
	}
	var g errgroup.Group
	g.Go(func() error { return store.Clear(ctx, b.Store, store.Under(sealed)) })
	g.Go(func() error { return b.setOpen(ctx, a, false) })
	g.Go(func() error { return b.Store.Delete(ctx, openKey(a.Workspace, a.ID), store.Always) })
	if a.Claim != "" && !b.Holds(a) {
		g.Go(func() error { return b.Store.Delete(ctx, heldKey(a.Workspace, a.Connection, a.ID), store.Always) })
	}
	if a.Picked {
		g.Go(func() error { return b.dropTwin(ctx, a) })
	}
	return g.Wait()
}

// dropTwin deletes the ticket by which an identical request finds a. Its digest
// is kept only among the secrets, where no backup reaches.
func (b Book) dropTwin(ctx context.Context, a Approval) error {
	in := turn.Turn{Workspace: a.Workspace, User: a.User, ID: a.Turn}
	own, err := store.Load[ticket](ctx, b.Store, TicketKey(in, a.CallID))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	row, err := store.Find(ctx, b.Store, ticketKey(in, "same", own.Digest))
	if err != nil || !row.Exists() {
		return err
	}
	if t, err := store.Decode[ticket](row); err != nil || t.Approval != a.ID {
		return err
	}
	if err := b.Store.Delete(ctx, row.Key, store.IfRev(row.Rev)); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}

// Tend is the sweep's work on an approval. It returns when to look again.
func (b Book) Tend(ctx context.Context, j due.Job) (time.Time, error) {
	a, err := b.Get(ctx, j.Workspace, j.ID)
	if api.CodeOf(err) == api.CodeNotFound {
		a = Approval{ID: j.ID, Workspace: j.Workspace}
		a.User = j.Ref
		return time.Time{}, errors.Join(b.tidy(ctx, a), b.Store.Delete(ctx, byUserKey(a.Workspace, a.User, a.ID), store.Always))
	}
	if err == nil {
		a, err = b.DropIfLost(ctx, a)
	}
	if err == nil {
		a, err = b.Lapse(ctx, a)
	}
	if err != nil {
		return time.Time{}, err
	}
	err = b.Settle(ctx, a)
	switch now := b.now(); {
	case b.Holds(a):
		return a.HeldUntil, err
	case a.Ended():
		// A sender that was given up on may still store a result.
		if last := a.ClaimedAt.Add(due.Settled); now.Before(last) {
			return last, err
		}
		return time.Time{}, err
	case a.Status == api.PendingApproval:
		return a.ExpiresAt, err
	case a.Status == api.Approved && now.After(a.RetryAt) && !now.Before(a.DecidedAt.Add(followUp)):
		// Its execution has failed or is slow. Another is harmless: only one can claim.
		err = errors.Join(err, b.start(ctx, a, fmt.Sprintf("%s-%d", a.ID, now.Unix())))
	}
	return b.now().Add(followUp), err
}
