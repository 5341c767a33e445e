package connect

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// trial is a new address and sign-in on their way to being stored: read, run
// against the app, save, adopt. Adding and reconnecting share it.
type trial struct {
	*Service
	user    string
	conn    connection.Connection
	creds   connection.Credentials
	address *url.URL

	oauth *signin.Setup // nil without OAuth
	link  *app.Link     // nil until an MCP app has been tried
	// store saves the tools or documents that run found, if any.
	store func(context.Context, *connection.Connection) error
}

// read checks the address and the credentials, without a request to the app.
func (t *trial) read(ctx context.Context, address api.Secret, in api.SignInInput) error {
	u, err := t.env.Egress.Parse(ctx, string(address))
	if err != nil {
		return err
	}
	if shown, _ := url.PathUnescape(u.RequestURI()); strings.Contains(shown, egress.Masked) || strings.Contains(shown, secret.Mask) {
		return api.Errorf(api.CodeInvalid, "That address is as Liaison shows it, with a part masked. Give the real one.")
	}
	if t.conn.Origin != "" && t.conn.Origin != egress.Origin(u) {
		return api.Errorf(api.CodeInvalid, "A connection stays with its server, %s. For another one, add a new connection.", t.conn.Origin)
	}
	t.setAddress(u)
	return readSignIn(in, &t.creds)
}

func (t *trial) setAddress(u *url.URL) {
	t.address, t.creds.URL = u, secret.New(u.String())
	t.conn.Origin, t.conn.URL = egress.Origin(u), egress.Mask(u)
}

// run settles how the connection signs in, and asks the app what it offers.
func (t *trial) run(ctx context.Context, in api.SignInInput, settings api.APISettings) error {
	if t.conn.Type == api.TypeAPI {
		if err := t.runAPI(ctx, in.Auth, settings); err != nil {
			return err
		}
	} else if in.Auth != nil || settings.Docs != "" || len(settings.OpenAPI) > 0 {
		return api.Errorf(api.CodeInvalid, `"auth", "docs" and "openapi" belong to a connection of type "api".`)
	} else if err := readHeaders(settings.Headers, &t.creds); err != nil {
		return err
	}

	if t.creds.Auth == nil && (in.OAuth != nil || t.conn.SignIn == api.SignInOAuth) {
		return t.useOAuth(ctx, in.OAuth)
	}
	t.conn.Status, t.conn.SignIn, t.conn.OAuth = api.Connected, t.creds.SignIn(), nil
	if t.conn.Type == api.TypeAPI {
		return nil
	}
	challenge, err := t.list(ctx, nil)
	switch {
	case challenge == nil:
		return err
	case t.creds.Auth != nil:
		return api.Errorf(api.CodeCredential, "The app refused the token (HTTP 401). Check that it is whole, has not expired, and is for this address.")
	}
	return t.prepareOAuth(ctx, nil, challenge)
}

// runAPI checks what only an API connection has, and reads its document.
func (t *trial) runAPI(ctx context.Context, auth *api.APIAuth, settings api.APISettings) error {
	update, err := t.apis.Prepare(ctx, t.conn, &t.creds, auth, settings)
	t.store = func(ctx context.Context, c *connection.Connection) error {
		_, err := update.Apply(ctx, c)
		return err
	}
	return err
}

// useOAuth is for a connection that is known to want OAuth. An MCP app is still
// asked first: its 401 says where to sign in, and some list their tools to anyone.
func (t *trial) useOAuth(ctx context.Context, settings *api.OAuthSettings) error {
	var challenge http.Header
	if t.conn.Type == api.TypeMCP {
		var err error
		if challenge, err = t.list(ctx, nil); err != nil {
			return err
		}
	}
	return t.prepareOAuth(ctx, settings, challenge)
}

func (t *trial) prepareOAuth(ctx context.Context, settings *api.OAuthSettings, challenge http.Header) (err error) {
	if t.oauth, err = t.signIns.Prepare(ctx, &t.conn, t.address, settings, challenge); err != nil {
		return err
	}
	// A session made with no account must not become that of whoever signs in.
	t.end(ctx)
	if t.conn.Type == api.TypeAPI || t.oauth.Account() == nil {
		return nil
	}
	if challenge, err = t.list(ctx, t.oauth.Account()); challenge != nil {
		return api.Errorf(api.CodeCredential, "The app refused the token that its authorization server gave this client (HTTP 401). Check the client's scopes.")
	}
	return err
}

// list asks an MCP app for its tools. If it answers 401, challenge is that
// reply's header and there is no error.
func (t *trial) list(ctx context.Context, account *signin.Account) (challenge http.Header, err error) {
	if t.link, err = t.apps.Try(t.conn, t.user, t.creds, account); err != nil {
		return nil, err
	}
	found, err := t.link.Tools(ctx)
	if refusal, ok := errors.AsType[*app.Challenge](err); ok {
		return refusal.Header, nil
	}
	if err != nil {
		return nil, err
	}
	if found.Moved != nil {
		t.setAddress(found.Moved)
	}
	t.store = func(ctx context.Context, c *connection.Connection) error {
		list, err := t.book.PutList(ctx, *c, found.Tools, found.Skipped)
		if err == nil {
			c.Protocol = found.Protocol
			_, err = t.book.UseList(ctx, c, list)
		}
		return err
	}
	return nil, nil
}

// save stores what the trial found under c, whose generation is final.
func (t *trial) save(ctx context.Context, c *connection.Connection) error {
	c.URL, c.Status, c.SignIn, c.OAuth = t.conn.URL, t.conn.Status, t.conn.SignIn, t.conn.OAuth
	if t.oauth != nil {
		if err := t.oauth.Save(ctx, *c); err != nil {
			return err
		}
	}
	if t.store == nil {
		return nil
	}
	return t.store(ctx, c)
}

// adopt ends a trial that has been stored as c.
func (t *trial) adopt(ctx context.Context, p access.Person, c connection.Connection) api.ConnectionReply {
	if t.link != nil {
		t.link.Adopt(ctx, c)
	}
	view := c.View(p)
	if c.EachPerson() {
		view.Status = api.NeedsSignIn // the generation is new, so nobody has signed in
	}
	return api.ConnectionReply{Connection: view}
}

// end closes a session that was not adopted.
func (t *trial) end(ctx context.Context) {
	if t.link != nil {
		t.link.Discard(ctx)
		t.link = nil
	}
}
