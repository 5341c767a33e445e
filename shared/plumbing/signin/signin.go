// Package signin keeps a connection's OAuth sign-ins across invocations. It
// starts and finishes them, renews their tokens under a lease, and ends them.
//
// Every row is one of the connection's secrets, so a new generation voids it:
//
//	client     the client that Liaison is at the app, and the server that knows it
//	sign-in    tokens: the connection's own, or one row for each person
//	challenge  beside a sign-in, what the app has since asked for
//	attempt    a visit to the app's window that has not come back yet
//
// A sign-in holds a copy of its server and client. So a call reads no other row,
// and a token goes only to the server that issued it, wherever the app moves.
package signin

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/connection"
)

// The names of the rows.
const (
	clientRow    = "oauth-client"
	signInRow    = "oauth-sign-in"
	challengeRow = "oauth-challenge"
	attemptRow   = "oauth-attempt"
)

// Service is safe for concurrent use.
type Service struct {
	env   action.Env
	book  *connection.Book
	agent oauth.Agent
}

// New returns a Service. Most of its methods need api.ReachApp.
func New(env action.Env) *Service {
	return &Service{env: env, book: env.Connections(), agent: oauth.Agent{Guard: env.Egress, Now: env.Now}}
}

// Keys are the rows that Open needs. There are two, as it is not known before
// the connection is read whether its sign-in is shared.
func Keys(workspace, handle, user string) []store.Key {
	return []store.Key{connection.SecretKey(workspace, handle, signInRow), connection.PersonKey(workspace, handle, user, signInRow)}
}

// keyFor is the row of that name that applies to user.
func keyFor(c connection.Connection, user, name string) store.Key {
	if c.EachPerson() {
		return connection.PersonKey(c.Workspace, c.Handle, user, name)
	}
	return connection.SecretKey(c.Workspace, c.Handle, name)
}

// record is a sign-in's row. What lies outside Sealed is what must be read
// without the right to unseal.
type record struct {
	// ID is new with each sign-in, which may be to another account.
	ID string `json:"id"`
	// By is who signed in. It is empty for client credentials.
	By string `json:"by,omitzero"`
	// Serial counts the renewals.
	Serial int `json:"serial,omitzero"`
	// Lease is when the right of whoever is renewing the tokens runs out.
	Lease  time.Time `json:"lease,omitzero"`
	Sealed []byte    `json:"sealed"`

	key store.Key
	rev string
}

// grant is what a record seals.
type grant struct {
	Tokens oauth.Tokens `json:"tokens"`
	// RenewAt and Expires are zero if the server gave no lifetime.
	RenewAt time.Time    `json:"renew_at,omitzero"`
	Expires time.Time    `json:"expires,omitzero"`
	Scopes  []string     `json:"scopes,omitzero"`
	Server  oauth.Server `json:"server"`
	Client  oauth.Client `json:"client"`
}

// earlyRenewal is longer than any call, so that a token does not expire on the way.
const earlyRenewal = time.Minute

func (g grant) with(t oauth.Tokens, now time.Time) grant {
	g.Tokens, g.RenewAt, g.Expires = t, time.Time{}, time.Time{}
	if t.Lifetime > 0 {
		g.Expires = now.Add(t.Lifetime)
		g.RenewAt = g.Expires.Add(-min(earlyRenewal, t.Lifetime/4))
	}
	return g
}

// decodeRecord reports false for a row that is missing or of another generation.
func decodeRecord(c connection.Connection, row store.Item) (record, bool) {
	r := record{key: row.Key, rev: row.Rev}
	data, ok := c.SecretData(row)
	return r, ok && json.Unmarshal(data, &r) == nil
}

func (s *Service) findRecord(ctx context.Context, c connection.Connection, key store.Key) (record, bool, error) {
	row, err := store.Find(ctx, s.env.Store, key)
	r, ok := decodeRecord(c, row)
	return r, ok, err
}

// putRecord replaces the row that r was read from, if it has not changed since.
func (s *Service) putRecord(ctx context.Context, c connection.Connection, r *record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	row := c.SecretItem(r.key, data)
	if err := s.env.Store.Put(ctx, row, store.IfRev(r.rev)); err != nil {
		return err
	}
	r.rev = row.Rev
	return nil
}

// putGrant stores a new sign-in in place of any other.
func (s *Service) putGrant(ctx context.Context, c connection.Connection, r record, g grant) (err error) {
	if r.Sealed, err = s.book.Seal(ctx, c, r.key.SK, g); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return s.book.PutSecret(ctx, c, r.key, data)
}

// save seals v into a row. Here and for a sign-in the key is the seal's purpose,
// so that one person's row does not open as another's.
func (s *Service) save(ctx context.Context, c connection.Connection, key store.Key, v any) error {
	sealed, err := s.book.Seal(ctx, c, key.SK, v)
	if err != nil {
		return err
	}
	return s.book.PutSecret(ctx, c, key, sealed)
}

// load opens what save stored, and leaves v as it is if there is nothing.
func (s *Service) load(ctx context.Context, c connection.Connection, key store.Key, v any) error {
	row, err := store.Find(ctx, s.env.Store, key)
	if sealed, ok := c.SecretData(row); ok {
		return s.book.Open(ctx, c, key.SK, sealed, v)
	}
	return err
}

// Status gives each connection's status as user meets it, which where each
// person signs in is their own. It unseals nothing.
func Status(ctx context.Context, db store.Store, conns []connection.Connection, user string) ([]api.ConnectionStatus, error) {
	statuses := make([]api.ConnectionStatus, len(conns))
	var keys []store.Key
	var own []int
	for i, c := range conns {
		if statuses[i] = c.Status; c.EachPerson() && c.Status != api.Disconnected {
			keys, own = append(keys, keyFor(c, user, signInRow)), append(own, i)
		}
	}
	if len(keys) == 0 {
		return statuses, nil
	}
	rows, err := db.BatchGet(ctx, keys)
	for n, row := range rows {
		statuses[own[n]] = api.NeedsSignIn
		if _, ok := conns[own[n]].SecretData(row); ok {
			statuses[own[n]] = api.Connected
		}
	}
	return statuses, err
}

// Open unseals the sign-in that user's calls run under, from rows that include
// those of Keys. It makes no request. With no sign-in the error is needs_sign_in.
func (s *Service) Open(ctx context.Context, c connection.Connection, user string, rows []store.Item) (*Account, error) {
	key := keyFor(c, user, signInRow)
	if i := slices.IndexFunc(rows, func(row store.Item) bool { return row.Key == key }); i >= 0 {
		if r, ok := decodeRecord(c, rows[i]); ok {
			a := &Account{service: s, conn: c, user: user, id: r.ID}
			return a, a.adopt(ctx, r)
		}
	}
	return nil, s.needsSignIn(c, "is not signed in")
}

// needsSignIn says what is wrong with the sign-in, and who can mend it where.
func (s *Service) needsSignIn(c connection.Connection, problem string) *api.Error {
	link := api.ConnectionURL(s.env.BaseURL, c.Workspace, c.Handle)
	remedy := "Whoever manages it can sign in"
	switch {
	case c.EachPerson():
		remedy = "Each person uses their own account: sign in"
	case machine(c.OAuth):
		remedy = "Whoever manages it can mend its OAuth settings"
	}
	err := api.Errorf(api.CodeNeedsSignIn, "The connection %q %s. %s at %s", c.Handle, problem, remedy, link)
	err.SignInURL = link
	return err
}

// machine reports whether the client signs in as itself, with no window.
func machine(o *api.OAuthOptions) bool { return o != nil && o.Grant == api.GrantClientCredentials }
