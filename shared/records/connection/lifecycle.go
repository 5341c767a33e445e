package connection

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

// CheckEvery is how often an MCP app's live tool list is compared with the stored one.
const CheckEvery = 24 * time.Hour

// Draft returns a connection that p may add, with a handle, an id and a
// generation, and stores nothing. slug is the name in lower-case letters, digits
// and dashes. The caller fills in the rest and passes it to Create.
//
// The handle is the slug unless that could reveal a connection that someone may
// not see: then, and always for a member, it gets a random ending.
func (b *Book) Draft(ctx context.Context, p access.Person, name, slug string, scope api.Scope, members []string) (Connection, error) {
	if scope == "" {
		scope = p.DefaultScope()
	}
	if err := p.MayAdd(scope); err != nil {
		return Connection{}, err
	}
	sharing, err := b.Sharing(ctx, p.Workspace.ID, p.ID, scope, members)
	if err != nil {
		return Connection{}, err
	}
	sharing.ByMember = !p.Rights().Administer
	all, err := b.All(ctx, p.Workspace.ID)
	if err != nil {
		return Connection{}, err
	}
	if len(all) >= api.MaxConnections {
		return Connection{}, errTooMany()
	}
	handle, hidden := slug, !p.Rights().Administer
	for _, other := range all {
		if other.Handle != slug && other.Name != name {
			continue
		}
		if p.Can(other.Sharing).Use && (other.Name == name || !hidden) {
			return Connection{}, errTaken(other)
		}
		hidden = hidden || other.Handle == slug
	}
	if hidden {
		handle += "-" + access.NewTokenID()[:5]
	}
	return Connection{
		Workspace: p.Workspace.ID, Handle: handle, ID: store.NewRev(), Generation: store.NewRev(),
		Name: name, Sharing: sharing, CreatedAt: b.now().UTC().Truncate(time.Millisecond),
	}, nil
}

func errTooMany() error {
	return api.Errorf(api.CodeLimitReached, "This workspace has reached its limit of %d connections. Remove one first.", api.MaxConnections)
}

func errTaken(c Connection) error {
	return api.Errorf(api.CodeConflict, "There is already a connection with this name, whose handle is %q. Choose another name.", c.Handle)
}

// Sharing checks a scope and its members, who must all be on staff.
func (b *Book) Sharing(ctx context.Context, workspace, owner string, scope api.Scope, members []string) (access.Sharing, error) {
	s := access.Sharing{Scope: scope, Owner: owner, Members: slices.Compact(slices.Sorted(slices.Values(members)))}
	switch {
	case len(s.Members) > 0 && scope != api.ScopeShared:
		return s, api.Errorf(api.CodeInvalid, `"members" goes only with the scope "shared".`)
	case len(s.Members) > api.MaxSharedMembers:
		return s, api.Errorf(api.CodeLimitReached, "A connection can be shared with %d members at most.", api.MaxSharedMembers)
	}
	found, err := access.Directory{Store: b.store}.Members(ctx, workspace, s.Members)
	if err != nil {
		return s, err
	}
	for _, id := range s.Members {
		if m, ok := found[id]; !ok {
			return s, api.Errorf(api.CodeInvalid, "%.80q is not a member of this workspace.", id)
		} else if m.Role == api.RoleGuest {
			return s, api.Errorf(api.CodeInvalid, "%.80q is a guest, and guests cannot use connections.", id)
		}
	}
	return s, nil
}

// Create stores a draft with its credentials, whole or not at all. The handle
// is reserved first; more, if not nil, then stores anything else (tools, other
// secrets) and may change the connection; one last write shows it.
func (b *Book) Create(ctx context.Context, c Connection, creds Credentials, more func(*Connection) error) (Connection, error) {
	c.Reserved = true
	c.describe(creds)
	if err := b.reserve(ctx, &c); err != nil {
		return c, err
	}
	err := b.fill(ctx, &c, creds, more)
	if err == nil {
		c.Reserved = false
		err = b.put(ctx, &c)
	}
	if errors.Is(err, store.ErrConflict) {
		return c, errTaken(c)
	}
	// If the last write did land, its new revision makes this fail, as it should.
	// The sweep deletes whatever is left.
	if err != nil && b.store.Delete(ctx, Key(c.Workspace, c.Handle), store.IfRev(c.rev)) == nil {
		_ = b.PurgeSecrets(ctx, c.Workspace, c.Handle)
	}
	return c, err
}

// reserve takes over another's reservation, which makes that one's last write
// fail. So a crash never blocks a name.
func (b *Book) reserve(ctx context.Context, c *Connection) error {
	jobs := []due.Job{{At: b.now().Add(due.Settled), Kind: due.Connection, Workspace: c.Workspace, ID: c.Handle}}
	if c.Type == api.TypeMCP {
		jobs = append(jobs, due.Job{At: b.now().Add(CheckEvery), Queue: due.Checks, Kind: due.Check, Workspace: c.Workspace, ID: c.Handle, Ref: c.ID})
	}
	if err := due.Add(ctx, b.store, jobs...); err != nil {
		return err
	}
	return store.Retry(func() error {
		row, err := store.Find(ctx, b.store, Key(c.Workspace, c.Handle))
		if err != nil {
			return err
		}
		if other, err := decode(row); row.Exists() && !other.Reserved {
			return errors.Join(err, errTaken(*c))
		}
		c.rev = row.Rev
		return b.put(ctx, c)
	})
}

func (b *Book) fill(ctx context.Context, c *Connection, creds Credentials, more func(*Connection) error) error {
	// Counting after reserving means that a race can refuse one too many, and
	// never admit one too many.
	all, err := b.list(ctx, c.Workspace, func(Connection) bool { return true })
	if err != nil {
		return err
	}
	if len(all) > api.MaxConnections {
		return errTooMany()
	}
	if err := b.putCredentials(ctx, *c, creds); err != nil || more == nil {
		return err
	}
	return more(c)
}

// Disconnect starts a new generation, with no sign-in. The caller then deletes
// what the old one leaves; the sweep does so again once work in flight has ended.
func (b *Book) Disconnect(ctx context.Context, c Connection) (Connection, error) {
	return b.Update(ctx, c, func(c *Connection) error {
		c.disconnect()
		return nil
	})
}

// disconnect keeps the names of the fixed headers, so that reconnecting asks for them.
func (c *Connection) disconnect() {
	c.Generation, c.Status, c.Import, c.Variables, c.Auth = store.NewRev(), api.Disconnected, "", nil, ""
}

// Reconnect starts a new generation with new credentials. finish runs as the
// change of an Update, and sets the status; until then it is disconnected.
func (b *Book) Reconnect(ctx context.Context, c Connection, creds Credentials, finish func(*Connection) error) (Connection, error) {
	was := c
	c, err := b.Update(ctx, was, func(next *Connection) error {
		// creds may hold what a disconnect has since deleted.
		err := next.Unchanged(was)
		next.disconnect()
		return err
	})
	if err != nil {
		return c, err
	}
	if err := b.putCredentials(ctx, c, creds); err != nil {
		return c, err
	}
	return b.Update(ctx, c, func(next *Connection) error {
		if err := next.Unchanged(c); err != nil {
			return err
		}
		next.describe(creds)
		return finish(next)
	})
}

// Remove deletes a connection and its versions. As after Disconnect, the caller
// deletes its secrets. One that has gone already is success.
func (b *Book) Remove(ctx context.Context, c Connection) error {
	return store.Retry(func() error {
		row, err := store.Find(ctx, b.store, Key(c.Workspace, c.Handle))
		if err != nil || !row.Exists() {
			return err
		}
		current, err := decode(row)
		if err != nil || current.ID != c.ID {
			return err
		}
		if err := b.release(ctx, current, Connection{}); err != nil {
			return err
		}
		if err := b.store.Delete(ctx, row.Key, store.IfRev(row.Rev)); err != nil {
			return err
		}
		for _, ref := range current.versions() {
			// The sweep has a job for each, should this fail.
			_ = store.Clear(ctx, b.store, wholeVersion(c.Workspace, ref))
		}
		return nil
	})
}

// DropReservation deletes the reservation of a handle if its Create must have ended.
func (b *Book) DropReservation(ctx context.Context, workspace, handle string) error {
	row, err := store.Find(ctx, b.store, Key(workspace, handle))
	if err != nil || !row.Exists() {
		return err
	}
	c, err := decode(row)
	if err != nil || !c.Reserved || b.now().Before(c.CreatedAt.Add(due.Settled)) {
		return err
	}
	return b.store.Delete(ctx, row.Key, store.IfRev(row.Rev))
}
