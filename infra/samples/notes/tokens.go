package notes

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// grant is one sign-in, which lives on through its refreshes.
type grant struct {
	account string
	// request is the query of the window, or the form of client credentials.
	request url.Values
	// current is the one refresh token that may be used next.
	current string
	revoked bool
}

type accessToken struct {
	*grant
	expires time.Time
}

// Stats counts what the authorization server has seen.
type Stats struct {
	Registrations int
	// Refreshes counts the requests, good or bad.
	Refreshes int
	// Grants counts the sign-ins that stand.
	Grants int
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	for _, g := range s.grants {
		if !g.revoked {
			stats.Grants++
		}
	}
	return stats
}

// ExpireTokens ends every access token early. Refresh tokens stay good.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.access)
}

// RevokeGrants ends every sign-in, as a person can in an app's own settings.
func (s *Server) RevokeGrants() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.grants {
		g.revoked = true
	}
}

// SetClient registers a client by hand, or replaces its secret.
func (s *Server) SetClient(id, secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients[id] = client{name: id, secret: secret}
}

// Bearer returns the account and scopes of a request's token, if it is good.
func (s *Server) Bearer(r *http.Request) (account string, scopes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, ok := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if !ok || t.revoked || time.Now().After(t.expires) {
		return "", nil
	}
	return t.account, strings.Fields(t.request.Get("scope"))
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	id, secret, basic := r.BasicAuth()
	if form := r.PostFormValue("client_id"); !basic {
		id, secret = form, r.PostFormValue("client_secret")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, known := s.clients[id]; !known || c.secret != secret {
		refuse(w, "invalid_client")
		return
	}
	g := s.redeem(id, r.PostForm)
	if g == nil {
		refuse(w, "invalid_grant")
		return
	}
	access := rand.Text()
	s.access[access] = accessToken{g, time.Now().Add(s.opts.Lifetime)}
	if r.PostForm.Get("grant_type") != "client_credentials" {
		g.current = rand.Text()
		s.refresh[g.current] = g
	}
	reply(w, http.StatusOK, oauth2.Token{AccessToken: access, TokenType: "Bearer", RefreshToken: g.current, ExpiresIn: int64(s.opts.Lifetime.Seconds())})
}

// redeem returns the grant that a token request has earned, or nil.
func (s *Server) redeem(clientID string, form url.Values) *grant {
	var g *grant
	switch form.Get("grant_type") {
	case "refresh_token":
		s.stats.Refreshes++
		if g = s.refresh[form.Get("refresh_token")]; g == nil || g.request.Get("client_id") != clientID {
			return nil
		}
		if g.revoked = g.revoked || g.current != form.Get("refresh_token"); g.revoked {
			return nil
		}
		return g
	case "authorization_code":
		g = s.codes[form.Get("code")]
		delete(s.codes, form.Get("code"))
		if g == nil || g.request.Get("client_id") != clientID ||
			g.request.Get("redirect_uri") != form.Get("redirect_uri") || g.request.Get("resource") != form.Get("resource") ||
			g.request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
			return nil
		}
	case "client_credentials":
		g = &grant{account: clientID, request: form}
	default:
		return nil
	}
	s.grants = append(s.grants, g)
	return g
}

func (s *Server) revoke(_ http.ResponseWriter, r *http.Request) {
	token := r.PostFormValue("token")
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.refresh[token]; g != nil {
		g.revoked = true
	}
	delete(s.access, token)
}
