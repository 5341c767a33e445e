// Package connection keeps connections, their sealed credentials and their tools.
//
// A connection's row is small, and is read afresh on every call. It points to
// what is large (the tool list, the overrides, the documentation) by version.
// A version never changes, so replacing one is a single conditional write and a
// reader may cache it for good.
//
// A random generation on the row binds its secrets and approvals. Changing it
// voids them all at once; deleting them can follow, and be repeated.
package connection

import (
	"context"
	"errors"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

// Connection is a connection's row. It holds no secret.
type Connection struct {
	Workspace string `json:"workspace"`
	Handle    string `json:"handle"`
	// ID tells it from an earlier connection with the same handle.
	ID         string               `json:"id"`
	Generation string               `json:"generation"`
	Name       string               `json:"name"`
	Type       api.ConnectionType   `json:"type"`
	Status     api.ConnectionStatus `json:"status"`
	access.Sharing

	// URL is masked. Origin never changes, and every secret is sealed to it.
	URL    string `json:"url"`
	Origin string `json:"origin"`

	SignIn   api.SignInKind    `json:"sign_in,omitzero"`
	OAuth    *api.OAuthOptions `json:"oauth,omitzero"`
	Protocol Protocol          `json:"protocol,omitzero"`
	// Variables, Auth and Headers describe the sealed Credentials.
	Variables []api.CredentialInfo `json:"variables,omitzero"`
	Auth      string               `json:"auth,omitzero"`
	Headers   []string             `json:"headers,omitzero"`
	Rules     []api.AccessRule     `json:"rules,omitzero"`

	// List, Overrides and Docs are versions; each is empty if there is none.
	List      string `json:"list,omitzero"`
	Overrides string `json:"overrides,omitzero"`
	Docs      string `json:"docs,omitzero"`
	Tools     int    `json:"tools,omitzero"`

	// Import names the OpenAPI document that waits to be read in the background.
	Import      string    `json:"import,omitzero"`
	Drifted     bool      `json:"drifted,omitzero"`
	Problem     string    `json:"problem,omitzero"`
	CreatedAt   time.Time `json:"created_at"`
	RefreshedAt time.Time `json:"refreshed_at,omitzero"`

	// Reserved rows only hold a handle while Create runs. Nobody sees them.
	Reserved bool `json:"reserved,omitzero"`

	rev string
}

// Protocol is what was agreed with an MCP app, so that a call is one request.
type Protocol struct {
	Revision string `json:"revision"`
	SSE      bool   `json:"sse,omitzero"`
	Stateful bool   `json:"stateful,omitzero"`
}

// EachPerson reports whether each person signs in with their own account.
func (c Connection) EachPerson() bool { return c.OAuth != nil && c.OAuth.EachPerson }

// View is the connection as p may see it.
func (c Connection) View(p access.Person) api.Connection {
	v := api.Connection{Handle: c.Handle, Name: c.Name, Type: c.Type, Scope: c.Scope, Status: c.Status, Owner: c.Owner, Can: p.Can(c.Sharing)}
	if !v.Can.Use && !v.Can.Edit {
		return v
	}
	v.URL, v.Members, v.SignIn, v.EachPerson = c.URL, c.Members, c.SignIn, c.EachPerson()
	v.Revision, v.Credentials, v.Auth, v.Headers = c.Protocol.Revision, c.Variables, c.Auth, c.Headers
	v.Tools, v.Drifted, v.Importing, v.Problem = c.Tools, c.Drifted, c.Import != "", c.Problem
	v.CreatedAt, v.RefreshedAt = c.CreatedAt, c.RefreshedAt
	if v.Can.Edit {
		v.OAuth = c.OAuth
	}
	return v
}

// Row begins the audit row of something that p does to the connection.
func (c Connection) Row(p access.Person, a *api.Action) api.AuditRow {
	row := p.Row(a)
	row.Connection = c.Handle
	return row
}

// Book keeps connections. It is safe for concurrent use.
type Book struct {
	store store.Store
	vault *vault.Vault
	now   func() time.Time
	cache *cache
}

// NewBook returns a Book with an empty cache.
func NewBook(s store.Store, v *vault.Vault, now func() time.Time) *Book {
	return &Book{store: s, vault: v, now: now, cache: newCache()}
}

// Key is a connection's row.
func Key(workspace, handle string) store.Key {
	return store.In(store.Main, workspace, "connection", handle)
}

// Decode reads the row at Key. A missing connection is not_found.
func Decode(row store.Item, handle string) (Connection, error) {
	c, err := decode(row)
	if errors.Is(err, store.ErrNotFound) || c.Reserved {
		return Connection{}, access.NoConnection(handle)
	}
	return c, err
}

func decode(row store.Item) (Connection, error) {
	c, err := store.Decode[Connection](row)
	c.rev = row.Rev
	return c, err
}

// Get reads a connection, whoever asks. A missing one is not_found.
func (b *Book) Get(ctx context.Context, workspace, handle string) (Connection, error) {
	row, err := store.Find(ctx, b.store, Key(workspace, handle))
	if err != nil {
		return Connection{}, err
	}
	return Decode(row, handle)
}

// For proves a caller and reads a connection in one round trip, and applies a
// rule such as access.Person.MayEdit.
func (b *Book) For(ctx context.Context, caller access.Caller, handle string, may func(access.Person, string, access.Sharing) error) (access.Person, Connection, error) {
	p, rows, err := access.Directory{Store: b.store, Now: b.now}.Identify(ctx, caller, Key(caller.Workspace, handle))
	if err != nil {
		return p, Connection{}, err
	}
	c, err := Decode(rows[0], handle)
	if err != nil {
		return p, c, err
	}
	return p, c, may(p, handle, c.Sharing)
}

// All lists a workspace's connections, by handle.
func (b *Book) All(ctx context.Context, workspace string) ([]Connection, error) {
	return b.list(ctx, workspace, func(c Connection) bool { return !c.Reserved })
}

func (b *Book) list(ctx context.Context, workspace string, keep func(Connection) bool) ([]Connection, error) {
	var all []Connection
	for row, err := range store.Walk(ctx, b.store, store.Under(store.In(store.Main, workspace, "connection"))) {
		if err != nil {
			return nil, err
		}
		c, err := decode(row)
		if err != nil {
			return nil, err
		}
		if keep(c) {
			all = append(all, c)
		}
	}
	return all, nil
}

// Update changes a connection with one conditional write, and returns it. If
// another writer gets in first, change runs again on what they left, so it must
// not alter the slices of c in place. A connection that has been removed, or
// replaced by another of the same handle, is not_found.
func (b *Book) Update(ctx context.Context, c Connection, change func(*Connection) error) (Connection, error) {
	id, stale := c.ID, false
	err := store.Retry(func() error {
		if stale {
			fresh, err := b.Get(ctx, c.Workspace, c.Handle)
			if err != nil {
				return err
			}
			if c = fresh; c.ID != id {
				return access.NoConnection(c.Handle)
			}
		}
		stale = true
		next := c
		if err := change(&next); err != nil {
			return err
		}
		if err := b.release(ctx, c, next); err != nil {
			return err
		}
		if err := b.put(ctx, &next); err != nil {
			return err
		}
		c = next
		return nil
	})
	return c, err
}

// Unchanged is a conflict unless c is still in the generation that was read as
// was. Use it in Update for what was learnt under a sign-in.
func (c Connection) Unchanged(was Connection) error {
	if c.Generation != was.Generation {
		return api.Errorf(api.CodeConflict, "The connection was disconnected or reconnected meanwhile, so this was not saved.")
	}
	return nil
}

// put writes c if its row is still as it was read.
func (b *Book) put(ctx context.Context, c *Connection) error {
	row, err := store.Encode(Key(c.Workspace, c.Handle), c)
	if err != nil {
		return err
	}
	if err := b.store.Put(ctx, row, store.IfRev(c.rev)); err != nil {
		return err
	}
	c.rev = row.Rev
	return nil
}

// release asks the sweep to look at whatever a change from old to next lets go
// of. It runs before the change, so a crash leaves nothing behind.
func (b *Book) release(ctx context.Context, old, next Connection) error {
	job := due.Job{At: b.now().Add(due.Settled), Kind: due.Connection, Workspace: old.Workspace, ID: old.Handle}
	var jobs []due.Job
	if old.Generation != next.Generation || old.List != next.List {
		jobs = append(jobs, job)
	}
	for _, ref := range old.versions() {
		if !next.uses(ref) {
			job.Kind, job.Ref = due.Version, ref
			jobs = append(jobs, job)
		}
	}
	return due.Add(ctx, b.store, jobs...)
}
