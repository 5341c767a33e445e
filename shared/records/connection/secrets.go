package connection

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
)

// Credentials is what an admin gave a connection. It exists only sealed.
type Credentials struct {
	// URL is the whole address, which may hold a key.
	URL secret.Value `json:"url"`
	// Auth, if set, goes with every request. A pasted token is one.
	Auth      *Auth                   `json:"auth,omitzero"`
	Variables []secret.Variable       `json:"variables,omitzero"`
	Headers   map[string]secret.Value `json:"headers,omitzero"`
	// Source is the address of an API's OpenAPI document, if it came by one.
	Source secret.Value `json:"source,omitzero"`
	// Revision changes with Auth and Headers, which may then be another account's.
	Revision string `json:"revision,omitzero"`
}

// Address parses URL. Its error leaves out the cause, which would quote it.
func (c Credentials) Address() (*url.URL, error) {
	u, err := url.Parse(c.URL.Reveal())
	if err != nil {
		return nil, errors.New("connection: the stored address does not parse")
	}
	return u, nil
}

// SignIn is how a connection with these credentials signs in, unless by OAuth.
func (c Credentials) SignIn() api.SignInKind {
	address, err := c.Address()
	if c.Auth != nil || len(c.Variables) > 0 || err == nil && len(egress.Secrets(address)) > 0 {
		return api.SignInToken
	}
	return api.SignInNone
}

// Auth is a sign-in that is attached to a request.
type Auth struct {
	// Kind is bearer, header, basic or query.
	Kind string `json:"kind"`
	// Name is the header, the query key, or the user of basic.
	Name  string       `json:"name,omitzero"`
	Value secret.Value `json:"value"`
}

const credentialsName = "credentials"

// describe copies to the row what may be shown of creds.
func (c *Connection) describe(creds Credentials) {
	c.Variables, c.Auth, c.Headers = nil, "", slices.Sorted(maps.Keys(creds.Headers))
	for _, v := range creds.Variables {
		c.Variables = append(c.Variables, api.CredentialInfo{Name: v.Name, Allow: v.Allow})
	}
	if creds.Auth != nil {
		c.Auth = creds.Auth.Kind
	}
}

// SecretKey is a row among a connection's secrets. Keys leave out the
// generation, so that a call knows them before it has read the connection. Make
// every such row with SecretItem.
func SecretKey(workspace, handle string, name ...string) store.Key {
	return store.In(store.Secrets, workspace, append([]string{"connection", handle}, name...)...)
}

// PersonKey is a SecretKey that belongs to one person, and goes when they do.
func PersonKey(workspace, handle, user string, name ...string) store.Key {
	return SecretKey(workspace, handle, append([]string{"person", user}, name...)...)
}

// CredentialsKey is the row of a connection's Credentials.
func CredentialsKey(workspace, handle string) store.Key {
	return SecretKey(workspace, handle, credentialsName)
}

// SecretItem is a row of this generation that holds data.
func (c Connection) SecretItem(key store.Key, data []byte) store.Item {
	return store.Item{Key: key, Rev: store.NewRev(), Data: slices.Concat([]byte(c.Generation), data)}
}

// SecretData is what a row holds, if it exists and is of this generation.
func (c Connection) SecretData(row store.Item) ([]byte, bool) {
	data, ok := bytes.CutPrefix(row.Data, []byte(c.Generation))
	return data, ok && c.Generation != ""
}

// PutSecret stores a row, whatever was there, unless the generation has ended.
// Checking between a read and a conditional write means that a slow writer can
// never replace the secret of a later generation.
func (b *Book) PutSecret(ctx context.Context, c Connection, key store.Key, data []byte) error {
	return store.Retry(func() error {
		old, err := store.Find(ctx, b.store, key)
		if err != nil {
			return err
		}
		current, err := b.current(ctx, c.Workspace, c.Handle)
		if err != nil {
			return err
		}
		if err := current.Unchanged(c); err != nil {
			return err
		}
		return b.store.Put(ctx, c.SecretItem(key, data), store.IfRev(old.Rev))
	})
}

// current is the row of a handle, reserved or not, or the zero Connection.
func (b *Book) current(ctx context.Context, workspace, handle string) (Connection, error) {
	c, err := store.Load[Connection](ctx, b.store, Key(workspace, handle))
	if errors.Is(err, store.ErrNotFound) {
		return Connection{}, nil
	}
	return c, err
}

// Binding ties a sealed value to this generation, this origin and a purpose.
func (c Connection) Binding(purpose string) vault.Binding {
	return vault.Binding{Workspace: c.Workspace, Connection: c.Handle + "/" + c.Generation, Origin: c.Origin, Purpose: purpose}
}

// Seal encrypts v, with its secret.Values, for a purpose.
func (b *Book) Seal(ctx context.Context, c Connection, purpose string, v any) ([]byte, error) {
	plain, err := secret.MarshalForSealing(v)
	if err != nil {
		return nil, err
	}
	return b.vault.Seal(ctx, c.Binding(purpose), plain)
}

// Open decrypts into v what Seal made.
func (b *Book) Open(ctx context.Context, c Connection, purpose string, sealed []byte, v any) error {
	plain, err := b.vault.Open(ctx, c.Binding(purpose), sealed)
	if err != nil {
		return err
	}
	if json.Unmarshal(plain, v) != nil {
		return errors.New("connection: a sealed value does not decode") // the cause could quote it
	}
	return nil
}

// OpenCredentials unseals the row at CredentialsKey.
func (b *Book) OpenCredentials(ctx context.Context, c Connection, row store.Item) (Credentials, error) {
	var creds Credentials
	sealed, ok := c.SecretData(row)
	if !ok || c.Status == api.Disconnected {
		return creds, api.Errorf(api.CodeDisconnected, "The connection %q is disconnected. An admin can reconnect it.", c.Handle)
	}
	return creds, b.Open(ctx, c, credentialsName, sealed, &creds)
}

// Credentials reads and unseals a connection's credentials.
func (b *Book) Credentials(ctx context.Context, c Connection) (Credentials, error) {
	row, err := store.Find(ctx, b.store, CredentialsKey(c.Workspace, c.Handle))
	if err != nil {
		return Credentials{}, err
	}
	return b.OpenCredentials(ctx, c, row)
}

func (b *Book) putCredentials(ctx context.Context, c Connection, creds Credentials) error {
	sealed, err := b.Seal(ctx, c, credentialsName, creds)
	if err != nil {
		return err
	}
	return b.PutSecret(ctx, c, CredentialsKey(c.Workspace, c.Handle), sealed)
}

// EditCredentials changes a connection's credentials within their generation.
func (b *Book) EditCredentials(ctx context.Context, c Connection, change func(*Credentials) error) (Connection, error) {
	err := store.Retry(func() error {
		row, err := store.Find(ctx, b.store, CredentialsKey(c.Workspace, c.Handle))
		if err != nil {
			return err
		}
		creds, err := b.OpenCredentials(ctx, c, row)
		if err != nil {
			return err
		}
		if err := change(&creds); err != nil {
			return err
		}
		sealed, err := b.Seal(ctx, c, credentialsName, creds)
		if err != nil {
			return err
		}
		return b.store.Put(ctx, c.SecretItem(row.Key, sealed), store.IfRev(row.Rev))
	})
	if err != nil {
		return c, err
	}
	// Read again inside the update, so that of two editors the later describes both.
	return b.Update(ctx, c, func(c *Connection) error {
		creds, err := b.Credentials(ctx, *c)
		c.describe(creds)
		return err
	})
}

// PurgeSecrets deletes every secret of a handle that is not of its current generation.
func (b *Book) PurgeSecrets(ctx context.Context, workspace, handle string) error {
	// The rows are read first: a generation begins before any of its secrets is
	// written, so none of these can be newer than the connection read after them.
	var rows []store.Item
	for row, err := range store.Walk(ctx, b.store, store.Under(SecretKey(workspace, handle))) {
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	c, err := b.current(ctx, workspace, handle)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if _, live := c.SecretData(row); live {
			continue
		}
		if err := b.store.Delete(ctx, row.Key, store.IfRev(row.Rev)); err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	return nil
}
