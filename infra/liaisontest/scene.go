package liaisontest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/infra/samples/billing"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// Cast is the apps that the samples in events/ name.
type Cast struct {
	Stage
	Helpdesk *helpdesk.Server
}

// Cast serves those apps on the stage. Call it once.
func (s Stage) Cast(t testing.TB) Cast {
	c := Cast{Stage: s, Helpdesk: helpdesk.New(helpdesk.Options{Token: AppKey})}
	s.Apps.Handle("/helpdesk", c.Helpdesk)
	s.Apps.Handle("/billing/", http.StripPrefix("/billing", billing.New(billing.Options{Token: AppKey})))
	s.Apps.Handle("/sso/", http.StripPrefix("/sso", provider(t, s.AppsURL+"/sso")))
	s.Apps.Handle("/", notes.New(notes.Options{}))
	return c
}

// provider is an OpenID Connect provider that vouches for ana, and takes an
// attempt's nonce as its code.
func provider(t testing.TB, issuer string) http.Handler {
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	discovery.SetIssuer(issuer)
	mux := http.NewServeMux()
	mux.Handle("/", discovery)
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		claims := fmt.Sprintf(`{"iss":%q,"aud":"liaison","sub":"1","exp":%d,"nonce":%q,"email":"ana@acme.example","email_verified":true}`,
			issuer, time.Now().AddDate(10, 0, 0).Unix(), r.FormValue("code"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","id_token":%q}`, oidctest.SignIDToken(key, "k", oidc.ES256, claims)) //nolint:gosec // it is JSON
	})
	return mux
}

// Scene is a workspace in which every sample in events/ succeeds. ana owns it and
// ben manages agents; helpdesk, billing and notes are connected; ana's turn t1 has
// read the helpdesk; and a write of hers is pending.
type Scene struct {
	*Workspace
	Ben *Person
	// Pending is the id of the pending write, a comment that holds Mark.
	Pending, Mark string
}

// Scene sets up a new workspace.
func (c Cast) Scene(t testing.TB, id string) *Scene {
	t.Helper()
	s := &Scene{Workspace: c.Workspace(t, id), Mark: "MARKER-" + rand.Text()}
	s.Ben = s.Member("ben", api.RoleMember, api.ManageAgents)
	s.Connect("Helpdesk", c.AppsURL+"/helpdesk", AppKey)
	Do(t, s.Manage, api.AddConnection, api.AddConnectionInput{
		Name: "Billing", Type: api.TypeAPI, URL: api.Secret(c.AppsURL + "/billing"),
		SignInInput: api.SignInInput{Credentials: []api.Credential{{Name: "BILLING_KEY", Value: AppKey}}},
	})
	Do(t, s.Manage, api.AddConnection, api.AddConnectionInput{
		Name: "Notes", URL: api.Secret(c.AppsURL + notes.Path), SignInInput: api.SignInInput{OAuth: &api.OAuthSettings{OAuthOptions: api.OAuthOptions{EachPerson: true}}},
	})
	Do(t, s.Direct, api.PutIdentityProvider, api.IdentityProvider{Issuer: c.AppsURL + "/sso", ClientID: "liaison", ClientSecret: AppKey})
	s.Call(Use("helpdesk", "get_ticket", `{"id":"T-5"}`), api.Succeeded)
	s.Pending = s.File(Use("helpdesk", "add_comment", `{"id":"T-4","text":"`+s.Mark+`"}`))
	return s
}

// Event returns an action's sample from events/, with this scene's values in
// place of the examples.
func (s *Scene) Event(a *api.Action) []byte {
	t := s.T
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	text := string(Must(os.ReadFile(filepath.Join(here, "..", "..", "..", "events", a.Name+".json")))(t))
	anyone := client.New(client.HTTP{URL: s.Stage.URL})
	query := func(address, name string) string { return Must(url.Parse(address))(t).Query().Get(name) }
	code := func() string {
		return query(Do(t, s.Direct, api.CreateSignInLink, api.CreateSignInLinkInput{}).URL, "code")
	}
	attempt := sync.OnceValue(func() api.OIDCAttempt { return Do(t, anyone, api.StartOIDC, api.WorkspaceInput{Workspace: s.ID}) })
	for example, value := range map[string]func() string{
		`"acme",`:                  func() string { return `"` + s.ID + `",` },
		"\"acme\"\n":               func() string { return `"` + s.ID + `"` },
		"https://apps.example.com": func() string { return s.Stage.AppsURL },
		"__Host-liaison":           func() string { return api.SessionCookie(s.Stage.URL) },
		"EXAMPLE_APP_KEY":          func() string { return AppKey },
		"EXAMPLE_APPROVAL":         func() string { return s.Pending },
		"EXAMPLE_ASSISTANT_TOKEN":  func() string { return string(s.ChiefToken) },
		"EXAMPLE_LINK_CODE":        code,
		"EXAMPLE_OIDC_VERIFIER":    func() string { return string(attempt().Verifier) },
		"EXAMPLE_OIDC_STATE":       func() string { return query(attempt().URL, "state") },
		"EXAMPLE_OIDC_CODE":        func() string { return query(attempt().URL, "nonce") },
		"EXAMPLE_TOKEN_ID": func() string {
			return Do(t, s.Direct, api.CreateToken, api.CreateTokenInput{Scope: api.TokenAssistant}).ID
		},
		"EXAMPLE_SESSION": func() string {
			return string(Do(t, anyone, api.RedeemSignInLink, api.RedeemSignInLinkInput{Code: api.Secret(code())}).Token)
		},
		"EXAMPLE_CALLBACK_QUERY": func() string {
			window := Do(t, s.Manage, api.StartSignIn, api.HandleInput{Handle: "notes"}).URL
			return Must(notes.Allow(t.Context(), window, "ana"))(t).RawQuery
		},
	} {
		if strings.Contains(text, example) {
			text = strings.ReplaceAll(text, example, value())
		}
	}
	return []byte(text)
}

// Problem says what is wrong with a function's reply to its sample, or "".
func Problem(reply []byte) string {
	var got struct {
		Error      *api.Error `json:"error"`
		StatusCode int        `json:"statusCode"`
		Body       string     `json:"body"`
	}
	err := json.Unmarshal(reply, &got)
	if err != nil || got.Error != nil || got.StatusCode >= http.StatusBadRequest || strings.Contains(got.Body, `"isError":true`) || strings.Contains(got.Body, `"error":{"code":-`) {
		return fmt.Sprintf("%.600s", reply)
	}
	return ""
}
