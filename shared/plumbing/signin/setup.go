package signin

import (
	"context"
	"net/http"
	"net/url"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/connection"
)

// Setup is a connection's OAuth, checked against its app and not yet stored.
type Setup struct {
	service *Service
	options api.OAuthOptions
	known   identity
	account *Account
}

// Prepare works out how c signs in to the app at address, and sets its SignIn,
// OAuth and Status. It stores nothing. challenge is the header of the app's 401;
// it may be nil. So may settings, and then c keeps the options that it has.
func (s *Service) Prepare(ctx context.Context, c *connection.Connection, address *url.URL, settings *api.OAuthSettings, challenge http.Header) (*Setup, error) {
	if settings == nil {
		settings = &api.OAuthSettings{OAuthOptions: optionsOf(*c)}
	}
	setup, err := s.prepare(ctx, *c, address, *settings, identity{Challenge: oauth.ReadChallenge(challenge)})
	if err == nil {
		setup.apply(c, false)
	}
	return setup, err
}

// prepare carries over from before what was meant for the same client and server.
func (s *Service) prepare(ctx context.Context, c connection.Connection, address *url.URL, settings api.OAuthSettings, before identity) (*Setup, error) {
	settings, err := oauth.Tidy(settings)
	if err != nil {
		return nil, err
	}
	o := settings.OAuthOptions
	server, err := s.discover(ctx, c, address, before.Challenge, o)
	if err != nil {
		return nil, err
	}
	known := identity{Server: server, Challenge: before.Challenge}
	switch {
	case o.ClientID != "":
		clientSecret, key := secret.New(string(settings.ClientSecret)), secret.New(string(settings.PrivateKey))
		if clientSecret.IsZero() && key.IsZero() && before.Client.ID == o.ClientID && before.Client.Confidential() {
			if !before.Server.Same(server) {
				return nil, errMoved(before.Server, server)
			}
			clientSecret, key = before.Client.Secret, before.Client.PrivateKey
		}
		known.Client = oauth.Preregistered(server, o, clientSecret, key)
	case server.Guessed:
		// Only trying tells an app of revision 2025-03-26 from one that wants a token.
		if known.Client, err = s.register(ctx, server); err != nil {
			return nil, err
		}
	}
	setup := &Setup{service: s, options: o, known: known}
	if !machine(&o) {
		return setup, nil
	}
	g := grant{Server: server, Client: known.Client, Scopes: scopes(o, known.Challenge, oauth.Challenge{}, server)}
	tokens, err := s.agent.ClientCredentials(ctx, server, g.Client, g.Scopes, o.Params)
	if err != nil {
		return nil, err
	}
	setup.account = &Account{service: s, conn: c, id: store.NewRev(), draft: true}
	setup.account.hold(record{}, g.with(tokens, s.env.Now()))
	return setup, nil
}

func (u *Setup) apply(c *connection.Connection, signedIn bool) {
	c.SignIn, c.OAuth, c.Status = api.SignInOAuth, &u.options, api.NeedsSignIn
	if signedIn || u.account != nil {
		c.Status = api.Connected
	}
}

// Account is the sign-in of client credentials, which can list tools before the
// connection exists. For any other grant it is nil: someone has to sign in.
func (u *Setup) Account() *Account { return u.account }

// Save stores the setup under c's generation.
func (u *Setup) Save(ctx context.Context, c connection.Connection) error {
	if err := u.service.saveIdentity(ctx, c, u.known); err != nil || u.account == nil {
		return err
	}
	r := record{ID: u.account.id, key: connection.SecretKey(c.Workspace, c.Handle, signInRow)}
	return u.service.putGrant(ctx, c, r, u.account.grant)
}

// Change replaces a connection's OAuth settings. Its sign-ins stay if they still
// mean the same, as when only the secret or the scopes change.
func (s *Service) Change(ctx context.Context, c connection.Connection, settings api.OAuthSettings) (connection.Connection, error) {
	address, err := s.address(ctx, c)
	if err != nil {
		return c, err
	}
	before, err := s.identity(ctx, c)
	if err != nil {
		return c, err
	}
	setup, err := s.prepare(ctx, c, address, settings, before)
	if err != nil {
		return c, err
	}
	// The old sign-ins go before the settings change, so that a crash between
	// the two leaves none that the new settings would not have made.
	stay := sameAccounts(optionsOf(c), setup.options)
	if !stay {
		rows, err := s.rowsNamed(ctx, c, signInRow)
		if err != nil {
			return c, err
		}
		if err := s.revoke(ctx, c, rows); err != nil {
			return c, err
		}
	}
	demands, err := s.rowsNamed(ctx, c, challengeRow)
	if err == nil && c.SignIn == api.SignInOAuth {
		err = s.delete(ctx, demands) // how an admin gets rid of a scope that cannot be had
	}
	if err != nil {
		return c, err
	}
	if err := setup.Save(ctx, c); err != nil {
		return c, err
	}
	return s.book.Update(ctx, c, func(next *connection.Connection) error {
		setup.apply(next, stay && next.SignIn == api.SignInOAuth && next.Status == api.Connected)
		return next.Unchanged(c)
	})
}

func optionsOf(c connection.Connection) api.OAuthOptions {
	if c.OAuth == nil {
		return api.OAuthOptions{Grant: api.GrantAuthorizationCode}
	}
	return *c.OAuth
}

// sameAccounts reports whether a sign-in made under a is good under b.
func sameAccounts(a, b api.OAuthOptions) bool {
	return a.Grant == b.Grant && a.EachPerson == b.EachPerson && a.ClientID == b.ClientID && a.Issuer == b.Issuer && a.TokenURL == b.TokenURL
}

// address unseals the app's address, for a connection that may use OAuth.
func (s *Service) address(ctx context.Context, c connection.Connection) (*url.URL, error) {
	creds, err := s.book.Credentials(ctx, c)
	if err != nil {
		return nil, err
	}
	if creds.Auth != nil && c.SignIn != api.SignInOAuth {
		return nil, api.Errorf(api.CodeConflict, "The connection %q signs in with a pasted token. To use OAuth instead, reconnect it without one.", c.Handle)
	}
	return egress.Normalize(creds.URL.Reveal())
}
