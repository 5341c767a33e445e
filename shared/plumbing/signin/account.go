package signin

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/connection"
)

// Account is one sign-in, for the length of one call. It never turns into
// another: if someone signs in anew meanwhile, its methods fail. It is safe for
// concurrent use.
type Account struct {
	service  *Service
	conn     connection.Connection
	user, id string
	// draft marks the account of a Setup, which has no row yet.
	draft bool

	mu      sync.Mutex
	record  record
	grant   grant
	secrets []secret.Value
}

// ID stays the same through renewals, and changes when someone signs in again.
func (a *Account) ID() string { return a.id }

// Secrets is what to scrub from a reply: every token that the account has held
// during this call, and the client's secret.
func (a *Account) Secrets() []secret.Value {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.secrets)
}

func (a *Account) adopt(ctx context.Context, r record) error {
	var g grant
	if err := a.service.book.Open(ctx, a.conn, r.key.SK, r.Sealed, &g); err != nil {
		return err
	}
	a.hold(r, g)
	return nil
}

func (a *Account) hold(r record, g grant) {
	a.record, a.grant = r, g
	a.secrets = append(a.secrets, g.Tokens.Access, g.Tokens.Refresh, g.Client.Secret)
	a.secrets = slices.DeleteFunc(a.secrets, secret.Value.IsZero)
}

func (a *Account) reached(t time.Time) bool { return !t.IsZero() && !a.service.env.Now().Before(t) }

// Token returns an access token, which it first renews if that is due. Until
// then it costs nothing.
func (a *Account) Token(ctx context.Context) (secret.Value, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.draft || !a.reached(a.grant.RenewAt) {
		return a.grant.Tokens.Access, nil
	}
	usable := !a.reached(a.grant.Expires)
	err := a.renew(ctx, usable)
	// An outage at the sign-in server need not stop a token that is still good.
	if _, outage := errors.AsType[keptError](err); err != nil && (!outage || a.reached(a.grant.Expires)) {
		return secret.Value{}, err
	}
	return a.grant.Tokens.Access, nil
}

// Renew returns a token in place of one that the app answered with a 401: the
// one that another process has got meanwhile, or else a new one.
func (a *Account) Renew(ctx context.Context) (secret.Value, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.draft {
		return secret.Value{}, errDraftRefused()
	}
	if err := a.renew(ctx, false); err != nil {
		return secret.Value{}, err
	}
	return a.grant.Tokens.Access, nil
}

func errDraftRefused() *api.Error {
	return api.Errorf(api.CodeNeedsSignIn, "The sign-in server gave this client a token, but the app refused it. Check the scopes in the OAuth settings.")
}

// Refused takes a 403, or a 401 that Renew did not cure, and notes what the next
// sign-in must ask for. It returns nil if the reply is not about the sign-in.
func (a *Account) Refused(ctx context.Context, status int, header http.Header) *api.Error {
	a.mu.Lock()
	defer a.mu.Unlock()
	challenge := oauth.ReadChallenge(header)
	// An API may answer 401 for a single path, which must not sign everyone out.
	dead := status == http.StatusUnauthorized && a.conn.Type == api.TypeMCP
	switch {
	case !challenge.InsufficientScope && !dead:
		return nil
	case a.draft:
		return errDraftRefused()
	case challenge.InsufficientScope:
		challenge.Scopes = oauth.Union(a.grant.Scopes, challenge.Scopes)
		a.service.note(ctx, a.conn, a.user, challenge)
		return a.service.needsSignIn(a.conn, "is signed in without a permission that this needs")
	}
	a.service.note(ctx, a.conn, a.user, challenge)
	r, err := a.reread(ctx)
	if err == nil && r.Serial == a.record.Serial {
		err = a.end(ctx, r)
	}
	if err == nil || errors.Is(err, store.ErrConflict) {
		return api.Errorf(api.CodeAppError, "The app refused a token that has since been replaced. Try again.")
	}
	return api.AsError(err)
}

// Challenged takes a 401 on a connection that has no sign-in yet, as from an
// app that lists its tools to anyone.
func (s *Service) Challenged(ctx context.Context, c connection.Connection, user string, header http.Header) *api.Error {
	s.note(ctx, c, user, oauth.ReadChallenge(header))
	return s.needsSignIn(c, "has no sign-in, and its app asks for one")
}

// note adds to what the next sign-in asks for. Losing a note costs only another
// refusal, which notes it again.
func (s *Service) note(ctx context.Context, c connection.Connection, user string, challenge oauth.Challenge) {
	key := keyFor(c, user, challengeRow)
	var earlier oauth.Challenge
	err := s.load(ctx, c, key, &earlier)
	if err == nil {
		err = s.save(ctx, c, key, earlier.Then(challenge))
	}
	if api.CodeOf(err) == api.CodeUnavailable {
		s.env.Fault(ctx, err, "workspace", c.Workspace)
	}
}
