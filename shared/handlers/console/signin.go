package console

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

type signInView struct {
	Workspace, Next string
	// HostURL and Provider are the workspace's ways in, if it has them.
	HostURL, Provider string
	// Elsewhere names the other workspace that the visitor is signed in to.
	Elsewhere string
	// direct lets the visitor be sent on to the host without a click.
	direct bool
}

// askToSignIn answers a signed-out visitor, and keeps the page that they wanted.
func (v *visit) askToSignIn() error {
	if v.r.Method != http.MethodGet {
		return v.done("You were signed out, so nothing was changed.", signInPath)
	}
	return v.offerSignIn(signInView{Workspace: v.field("workspace"), Next: v.here(), direct: true})
}

func signIn(v *visit) error {
	return v.offerSignIn(signInView{Workspace: v.field("workspace"), Next: v.field("next")})
}

func (v *visit) offerSignIn(view signInView) error {
	if !v.Form.Has("switch") {
		view.Workspace = cmp.Or(view.Workspace, v.recall(workspaceCookie).Get("id"))
	}
	// A script's request for part of a page is not somewhere to come back to.
	if view.Next = ownPage(view.Next); !isHome(view.Next) && v.r.Header.Get("Sec-Fetch-Dest") != "empty" {
		v.remember(returnCookie, url.Values{"to": {view.Next}})
	}
	if view.Workspace != "" {
		options, err := ask(v, api.GetSignInOptions, api.WorkspaceInput{Workspace: view.Workspace})
		if err != nil {
			v.Problem = v.explain(err)
		}
		view.HostURL, view.Provider = withNext(options.SignInURL, view.Next), options.Provider
	}
	if view.direct && view.HostURL != "" && view.Provider == "" {
		return v.redirect(view.HostURL)
	}
	return v.render("sign-in", "Sign in", view)
}

// withNext tells the host's page where the visitor was going, in the form that
// create-sign-in-link takes.
func withNext(hostURL, next string) string {
	u, err := url.Parse(hostURL)
	if hostURL == "" || err != nil {
		return ""
	}
	query := u.Query()
	query.Set("next", next)
	u.RawQuery = query.Encode()
	return u.String()
}

// ownPage returns to if it is a page of the console, and otherwise the console's
// first page. Browsers read a backslash as a slash.
func ownPage(to string) string {
	u, err := url.Parse(to)
	if err != nil || !strings.HasPrefix(to, api.ConsolePath) || strings.Contains(u.Path, `\`) ||
		!strings.HasPrefix(path.Clean(u.Path)+"/", api.ConsolePath+"/") || path.Clean(u.Path) == api.SignInLinkPath {
		return api.ConsolePath
	}
	return to
}

func isHome(to string) bool {
	return to == "" || to == "/" || to == api.ConsolePath || to == connectionsPath
}

// enter is the page that a sign-in link opens.
func enter(v *visit) error {
	// Link checkers send HEAD, which must not use the link up.
	if v.r.Method == http.MethodHead {
		return nil
	}
	session, err := ask(v, api.RedeemSignInLink, api.RedeemSignInLinkInput{Code: api.Secret(v.field("code"))})
	if err != nil {
		return v.refused(err, signIn)
	}
	return v.begin(session)
}

// begin signs the browser in. Unless the session names a page, it opens the one
// that was asked for before signing in.
func (v *visit) begin(session api.Session) error {
	v.client = v.clientFor(string(session.Token))
	me, err := ask(v, api.GetMe, api.Empty{})
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, string(session.Token), session.ExpiresAt.Sub(v.env.Now()))
	v.remember(workspaceCookie, url.Values{"id": {me.Workspace.ID}})
	wanted := ownPage(v.take(returnCookie).Get("to"))
	if isHome(session.Next) {
		return v.redirect(wanted)
	}
	return v.redirect(session.Next)
}

func (v *visit) clientFor(token string) *client.Client {
	return client.New(client.HTTP{URL: v.env.BaseURL, Token: api.Secret(token), Client: &http.Client{Transport: v.env.API}})
}

func signOut(v *visit) error {
	if _, err := ask(v, api.RevokeToken, api.RevokeTokenInput{ID: v.Me.Token}); err != nil {
		return err
	}
	v.forget(sessionCookie)
	return v.done("You are signed out.", signInPath)
}

func startOIDC(v *visit) error {
	workspace := v.field("workspace")
	attempt, err := ask(v, api.StartOIDC, api.WorkspaceInput{Workspace: workspace})
	if err != nil {
		return v.refused(err, signIn)
	}
	v.remember(oidcCookie, url.Values{"workspace": {workspace}, "verifier": {string(attempt.Verifier)}, "next": {ownPage(v.field("next"))}})
	return v.leave(attempt.URL)
}

func finishOIDC(v *visit) error {
	attempt := v.take(oidcCookie)
	again := func(v *visit) error {
		return v.offerSignIn(signInView{Workspace: attempt.Get("workspace"), Next: attempt.Get("next")})
	}
	if len(attempt) == 0 {
		return v.refused(api.Errorf(api.CodeUnauthenticated, "That sign-in took too long, or began in another browser. Try again."), again)
	}
	if v.field("code") == "" {
		return v.refused(api.Errorf(api.CodeUnauthenticated, "The provider did not sign you in. Try again, or ask your admin for access there."), again)
	}
	session, err := ask(v, api.FinishOIDC, api.FinishOIDCInput{
		Workspace: attempt.Get("workspace"), Verifier: api.Secret(attempt.Get("verifier")),
		State: v.field("state"), Code: api.Secret(v.field("code")),
	})
	if err != nil {
		return v.refused(err, again)
	}
	session.Next = ownPage(attempt.Get("next"))
	return v.begin(session)
}

// leave sends the browser to another site in answer to a form. A redirect would
// count as the form's own target, which the content policy keeps to this site.
func (v *visit) leave(to string) error {
	u, err := url.Parse(to)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return api.Errorf(api.CodeAddressRefused, "The sign-in page is not at a web address, so it was not opened.")
	}
	v.w.Header().Set("Refresh", "0; url="+u.String())
	return v.render("leave", "Signing in", u)
}
