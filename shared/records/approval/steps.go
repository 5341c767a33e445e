package approval

import (
	"context"
	"errors"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

// Each step returns the approval as it then stands, whether or not the step
// applied. The caller settles it.

func (a *Approval) end(status api.Status, cause *api.Error, now time.Time) {
	a.Status, a.Cause, a.EndedAt = status, cause, now
}

// lapse ends an approval whose time has run out, and reports whether it did.
func (a *Approval) lapse(now time.Time) bool {
	switch {
	case a.Ended():
		return false
	case a.Status == api.PendingApproval && !now.Before(a.ExpiresAt):
		a.end(api.Expired, nil, now)
	case a.Status == api.Approved && now.After(a.DecidedAt.Add(MaxDelay+closing)):
		a.end(api.Cancelled, api.Errorf(api.CodeRateLimited, "It could not be sent within an hour of its approval."), now)
	case a.Status == api.Running && now.After(a.ClaimedAt.Add(runTime)):
		a.end(api.Unknown, api.Errorf(api.CodeUnavailable, "Liaison stopped while it was sending."), now)
	default:
		return false
	}
	return true
}

// Current is the approval as time alone has left it, for a reader who cannot write.
func (b Book) Current(a Approval) Approval {
	a.lapse(b.now())
	return a
}

// Lapse ends an approval whose time has run out.
func (b Book) Lapse(ctx context.Context, a Approval) (Approval, error) {
	return b.update(ctx, a, func(a *Approval) bool { return a.lapse(b.now()) })
}

// Await stores the task token of the workflow's wait. A decision that came
// first found no token to wake it with, so then it is woken here.
func (b Book) Await(ctx context.Context, a Approval, token api.Secret) error {
	a, err := b.update(ctx, a, func(a *Approval) bool {
		a.TaskToken = token
		return a.Status == api.PendingApproval
	})
	if err != nil || a.Status == api.PendingApproval {
		return err
	}
	return b.Workflow.Wake(ctx, string(token))
}

// Decide records p's decision if the approval is still pending. An approved
// change ends there, since it is the host that makes it.
func (b Book) Decide(ctx context.Context, a Approval, p access.Person, decision api.Decision, note string) (Approval, error) {
	return b.step(ctx, a, func(a *Approval) bool {
		now := b.now()
		if a.Status != api.PendingApproval || a.lapse(now.Add(closing)) {
			return a.Status == api.Expired
		}
		a.Status, a.Decision, a.Note, a.DecidedAt = api.Approved, decision, note, now
		a.Approver, a.ApproverName, a.ApproverVia = p.ID, p.Name, p.Token
		if decision == api.Deny {
			a.end(api.Denied, nil, now)
		} else if a.Kind == api.ForChange {
			a.end(api.Approved, nil, now)
		}
		return true
	})
}

// Drop ends an approval that nobody is sending, as cancelled unless the cause
// calls for another status.
func (b Book) Drop(ctx context.Context, a Approval, status api.Status, cause *api.Error) (Approval, error) {
	return b.step(ctx, a, func(a *Approval) bool {
		if !a.Unsent() {
			return false
		}
		if !a.lapse(b.now()) {
			a.end(status, cause, b.now())
		}
		return true
	})
}

// DropIfLost ends an open approval whose sealed request is gone. Only a restored
// backup leaves one so, and what became of it after the backup is not known.
func (b Book) DropIfLost(ctx context.Context, a Approval) (Approval, error) {
	if !a.Unsent() {
		return a, nil
	}
	if _, err := b.Store.Get(ctx, a.sealedKey(requestName)); !errors.Is(err, store.ErrNotFound) {
		return a, err
	}
	return b.step(ctx, a, func(a *Approval) bool {
		lost := a.Unsent()
		a.end(api.Unknown, api.Errorf(api.CodeNotFound, "Its record was restored from a backup that predates its end. The audit log has the outcome."), b.now())
		return lost
	})
}

// step is an update that the sweep will follow up.
func (b Book) step(ctx context.Context, a Approval, change func(*Approval) bool) (Approval, error) {
	if trial := a; !change(&trial) {
		return a, nil
	}
	if err := due.Add(ctx, b.Store, a.job(b.now().Add(followUp))); err != nil {
		return a, err
	}
	return b.update(ctx, a, change)
}

// Delay notes that a rate limit holds an approved call back until a time.
func (b Book) Delay(ctx context.Context, a Approval, until time.Time) (Approval, error) {
	return b.update(ctx, a, func(a *Approval) bool {
		a.RetryAt = until
		return a.Unsent()
	})
}

// Claim takes the one right to send an approved call, and reports whether this
// attempt got it. A claim is never taken over or given back.
func (b Book) Claim(ctx context.Context, a Approval) (Approval, bool, error) {
	nonce := store.NewRev()
	a, err := b.update(ctx, a, func(a *Approval) bool {
		now := b.now()
		if a.Status != api.Approved || !a.Unsent() || now.After(a.DecidedAt.Add(MaxDelay)) {
			return false
		}
		a.Status, a.Claim, a.ClaimedAt = api.Running, nonce, now
		return true
	})
	return a, err == nil && a.Claim == nonce, err
}

// Finish records what became of a claimed call, and holds its result. A result
// that cannot be stored does not change what happened: the status is recorded
// all the same, and the error returned.
func (b Book) Finish(ctx context.Context, a Approval, status api.Status, cause *api.Error, result *api.Outside) (Approval, error) {
	var holdErr error
	if result != nil {
		if holdErr = b.hold(ctx, a, result); holdErr != nil {
			holdErr = b.hold(ctx, a, result)
		}
	}
	a, err := b.update(ctx, a, func(a *Approval) bool {
		if a.Ended() {
			return false
		}
		a.end(status, cause, b.now())
		if result != nil && holdErr == nil {
			a.HeldUntil = a.EndedAt.Add(holdFor)
		}
		return true
	})
	return a, errors.Join(err, holdErr)
}
