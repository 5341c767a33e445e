package signin

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/connection"
)

const (
	// revokeTimeout is all the time that an app gets to hear of revocations.
	// Deleting our copy never waits longer on it.
	revokeTimeout = 5 * time.Second
	revokers      = 16
)

// end deletes a sign-in that the app no longer takes, and returns the error to
// give for it. Of several callers only one gets to delete, and tells the host.
func (a *Account) end(ctx context.Context, r record) error {
	s, c := a.service, a.conn
	if err := s.env.Store.Delete(ctx, r.key, store.IfRev(r.rev)); err != nil {
		return err
	}
	event := events.Event{Type: events.NeedsSignIn, Workspace: c.Workspace, Connection: c.Handle, User: r.By, Status: string(api.NeedsSignIn)}
	row := api.AuditRow{
		Workspace: c.Workspace, Action: api.SignOut.Name, User: a.user, Connection: c.Handle,
		Subject: r.By, Detail: "ended by the app", Status: api.Succeeded,
	}
	if err := errors.Join(s.markSignedOut(ctx, c), s.env.Audit().Write(ctx, row), s.env.Events.Publish(ctx, event)); err != nil {
		s.env.Fault(ctx, err, "workspace", c.Workspace)
	}
	return a.errEnded()
}

// markSignedOut sets a connection's status after its shared sign-in has gone.
// A new sign-in also writes the connection, after its row, so looking for that
// row inside the update means that the status cannot end up behind it.
func (s *Service) markSignedOut(ctx context.Context, c connection.Connection) error {
	if c.EachPerson() {
		return nil
	}
	_, err := s.book.Update(ctx, c, func(next *connection.Connection) error {
		_, signedIn, err := s.findRecord(ctx, c, keyFor(c, "", signInRow))
		if !signedIn && next.Unchanged(c) == nil && next.SignIn == api.SignInOAuth && !next.EachPerson() {
			next.Status = api.NeedsSignIn
		}
		return err
	})
	if api.CodeOf(err) == api.CodeNotFound {
		return nil
	}
	return err
}

// discard undoes a sign-in that was stored a moment too late.
func (s *Service) discard(ctx context.Context, c connection.Connection, r record, g grant) {
	if stored, ok, _ := s.findRecord(ctx, c, r.key); ok && stored.ID == r.ID {
		_ = s.env.Store.Delete(ctx, r.key, store.IfRev(stored.rev)) // the sweep looks again
	}
	s.agent.Revoke(ctx, g.Server, g.Client, g.Tokens)
}

// Forget deletes a connection's shared sign-in if user made it, since it is
// their account at the app. Their own rows go with connection.PersonKey. It
// needs no right to unseal, and so tells the app nothing.
func (s *Service) Forget(ctx context.Context, c connection.Connection, user string) error {
	if c.SignIn != api.SignInOAuth || c.EachPerson() {
		return nil
	}
	return store.Retry(func() error {
		r, ok, err := s.findRecord(ctx, c, keyFor(c, "", signInRow))
		if ok && r.By == user {
			ok, err = false, s.env.Store.Delete(ctx, r.key, store.IfRev(r.rev))
		}
		if err != nil || ok || c.Status != api.Connected {
			return err
		}
		return s.markSignedOut(ctx, c)
	})
}

// SignOut deletes and revokes user's own sign-in. Having none is success.
func (s *Service) SignOut(ctx context.Context, c connection.Connection, user string) error {
	row, err := store.Find(ctx, s.env.Store, connection.PersonKey(c.Workspace, c.Handle, user, signInRow))
	if err != nil {
		return err
	}
	return s.revoke(ctx, c, []store.Item{row})
}

// Revoke deletes every sign-in of c's generation, and asks the app to forget
// them. Call it with the connection as it was before a disconnect. It is best
// effort: the caller deletes the connection's secrets regardless.
func (s *Service) Revoke(ctx context.Context, c connection.Connection) {
	if c.OAuth == nil {
		return
	}
	rows, err := s.rowsNamed(ctx, c, signInRow)
	if err == nil {
		err = s.revoke(ctx, c, rows)
	}
	if err != nil {
		s.env.Fault(ctx, err, "workspace", c.Workspace)
	}
}

// revoke deletes before it tells the app. A renewal under way then finds its
// row gone, and revokes the tokens that only it has seen.
func (s *Service) revoke(ctx context.Context, c connection.Connection, rows []store.Item) error {
	if err := s.delete(ctx, rows); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, revokeTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(revokers)
	for _, row := range rows {
		group.Go(func() error {
			var g grant
			if r, ok := decodeRecord(c, row); ok && s.book.Open(ctx, c, r.key.SK, r.Sealed, &g) == nil {
				s.agent.Revoke(ctx, g.Server, g.Client, g.Tokens)
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Service) delete(ctx context.Context, rows []store.Item) error {
	keys := make([]store.Key, len(rows))
	for i, row := range rows {
		keys[i] = row.Key
	}
	return s.env.Store.BatchWrite(ctx, nil, keys)
}

// rowsNamed lists this generation's rows of a name: the connection's, and each person's.
func (s *Service) rowsNamed(ctx context.Context, c connection.Connection, name string) ([]store.Item, error) {
	var rows []store.Item
	for row, err := range store.Walk(ctx, s.env.Store, store.Under(connection.SecretKey(c.Workspace, c.Handle))) {
		if err != nil {
			return nil, err
		}
		if _, live := c.SecretData(row); live && strings.HasSuffix(row.SK, "/"+store.Path(name)) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
