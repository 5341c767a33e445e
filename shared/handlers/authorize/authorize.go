// Package authorize holds the actions of an app's OAuth sign-in: starting one,
// the browser's return, signing out, and a connection's OAuth settings.
package authorize

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// Functions lists this package's functions.
func Functions() []action.Function {
	return []action.Function{StartSignIn(), SignOut(), SetOAuth(), OAuthCallback(), OAuthClient()}
}

// StartSignIn is the function start-sign-in.
func StartSignIn() action.Function { return action.Bind(api.StartSignIn, New, (*Service).StartSignIn) }

// SignOut is the function sign-out.
func SignOut() action.Function { return action.Bind(api.SignOut, New, (*Service).SignOut) }

// SetOAuth is the function set-oauth.
func SetOAuth() action.Function { return action.Bind(api.SetOAuth, New, (*Service).SetOAuth) }

// OAuthCallback is the function oauth-callback.
func OAuthCallback() action.Function {
	return action.BindHTTP(api.OAuthCallback, func(env action.Env) http.Handler { return New(env) })
}

// OAuthClient is the function oauth-client.
func OAuthClient() action.Function {
	return action.BindHTTP(api.OAuthClient, func(env action.Env) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Cache-Control", "public, max-age=3600")
			_ = json.MarshalWrite(w, oauth.Document(env.BaseURL))
		})
	})
}

// Service holds the actions.
type Service struct {
	env     action.Env
	signIns *signin.Service
}

// New returns a Service.
func New(env action.Env) *Service { return &Service{env: env, signIns: signin.New(env)} }

// signer proves a caller who may sign in to a connection.
func (s *Service) signer(ctx context.Context, caller access.Caller, handle string) (access.Person, connection.Connection, error) {
	p, c, err := s.env.Connections().For(ctx, caller, handle, access.Person.MaySee)
	if err == nil {
		err = signin.May(p, c)
	}
	return p, c, err
}

// StartSignIn returns the address of the app's window. It also starts to
// reconnect a disconnected connection.
func (s *Service) StartSignIn(ctx context.Context, caller access.Caller, in api.HandleInput) (link api.Link, err error) {
	p, c, err := s.signer(ctx, caller, in.Handle)
	if err != nil {
		return link, err
	}
	err = s.env.Audit().Change(ctx, c.Row(p, api.StartSignIn.Action), func() (err error) {
		if c, err = s.revive(ctx, c); err == nil {
			link, err = s.signIns.Start(ctx, c, p.ID)
		}
		return err
	})
	return link, err
}

// revive readies a disconnected OAuth connection for a sign-in, unless the
// disconnect deleted something that only an admin can give again.
func (s *Service) revive(ctx context.Context, c connection.Connection) (connection.Connection, error) {
	if c.Status != api.Disconnected {
		return c, nil
	}
	if c.OAuth == nil || c.OAuth.ClientID != "" || len(c.Headers) > 0 || strings.Contains(c.URL, egress.Masked) {
		return c, api.Errorf(api.CodeDisconnected, "The connection %q is disconnected, which deleted its token, its client secret, its fixed headers and any key in its address. Reconnect it with those that it needs.", c.Handle)
	}
	return s.env.Connections().Reconnect(ctx, c, connection.Credentials{URL: secret.New(c.URL)}, func(c *connection.Connection) error {
		c.SignIn, c.Status = api.SignInOAuth, api.NeedsSignIn
		return nil
	})
}

// SignOut ends the caller's own sign-in. Like a disconnect, it works on any plan.
func (s *Service) SignOut(ctx context.Context, caller access.Caller, in api.HandleInput) (api.Empty, error) {
	p, c, err := s.env.Connections().For(ctx, caller, in.Handle, access.Person.MaySee)
	if err != nil {
		return api.Empty{}, err
	}
	if !c.EachPerson() {
		return api.Empty{}, api.Errorf(api.CodeConflict, "Nobody has a sign-in of their own to the connection %q. To delete its sign-in, disconnect it.", c.Handle)
	}
	return api.Empty{}, s.env.Audit().Change(ctx, c.Row(p, api.SignOut.Action), func() error { return s.signIns.SignOut(ctx, c, p.ID) })
}

// SetOAuth replaces a connection's OAuth settings.
func (s *Service) SetOAuth(ctx context.Context, caller access.Caller, in api.SetOAuthInput) (api.ConnectionReply, error) {
	p, c, err := s.env.Connections().For(ctx, caller, in.Handle, access.Person.MayEdit)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	row := c.Row(p, api.SetOAuth.Action)
	row.Detail = "each_person=" + strconv.FormatBool(in.EachPerson)
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		c, err = s.signIns.Change(ctx, c, in.OAuthSettings)
		return err
	})
	if err != nil {
		return api.ConnectionReply{}, err
	}
	statuses, err := signin.Status(ctx, s.env.Store, []connection.Connection{c}, p.ID)
	c.Status = statuses[0]
	return api.ConnectionReply{Connection: c.View(p)}, err
}
