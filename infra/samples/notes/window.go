package notes

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource" + Path

type client struct {
	name, secret string
	// redirects is empty for a client in Options, which may use any.
	redirects []string
}

func origin(r *http.Request) string { return "http://" + r.Host }

func reply(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

func refuse(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, map[string]string{"error": code})
}

func (s *Server) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	reply(w, http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource: origin(r) + Path, AuthorizationServers: []string{origin(r)}, ScopesSupported: []string{ScopeRead, ScopeWrite},
	})
}

func (s *Server) serverMetadata(w http.ResponseWriter, r *http.Request) {
	at := origin(r)
	m := oauthex.AuthServerMeta{
		Issuer: at, AuthorizationEndpoint: at + "/authorize", TokenEndpoint: at + "/token",
		RegistrationEndpoint: at + "/register", RevocationEndpoint: at + "/revoke",
		ResponseTypesSupported: []string{"code"}, CodeChallengeMethodsSupported: []string{"S256"},
		TokenEndpointAuthMethodsSupported:          []string{"client_secret_basic", "client_secret_post"},
		AuthorizationResponseIssParameterSupported: true,
	}
	if s.opts.Metadata != nil {
		s.opts.Metadata(&m)
	}
	reply(w, http.StatusOK, m)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	registered := &oauthex.ClientRegistrationResponse{ClientID: rand.Text(), ClientSecret: rand.Text()}
	if err := json.NewDecoder(r.Body).Decode(&registered.ClientRegistrationMetadata); err != nil || len(registered.RedirectURIs) == 0 {
		refuse(w, "invalid_client_metadata")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients[registered.ClientID] = client{registered.ClientName, registered.ClientSecret, registered.RedirectURIs}
	s.stats.Registrations++
	reply(w, http.StatusCreated, registered)
}

var window = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Sign in to Notes</title>
<style>body{font:16px/1.5 system-ui;max-width:24rem;margin:3rem auto;padding:0 1rem;background:#fffbea}input,button{font:inherit;padding:.3rem .8rem}</style>
<main><h1>Sign in to Notes</h1>
<p>{{.Client}} asks for: {{.Scope}}</p>
<form method="post">
<p><label>Account <input id="account" name="account" value="demo" required></label></p>
<p><button id="allow" name="decision" value="allow">Allow</button> <button id="deny" name="decision" value="deny">Deny</button></p>
</form><p>This is a sample app, so any account name will do.</p></main></html>`))

// authorize shows the window on a GET, and takes its form on a POST.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	s.mu.Lock()
	defer s.mu.Unlock()
	c, known := s.clients[q.Get("client_id")]
	back, err := url.Parse(q.Get("redirect_uri"))
	switch {
	case !known || err != nil || (len(c.redirects) > 0 && !slices.Contains(c.redirects, q.Get("redirect_uri"))):
		http.Error(w, "This client or its redirect address is not registered.", http.StatusBadRequest)
	case q.Get("code_challenge_method") != "S256":
		http.Error(w, "PKCE with S256 is required.", http.StatusBadRequest)
	case r.Method != http.MethodPost:
		_ = window.Execute(w, struct{ Client, Scope string }{c.name, q.Get("scope")})
	default:
		answer := url.Values{"state": {q.Get("state")}, "iss": {origin(r)}}
		if r.PostFormValue("decision") == "allow" {
			answer.Set("code", rand.Text())
			s.codes[answer.Get("code")] = &grant{account: cmp.Or(r.PostFormValue("account"), "demo"), request: q}
		} else {
			answer.Set("error", "access_denied")
		}
		back.RawQuery = answer.Encode()
		http.Redirect(w, r, back.String(), http.StatusSeeOther) //nolint:gosec // the address was checked against the registration
	}
}

// Allow does what a person does in the window at windowURL, and returns the
// address that their browser is sent back to.
func Allow(ctx context.Context, windowURL, account string) (*url.URL, error) {
	form := url.Values{"decision": {"allow"}, "account": {account}}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, windowURL, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusSeeOther {
		return nil, fmt.Errorf("the sign-in window answered %s", resp.Status)
	}
	return resp.Location()
}
