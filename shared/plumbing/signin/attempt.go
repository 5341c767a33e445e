package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/due"
)

// attemptLifetime is time enough to find a password and a second factor.
const attemptLifetime = 10 * time.Minute

// attempt is a started sign-in. Its key holds the person and a hash of the
// state, so it does not exist for anyone else, and they cannot use it up.
type attempt struct {
	oauth.Attempt
	Options api.OAuthOptions `json:"options"`
	Expires time.Time        `json:"expires"`
}

func attemptKey(c connection.Connection, user, state string) store.Key {
	sum := sha256.Sum256([]byte(state))
	return connection.PersonKey(c.Workspace, c.Handle, user, attemptRow, hex.EncodeToString(sum[:]))
}

// HandleOf returns the connection that a state names.
func HandleOf(state string) string {
	handle, _, _ := strings.Cut(state, ".")
	return handle
}

// May is the rule for signing in to c: whoever may call it where each person
// signs in, and otherwise whoever may change it.
func May(p access.Person, c connection.Connection) error {
	if c.EachPerson() && c.Status != api.Disconnected {
		return p.MayUse(c.Handle, c.Sharing)
	}
	return p.MayEdit(c.Handle, c.Sharing)
}

// Start returns the address of the app's window for user. Discovery runs again
// each time, since apps move to other authorization servers.
func (s *Service) Start(ctx context.Context, c connection.Connection, user string) (api.Link, error) {
	if machine(c.OAuth) {
		return api.Link{}, api.Errorf(api.CodeConflict, "The connection %q signs in by client credentials, with no window. Save its OAuth settings to get a new token.", c.Handle)
	}
	address, err := s.address(ctx, c)
	if err != nil {
		return api.Link{}, err
	}
	known, err := s.identity(ctx, c)
	if err != nil {
		return api.Link{}, err
	}
	var since oauth.Challenge
	if err := s.load(ctx, c, keyFor(c, user, challengeRow), &since); err != nil {
		return api.Link{}, err
	}
	o := optionsOf(c)
	server, err := s.discover(ctx, c, address, known.Challenge.Then(since), o)
	if err != nil {
		return api.Link{}, err
	}
	client, err := s.client(ctx, c, o, known, server)
	if err != nil {
		return api.Link{}, err
	}
	state := c.Handle + "." + rand.Text()
	visit, err := oauth.Begin(server, client, s.env.BaseURL, state, scopes(o, known.Challenge, since, server), o.Params)
	if err != nil {
		return api.Link{}, err
	}
	at := attempt{Attempt: visit, Options: o, Expires: s.env.Now().Add(attemptLifetime).UTC().Truncate(time.Second)}
	return api.Link{URL: at.URL, ExpiresAt: at.Expires}, s.putAttempt(ctx, c, attemptKey(c, user, state), at)
}

func (s *Service) putAttempt(ctx context.Context, c connection.Connection, key store.Key, at attempt) error {
	sealed, err := s.book.Seal(ctx, c, key.SK, at)
	if err != nil {
		return err
	}
	if err := due.Add(ctx, s.env.Store, due.Job{At: at.Expires, Kind: due.Secret, Workspace: c.Workspace, ID: key.SK}); err != nil {
		return err
	}
	row := c.SecretItem(key, sealed)
	row.Expires = at.Expires
	return s.env.Store.Put(ctx, row, store.IfAbsent)
}

// ErrNoAttempt is the one answer for a state that is unknown, used, expired or
// someone else's.
func ErrNoAttempt() *api.Error {
	return api.Errorf(api.CodeInvalid, "This sign-in has expired, has been used, or was started by someone other than the person who is signed in to Liaison in this browser. Start it again.")
}

func (s *Service) findAttempt(ctx context.Context, c connection.Connection, user, state string) (attempt, store.Item, error) {
	var at attempt
	row, err := store.Find(ctx, s.env.Store, attemptKey(c, user, state))
	if sealed, ok := c.SecretData(row); ok {
		err = s.book.Open(ctx, c, row.SK, sealed, &at)
	}
	if err == nil && (!s.env.Now().Before(at.Expires) || !sameAccounts(at.Options, optionsOf(c))) {
		err = ErrNoAttempt()
	}
	return at, row, err
}

// Window returns the address that Start gave user for a state.
func (s *Service) Window(ctx context.Context, c connection.Connection, user, state string) (string, error) {
	at, _, err := s.findAttempt(ctx, c, user, state)
	return at.URL, err
}

// Finish takes the query that user's browser brought back, uses up its state,
// and stores the sign-in. A failure leaves any earlier sign-in as it was.
func (s *Service) Finish(ctx context.Context, c connection.Connection, user string, query url.Values) (connection.Connection, error) {
	at, row, err := s.findAttempt(ctx, c, user, query.Get("state"))
	if err != nil {
		return c, err
	}
	if err := s.env.Store.Delete(ctx, row.Key, store.IfRev(row.Rev)); errors.Is(err, store.ErrConflict) {
		return c, ErrNoAttempt()
	} else if err != nil {
		return c, err
	}
	posting, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	tokens, err := s.agent.Finish(posting, at.Attempt, query)
	if errors.Is(err, oauth.ErrClientRefused) && at.Options.ClientID == "" {
		return c, errors.Join(err, s.dropClient(ctx, c, at.Client))
	} else if err != nil {
		return c, err
	}

	g := grant{Server: at.Server, Client: at.Client, Scopes: at.Scopes}.with(tokens, s.env.Now())
	r := record{ID: store.NewRev(), By: user, key: keyFor(c, user, signInRow)}
	next := c
	if err = s.putGrant(ctx, c, r, g); err == nil {
		next, err = s.markSignedIn(ctx, c, user, at.Options)
	}
	// After a fault of our own the sign-in may stand, and must not be revoked.
	if err != nil && api.CodeOf(err) != api.CodeUnavailable {
		s.discard(ctx, c, r, g)
		return c, errors.Join(err, s.markSignedOut(ctx, c))
	}
	return next, err
}

// markSignedIn runs after the tokens are stored and checks everything once more.
// So whatever ended user's right during the exchange either finds the row to
// delete, or is seen here.
func (s *Service) markSignedIn(ctx context.Context, c connection.Connection, user string, o api.OAuthOptions) (connection.Connection, error) {
	p, _, err := s.env.Directory().Person(ctx, c.Workspace, user)
	if err != nil {
		return c, err
	}
	return s.book.Update(ctx, c, func(next *connection.Connection) error {
		if !sameAccounts(o, optionsOf(*next)) {
			return ErrNoAttempt()
		}
		if err := cmp.Or(next.Unchanged(c), May(p, *next)); err != nil {
			return err
		}
		current := optionsOf(*next)
		next.SignIn, next.OAuth, next.Status = api.SignInOAuth, &current, api.Connected
		return nil
	})
}
