package signin

import (
	"context"
	"errors"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/store"
)

// Many apps revoke a whole grant when a refresh token arrives twice. So whoever
// renews first takes a lease, by a conditional write on the sign-in's row, and
// the others wait for the row to change.
const (
	// postTimeout and keepTimeout bound the request and the storing of its
	// answer. Neither ends with the call: the answer is the only copy of the
	// new refresh token.
	postTimeout = 10 * time.Second
	keepTimeout = 3 * time.Second
	// leaseTime outlasts both, with room for clocks that differ. A lease runs
	// out only if its holder died.
	leaseTime = 18 * time.Second
	// leastTime is what a call must have left to start a renewal, which then
	// ends before the function does.
	leastTime = 5 * time.Second

	firstPause = 20 * time.Millisecond
	lastPause  = 250 * time.Millisecond
)

// keptError is a renewal that failed and left the sign-in as it was.
type keptError struct{ error }

func (e keptError) Unwrap() error { return e.error }

func errSlow() error {
	return keptError{api.Errorf(api.CodeTimeout, "The sign-in could not be renewed in time. It is kept; try again in a moment.")}
}

// renew replaces the account's tokens. If they are usable, it does not wait for
// another process that is already at it.
func (a *Account) renew(ctx context.Context, usable bool) error {
	if usable && !a.renewable() {
		return nil
	}
	waited := false
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		r, err := a.reread(ctx)
		switch {
		case err != nil:
			return err
		case r.Serial != a.record.Serial:
			return a.adopt(ctx, r)
		case r.Lease.IsZero() && waited:
			// The holder failed. Trying in turn would hammer a server that is down.
			return keptError{api.Errorf(api.CodeAppError, "The app's sign-in server did not renew the sign-in. It is kept; try again in a moment.")}
		case r.Lease.IsZero() || a.reached(r.Lease):
			if err := a.lead(ctx, r); !errors.Is(err, store.ErrConflict) {
				return err
			}
		}
		if usable {
			return nil
		}
		waited = true
		select {
		case <-ctx.Done():
			return errSlow()
		case <-time.After(pause):
		}
	}
}

func (a *Account) renewable() bool {
	return machine(a.conn.OAuth) || !a.grant.Tokens.Refresh.IsZero()
}

// reread returns the account's row as it is now, if it is still this sign-in.
func (a *Account) reread(ctx context.Context) (record, error) {
	r, ok, err := a.service.findRecord(ctx, a.conn, a.record.key)
	switch {
	case err != nil:
		return r, err
	case !ok:
		return r, a.errEnded()
	case r.ID != a.id:
		return r, api.Errorf(api.CodeConflict, "Someone signed in to the connection %q again during this call, perhaps to another account. Try again.", a.conn.Handle)
	}
	return r, nil
}

func (a *Account) errEnded() error { return a.service.needsSignIn(a.conn, "has lost its sign-in") }

// lead takes the lease on r and renews. It returns store.ErrConflict if another
// process got the lease.
func (a *Account) lead(ctx context.Context, r record) error {
	s, g := a.service, a.grant
	if !a.renewable() {
		return a.end(ctx, r)
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < leastTime {
		return errSlow()
	}
	known, err := s.identity(ctx, a.conn)
	if err != nil {
		return err
	}
	g.Client = known.latest(g)
	// Sealing now fetches the data key, so a fault at KMS comes before the
	// refresh token is spent.
	if r.Sealed, err = s.book.Seal(ctx, a.conn, r.key.SK, g); err != nil {
		return err
	}
	r.Lease = s.env.Now().Add(leaseTime)
	if err := s.putRecord(ctx, a.conn, &r); err != nil {
		return err
	}

	tokens, failure := a.post(ctx, g)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	refused := errors.Is(failure, oauth.ErrClientRefused)
	switch {
	case failure == nil:
		return a.keep(ctx, r, g.with(tokens, s.env.Now()))
	case refused && a.conn.OAuth.ClientID == "":
		return errors.Join(a.end(ctx, r), s.dropClient(ctx, a.conn, g.Client))
	case errors.Is(failure, oauth.ErrGrantEnded), refused && machine(a.conn.OAuth):
		return a.end(ctx, r)
	}
	// That includes a refused secret of an admin's: once it is replaced, everyone
	// goes on without signing in again.
	r.Lease = time.Time{}
	_ = s.putRecord(ctx, a.conn, &r) // otherwise the lease runs out
	return keptError{api.Errorf(api.CodeOf(failure), "The sign-in could not be renewed, and is kept. %v", failure)}
}

func (a *Account) post(ctx context.Context, g grant) (oauth.Tokens, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), postTimeout)
	defer cancel()
	if machine(a.conn.OAuth) {
		return a.service.agent.ClientCredentials(ctx, g.Server, g.Client, g.Scopes, a.conn.OAuth.Params)
	}
	return a.service.agent.Refresh(ctx, g.Server, g.Client, g.Tokens.Refresh)
}

// keep stores renewed tokens, and only then uses them. Tokens that arrive after
// a disconnect or a sign-out are given back instead.
func (a *Account) keep(ctx context.Context, r record, g grant) (err error) {
	s := a.service
	r.Serial, r.Lease = r.Serial+1, time.Time{}
	if r.Sealed, err = s.book.Seal(ctx, a.conn, r.key.SK, g); err != nil {
		return err
	}
	// A repeat of a write that did land conflicts, which the next read sorts out.
	for range 3 {
		if err = s.putRecord(ctx, a.conn, &r); err == nil || errors.Is(err, store.ErrConflict) {
			break
		}
	}
	if errors.Is(err, store.ErrConflict) {
		// A sign-in that replaced this one may share its grant at the app, so only
		// a row that has gone is a reason to revoke.
		if _, err := a.reread(ctx); api.CodeOf(err) == api.CodeNeedsSignIn {
			s.agent.Revoke(ctx, g.Server, g.Client, g.Tokens)
			return err
		}
	}
	if err != nil {
		return err
	}
	// A disconnect changes the generation before it deletes the rows.
	now, err := s.book.Get(ctx, a.conn.Workspace, a.conn.Handle)
	if api.CodeOf(err) == api.CodeNotFound || (err == nil && now.Unchanged(a.conn) != nil) {
		s.discard(ctx, a.conn, r, g)
		return a.errEnded()
	}
	a.hold(r, g)
	return err
}
