package authorize

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// windDown is kept back from the function's timeout, for a page in place of a kill.
const windDown = 2 * time.Second

// ServeHTTP serves the browser on its way to the app's window and back. Only the
// console's cookie says who it is. Were the state enough, a person could be
// tricked into signing their account in to someone else's connection.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A code can be spent only once, so closing the window must not stop the rest.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), api.OAuthCallback.Timeout-windDown)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")

	next, err := s.visit(ctx, r)
	if err == nil {
		w.Header().Set("Location", next)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	if api.CodeOf(err) == api.CodeUnavailable {
		s.env.Fault(ctx, err)
	}
	writeFailure(w, api.AsError(err))
}

// visit returns where the browser goes next.
func (s *Service) visit(ctx context.Context, r *http.Request) (string, error) {
	query := r.URL.Query()
	handle := signin.HandleOf(query.Get("state"))
	var token string
	if cookie, err := r.Cookie(api.SessionCookie(s.env.BaseURL)); err == nil {
		token = cookie.Value
	}
	var p access.Person
	var c connection.Connection
	caller, err := access.Bearer(api.StartSignIn.Action, token)
	if err == nil {
		p, c, err = s.signer(ctx, caller, handle)
	}
	switch {
	case api.CodeOf(err) == api.CodeUnauthenticated, err == nil && !p.InConsole():
		return "", api.Errorf(api.CodeUnauthenticated, "This browser is not signed in to Liaison. Open the console in it, as the person who started this sign-in, and then reload this page.")
	case api.CodeOf(err) == api.CodeNotFound:
		return "", signin.ErrNoAttempt()
	case err != nil:
		return "", err
	case r.URL.Path == api.OAuthOpenPath:
		return s.signIns.Window(ctx, c, p.ID, query.Get("state"))
	}

	// Only a first sign-in fetches the tools. Later, that would change the list
	// without showing anyone what changed.
	first := c.Type == api.TypeMCP && (c.List == "" || c.SignIn != api.SignInOAuth) && p.Can(c.Sharing).Edit
	err = s.env.Audit().Change(ctx, c.Row(p, api.OAuthCallback), func() error {
		_, err := s.signIns.Finish(ctx, c, p.ID, query)
		return err
	})
	done := s.env.BaseURL + api.ConsolePath + "/connections/" + c.Handle + "/signed-in"
	if err == nil && first && s.fetchTools(ctx, token, c.Handle) != nil {
		done += "?error=tools"
	}
	return done, err
}

// fetchTools goes through the API as the person, which keeps MCP out of this
// function and has the refresh checked and audited as any other.
func (s *Service) fetchTools(ctx context.Context, token, handle string) error {
	self := client.New(client.HTTP{URL: s.env.BaseURL, Token: api.Secret(token), Client: &http.Client{Transport: s.env.API}})
	_, err := client.Do(ctx, self, api.RefreshTools, api.HandleInput{Handle: handle})
	return err
}

const failurePage = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>The sign-in did not finish - Liaison</title>
<style>:root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:34rem;margin:3rem auto;padding:0 1rem;overflow-wrap:anywhere}</style>
<main><h1>The sign-in did not finish</h1><p role="alert">%s</p><p><a href="%s">Open Liaison</a></p></main></html>
`

// writeFailure answers in place, so that a pop-up stays open to be read.
func writeFailure(w http.ResponseWriter, err *api.Error) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(err.Code.HTTPStatus())
	_, _ = fmt.Fprintf(w, failurePage, html.EscapeString(err.Message), api.ConsolePath)
}
