// Package console is the web console: pages rendered on the server, with
// embedded assets. It is only a client of the HTTP API, acting with the
// visitor's own sign-in, so it decides nothing about who may do what: it shows
// what the API returns and passes on the API's refusals.
package console

import (
	"net/http"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// Functions lists this package's functions.
func Functions() []action.Function { return []action.Function{Console()} }

// Console serves every page.
func Console() action.Function { return action.BindHTTP(api.Console, New) }

// Paths that more than one page leads to.
const (
	connectionsPath = api.ConsolePath + "/connections"
	approvalsPath   = api.ConsolePath + "/approvals"
	tokensPath      = api.ConsolePath + "/tokens"
	signInPath      = api.ConsolePath + "/sign-in"
)

// contentPolicy allows no inline script or style and no other origin. A form
// cannot even be redirected elsewhere, which is why leave exists.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// New returns the console's handler.
func New(env action.Env) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /console/assets/{file}", serveAsset)
	open := func(pattern string, p page) { mux.Handle(pattern, serve(env, p)) }
	member := func(pattern string, p page) { open(pattern, signedIn(p)) }

	open("GET /{$}", home)
	open("GET /console", home)
	open("GET /console/{$}", home)
	open("GET "+api.SignInLinkPath, enter)
	open("GET /console/sign-in", signIn)
	open("POST /console/oidc", startOIDC)
	open("GET "+api.OIDCCallbackPath, finishOIDC)
	member("POST /console/sign-out", signOut)

	member("GET /console/connections", listConnections)
	member("GET /console/connect/{type}", connectForm)
	member("POST /console/connect/{type}", connect)
	member("GET /console/connections/{handle}", showTools)
	member("GET /console/connections/{handle}/tool", showTool)
	member("POST /console/connections/{handle}/tool", tryTool)
	member("POST /console/connections/{handle}/access", setAccess)
	member("POST /console/connections/{handle}/refresh", refreshTools)
	member("GET /console/connections/{handle}/sharing", showSharing)
	member("POST /console/connections/{handle}/sharing", share)
	member("GET /console/connections/{handle}/settings", showSettings)
	member("POST /console/connections/{handle}/disconnect", disconnect)
	member("POST /console/connections/{handle}/remove", remove)
	member("GET /console/connections/{handle}/reconnect", reconnectForm)
	member("POST /console/connections/{handle}/reconnect", reconnect)
	member("POST /console/connections/{handle}/sign-in", startAppSignIn)
	member("GET /console/connections/{handle}/signed-in", appSignedIn)
	member("POST /console/connections/{handle}/sign-out", signOutOfApp)
	member("POST /console/connections/{handle}/oauth", setOAuth)
	member("POST /console/connections/{handle}/credentials", putCredential)
	member("POST /console/connections/{handle}/credentials/delete", deleteCredential)
	member("GET /console/connections/{handle}/api", showAPI)
	member("POST /console/connections/{handle}/api", updateAPI)
	member("POST /console/connections/{handle}/rules", setRules)

	member("GET /console/approvals", listApprovals)
	member("POST /console/approvals", decide)
	member("GET /console/approvals/count", countApprovals)
	member("GET /console/approvals/{id}", showApproval)
	member("GET /console/activity", showActivity)
	member("GET /console/activity.csv", downloadActivity)
	member("GET /console/tokens", listTokens)
	member("POST /console/tokens", createToken)
	member("POST /console/tokens/{id}/revoke", revokeToken)
	member("/", func(*visit) error { return errNoPage })

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(serve(env, func(*visit) error {
		return api.Errorf(api.CodeForbidden, "That form was sent from another site, so nothing was done.")
	}))
	return withHeaders(sameOrigin.Handler(mux))
}

var errNoPage = api.Errorf(api.CodeNotFound, "There is no page at this address.")

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Frame-Options", "DENY")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func home(v *visit) error {
	to := connectionsPath
	if v.r.URL.RawQuery != "" {
		to += "?" + v.r.URL.RawQuery
	}
	return v.redirect(to)
}
