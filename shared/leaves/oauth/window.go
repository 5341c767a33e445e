package oauth

import (
	"net/url"
	"slices"

	"golang.org/x/oauth2"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
)

const offlineAccess = "offline_access"

// Attempt is a visit to the app's sign-in window: all that is needed to finish
// it in another process.
type Attempt struct {
	Server      Server       `json:"server"`
	Client      Client       `json:"client"`
	RedirectURL string       `json:"redirect_url"`
	Scopes      []string     `json:"scopes,omitzero"`
	Verifier    secret.Value `json:"verifier"`
	// URL is the address of the window.
	URL string `json:"url"`
}

// Begin prepares a visit. PKCE is sent whether or not the server advertises it,
// since several that enforce it do not say so.
func Begin(s Server, c Client, baseURL, state string, scopes []string, params map[string]string) (Attempt, error) {
	window, err := url.Parse(s.AuthorizeURL)
	if err != nil || s.AuthorizeURL == "" {
		return Attempt{}, api.Errorf(api.CodeAppError, "This app has no sign-in window. Use the grant client_credentials, or paste a token.")
	}
	// Alone, offline_access would displace the server's default scopes.
	if s.Offline && len(scopes) > 0 {
		scopes = Union(scopes, []string{offlineAccess})
	}
	query := window.Query()
	if slices.Contains(scopes, offlineAccess) {
		query.Set("prompt", "consent") // OpenID Connect ignores offline_access without it
	}
	setParams(query, s, params)
	window.RawQuery = ""

	verifier := oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for name := range query {
		if !slices.Contains(reserved, name) {
			options = append(options, oauth2.SetAuthURLParam(name, query.Get(name)))
		}
	}
	config := oauth2.Config{ClientID: c.ID, Endpoint: oauth2.Endpoint{AuthURL: window.String()}, RedirectURL: baseURL + api.OAuthCallbackPath, Scopes: scopes}
	return Attempt{
		Server: s, Client: c, RedirectURL: config.RedirectURL, Scopes: scopes,
		Verifier: secret.New(verifier), URL: config.AuthCodeURL(state, options...),
	}, nil
}

// setParams adds the resource and an admin's extra parameters.
func setParams(v url.Values, s Server, params map[string]string) {
	if s.Resource != "" {
		v.Set("resource", s.Resource)
	}
	for name, value := range params {
		if v.Set(name, value); value == "" {
			v.Del(name)
		}
	}
}

// code reads what the browser brought back. The issuer is checked first, and by
// plain comparison (RFC 9207): a mismatch means that another server's answer is
// being passed off as this one's, and then not even its error is believed.
func (at Attempt) code(query url.Values) (string, error) {
	issuers, code := query["iss"], query.Get("code")
	switch {
	case len(issuers) == 0 && at.Server.SendsIssuer:
		return "", api.Errorf(api.CodeAppError, "The sign-in came back without the name of its issuer, which %s says that it always sends. Liaison did not use it.", show(at.Server.Issuer))
	case len(issuers) > 0 && at.Server.Issuer != "" && !slices.Equal(issuers, []string{at.Server.Issuer}):
		return "", api.Errorf(api.CodeAppError, "The sign-in was started with %s, but came back from %s. Liaison did not use it.", show(at.Server.Issuer), show(issuers[0]))
	case query.Get("error") == "access_denied":
		return "", api.Errorf(api.CodeForbidden, "The sign-in was declined in the app's window. Nothing has changed.")
	case query.Has("error"):
		return "", refusal(query.Get("error"), 0)
	case code == "":
		return "", api.Errorf(api.CodeAppError, "The app sent the browser back without a code. Start the sign-in again.")
	}
	return code, nil
}
