package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// Two refusals that no retry cures. After any other error a grant may still be good.
var (
	ErrGrantEnded    = errors.New("oauth: the grant has ended")
	ErrClientRefused = errors.New("oauth: the server does not accept the client")
)

// Finish checks what the browser brought back, and exchanges its code. The
// caller has already matched the state.
func (a Agent) Finish(ctx context.Context, at Attempt, query url.Values) (Tokens, error) {
	code, err := at.code(query)
	if err != nil {
		return Tokens{}, err
	}
	return a.token(ctx, at.Server, at.Client, nil, url.Values{
		"grant_type": {"authorization_code"}, "code": {code},
		"redirect_uri": {at.RedirectURL}, "code_verifier": {at.Verifier.Reveal()},
	})
}

// Refresh spends a refresh token, in exactly one request. If the server gives
// no new one, the result holds the old.
func (a Agent) Refresh(ctx context.Context, s Server, c Client, refresh secret.Value) (Tokens, error) {
	return a.token(ctx, s, c, nil, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refresh.Reveal()}})
}

// ClientCredentials signs the client in as itself.
func (a Agent) ClientCredentials(ctx context.Context, s Server, c Client, scopes []string, params map[string]string) (Tokens, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	return a.token(ctx, s, c, params, form)
}

// token serves every grant through clientcredentials, the one part of x/oauth2
// that takes any form: its own refresh cannot carry a resource or an assertion.
func (a Agent) token(ctx context.Context, s Server, c Client, params map[string]string, form url.Values) (Tokens, error) {
	setParams(form, s, params)
	basic, err := a.authenticate(s, c, form)
	if err != nil {
		return Tokens{}, err
	}
	// With no AuthStyle, x/oauth2 would post a second time in the other style.
	config := clientcredentials.Config{TokenURL: s.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
	if basic {
		config.ClientID, config.ClientSecret, config.AuthStyle = c.ID, c.Secret.Reveal(), oauth2.AuthStyleInHeader
	}
	t, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, a.poster()))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return Tokens{}, refusal(answer.ErrorCode, answer.Response.StatusCode)
	}
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return Tokens{}, egress.Explain(err).API()
	}
	if err != nil || strings.ContainsFunc(t.AccessToken, func(r rune) bool { return r < ' ' || r > '~' }) {
		return Tokens{}, api.Errorf(api.CodeAppError, "The app's sign-in server answered without a usable access token.")
	}
	tokens := Tokens{Access: secret.New(t.AccessToken), Refresh: secret.New(t.RefreshToken)}
	if !t.Expiry.IsZero() {
		tokens.Lifetime = max(time.Until(t.Expiry).Round(time.Second), time.Second)
	}
	return tokens, nil
}

// authenticate puts the client's proof in the form, or reports that it belongs
// in a Basic header. A server may refuse a request that has both.
func (a Agent) authenticate(s Server, c Client, form url.Values) (basic bool, err error) {
	switch {
	case !c.PrivateKey.IsZero():
		assertion, err := c.assertion(s, a.Now())
		if err != nil {
			return false, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	case c.Secret.IsZero():
	case c.SecretInBody:
		form.Set("client_secret", c.Secret.Reveal())
	default:
		return true, nil
	}
	form.Set("client_id", c.ID)
	return false, nil
}

// Revoke asks the server to forget the tokens (RFC 7009). It cannot fail in a
// way that the caller could mend, so it reports nothing.
func (a Agent) Revoke(ctx context.Context, s Server, c Client, t Tokens) {
	// The refresh token goes first, as the one that matters. Not every server
	// ends the access token with it.
	a.revoke(ctx, s, c, "refresh_token", t.Refresh)
	a.revoke(ctx, s, c, "access_token", t.Access)
}

func (a Agent) revoke(ctx context.Context, s Server, c Client, kind string, token secret.Value) {
	if s.RevokeURL == "" || token.IsZero() {
		return
	}
	form := url.Values{"token": {token.Reveal()}, "token_type_hint": {kind}}
	basic, err := a.authenticate(s, c, form)
	if err != nil {
		return
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.RevokeURL, strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if basic {
		req.SetBasicAuth(url.QueryEscape(c.ID), url.QueryEscape(c.Secret.Reveal()))
	}
	if resp, err := a.poster().Do(req); err == nil {
		_ = resp.Body.Close()
	}
}

// refusal words a server's error code. An unknown code is the app's own text,
// and is left out. The status is zero for an error that came through the browser.
func refusal(code string, status int) error {
	if transient(status) || code == "server_error" || code == "temporarily_unavailable" {
		return api.Errorf(api.CodeAppError, "The app's sign-in server is having trouble. Try again in a moment.")
	}
	say := func(cause error, advice string) error {
		return &refusalError{api.Errorf(api.CodeAppError, "The app's sign-in server refused with %s. %s", code, advice), cause}
	}
	switch code {
	case "invalid_grant", "bad_refresh_token", "invalid_refresh_token": // the last two are GitHub's and Slack's
		return say(ErrGrantEnded, "Sign in again.")
	case "invalid_client", "unauthorized_client", "incorrect_client_credentials":
		return say(ErrClientRefused, "Check the client ID and secret in the connection's OAuth settings. If it has none, set prefer_registration there.")
	case "invalid_scope":
		return say(nil, "Set scopes that the app knows in the connection's OAuth settings.")
	case "invalid_target":
		return say(nil, "Set omit_resource in the connection's OAuth settings.")
	case "invalid_request", "unsupported_grant_type", "unsupported_response_type":
		return say(nil, "Check the connection's OAuth settings. Some servers need omit_resource or secret_in_body.")
	}
	how := ""
	if status != 0 {
		how = fmt.Sprintf(" (HTTP %d)", status)
	}
	return api.Errorf(api.CodeAppError, "The app's sign-in server refused%s. Check the connection's OAuth settings.", how)
}

// refusalError is shown as its message and matched by its cause.
type refusalError struct {
	shown *api.Error
	cause error
}

func (e *refusalError) Error() string        { return e.shown.Message }
func (e *refusalError) Unwrap() error        { return e.shown }
func (e *refusalError) Is(target error) bool { return target == e.cause }
