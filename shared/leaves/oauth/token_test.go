package oauth_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// tokenEndpoint answers with a token, and hands over each request.
func tokenEndpoint(t *testing.T) (oauth.Agent, oauth.Server, chan *http.Request) {
	t.Helper()
	seen := make(chan *http.Request, 8)
	agent, origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		seen <- r
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token":"fresh","expires_in":"3600"}`)
	})
	return agent, oauth.Server{Issuer: origin, AuthorizeURL: origin + "/authorize?tenant=7&state=theirs", TokenURL: origin, Resource: "https://app.example"}, seen
}

func TestTheClientAuthenticatesAsTheServerAdvertises(t *testing.T) {
	agent, server, seen := tokenEndpoint(t)
	for advertised, inBody := range map[string]bool{"": false, "client_secret_post client_secret_basic": false, "none client_secret_post": true} {
		server.AuthMethods = strings.Fields(advertised)
		client := oauth.Preregistered(server, api.OAuthOptions{ClientID: "id"}, secret.New("s"), secret.Value{})
		tokens, err := agent.Refresh(t.Context(), server, client, secret.New("old"))
		if err != nil || tokens.Refresh.Reveal() != "old" || tokens.Lifetime < time.Hour-time.Minute {
			t.Fatalf("%+v, %v", tokens, err)
		}
		r := <-seen
		if _, _, basic := r.BasicAuth(); basic == inBody || r.PostForm.Has("client_secret") != inBody || r.PostForm.Get("resource") != server.Resource {
			t.Errorf("%q: sent %v with basic = %v", advertised, r.PostForm, basic)
		}
	}
}

func TestAPastedPrivateKeyOfAnyKindSignsTheAssertion(t *testing.T) {
	agent, server, seen := tokenEndpoint(t)
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	p256, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	p384, _ := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(nil)
	for alg, key := range map[string]crypto.Signer{"RS256": rsaKey, "ES256": p256, "ES384": p384, "EdDSA": edKey} {
		der, _ := x509.MarshalPKCS8PrivateKey(key)
		pasted := "\ufeff " + strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), "\n", "\r\n")
		settings, err := oauth.Tidy(api.OAuthSettings{OAuthOptions: api.OAuthOptions{ClientID: " id\n", KeyID: "k1"}, PrivateKey: api.Secret(pasted)})
		if err != nil {
			t.Fatal(err)
		}
		client := oauth.Preregistered(server, settings.OAuthOptions, secret.Value{}, secret.New(string(settings.PrivateKey)))
		if _, err := agent.ClientCredentials(t.Context(), server, client, nil, nil); err != nil {
			t.Fatal(err)
		}
		token, err := jwt.Parse((<-seen).PostForm.Get("client_assertion"), func(*jwt.Token) (any, error) { return key.Public(), nil },
			jwt.WithValidMethods([]string{alg}), jwt.WithAudience(server.Issuer), jwt.WithIssuer("id"), jwt.WithSubject("id"), jwt.WithExpirationRequired())
		if err != nil || token.Header["kid"] != "k1" {
			t.Errorf("%s: %v", alg, err)
		}
	}
}

func TestARefreshIsPostedOnceAndOnlyARefusalEndsTheGrant(t *testing.T) {
	for _, c := range []struct {
		status        int
		body          string
		ended, client bool
	}{
		{400, `{"error":"invalid_grant","error_description":"hunter2"}`, true, false},
		{200, `{"error":"bad_refresh_token"}`, true, false},
		{401, `{"error":"invalid_client"}`, false, true},
		{503, `{"error":"invalid_grant"}`, false, false},
		{400, `{"error":"hunter2"}`, false, false},
		{307, ``, false, false},
		{200, `{"access_token":"hunter2\r\nX: y"}`, false, false},
		{0, ``, false, false},
	} {
		var posts atomic.Int32
		agent, origin := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if posts.Add(1); c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/again")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		_, err := agent.Refresh(t.Context(), oauth.Server{TokenURL: origin + "/hunter2"}, oauth.Client{ID: "id", Secret: secret.New("s")}, secret.New("r"))
		if err == nil || posts.Load() != 1 || errors.Is(err, oauth.ErrGrantEnded) != c.ended || errors.Is(err, oauth.ErrClientRefused) != c.client ||
			strings.Contains(err.Error(), "hunter2") || api.CodeOf(err) == api.CodeUnavailable {
			t.Errorf("%d %s: %d posts, %v", c.status, c.body, posts.Load(), err)
		}
	}
}

func TestACodeIsSentOnlyIfTheIssuerMatchesExactly(t *testing.T) {
	agent, server, seen := tokenEndpoint(t)
	for _, c := range []struct {
		promised bool
		iss      []string
		sent     bool
	}{
		{true, []string{server.Issuer}, true},
		{false, nil, true},
		{true, nil, false},
		{false, []string{"https://other.example"}, false},
		{true, []string{server.Issuer + "/"}, false},
		{true, []string{server.Issuer, "https://other.example"}, false},
	} {
		server.SendsIssuer = c.promised
		_, err := agent.Finish(t.Context(), oauth.Attempt{Server: server}, url.Values{"code": {"c"}, "iss": c.iss})
		if (err == nil) != c.sent || (len(seen) == 1) != c.sent {
			t.Fatalf("%+v: %v", c, err)
		}
		if c.sent {
			<-seen
		}
	}
}

func TestTheWindowKeepsItsOwnQueryButNotOverOurs(t *testing.T) {
	_, server, _ := tokenEndpoint(t)
	server.Offline = true
	attempt, err := oauth.Begin(server, oauth.Client{ID: "id"}, "https://liaison.example", "ours", []string{"a"}, map[string]string{"prompt": ""})
	if err != nil {
		t.Fatal(err)
	}
	window, _ := url.Parse(attempt.URL)
	q := window.Query()
	if q.Get("tenant") != "7" || strings.Join(q["state"], ",") != "ours" || q.Get("scope") != "a offline_access" || q.Has("prompt") {
		t.Fatalf("%v", q)
	}
}

func TestSettingsThatCannotWorkAreRefusedByName(t *testing.T) {
	type options = api.OAuthOptions
	for want, s := range map[string]api.OAuthSettings{
		"redirect_uri":  {OAuthOptions: options{Params: map[string]string{"redirect_uri": "https://other.example"}}},
		"client_id":     {ClientSecret: "s"},
		"not both":      {OAuthOptions: options{ClientID: "id"}, ClientSecret: "s", PrivateKey: "k"},
		"PEM":           {OAuthOptions: options{ClientID: "id"}, PrivateKey: "k"},
		"each_person":   {OAuthOptions: options{ClientID: "id", Grant: api.GrantClientCredentials, EachPerson: true}},
		"authorize_url": {OAuthOptions: options{ClientID: "id", TokenURL: "https://a.example"}},
		"token_url":     {OAuthOptions: options{ClientID: "id", AuthorizeURL: "https://a.example"}},
		"limits":        {OAuthOptions: options{Scopes: []string{strings.Repeat("s", 9<<10)}}},
	} {
		if _, err := oauth.Tidy(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
