package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
	"github.com/liaison/liaison/shared/leaves/store"
)

var (
	listNotes   = lt.Use("notes", "list_notes", "")
	notesHandle = api.HandleInput{Handle: "notes"}
)

func notesAt(origin string, settings *api.OAuthSettings) api.AddConnectionInput {
	return api.AddConnectionInput{Name: "Notes", URL: api.Secret(origin + notes.Path), SignInInput: api.SignInInput{OAuth: settings}}
}

func options(o api.OAuthOptions) *api.OAuthSettings { return &api.OAuthSettings{OAuthOptions: o} }

// before lets a test see each request to an app, and answer it instead by returning true.
func before(app http.Handler, hook func(http.ResponseWriter, *http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !hook(w, r) {
			app.ServeHTTP(w, r)
		}
	})
}

func isRefresh(r *http.Request) bool {
	return r.URL.Path == "/token" && r.PostFormValue("grant_type") == "refresh_token"
}

func signedInTo(l *lt.Liaison, w *lt.Workspace, app http.Handler, settings *api.OAuthSettings) {
	w.T.Helper()
	lt.Do(w.T, w.Manage, api.AddConnection, notesAt(l.Serve(app), settings))
	w.SignIn("notes", "ana")
}

func windowQuery(p *lt.Person) url.Values {
	p.T.Helper()
	return lt.Must(url.Parse(lt.Do(p.T, p.Manage, api.StartSignIn, notesHandle).URL))(p.T).Query()
}

func failure[In, Out any](t testing.TB, c *lt.Client, op api.Op[In, Out], in In) string {
	t.Helper()
	_, err := client.Do(t.Context(), c, op, in)
	if err == nil {
		t.Fatalf("%s succeeded", op.Name)
	}
	return err.Error()
}

func TestAnAddressAndOneSignInAreEnough(t *testing.T) {
	l, w := start(t)
	app := notes.New(notes.Options{})
	equal(t, "at first", lt.Do(t, w.Manage, api.AddConnection, notesAt(l.Serve(app), nil)).Connection.Status, api.NeedsSignIn)
	holds(t, w.Refused(listNotes, api.CodeNeedsSignIn).SignInURL, l.URL+"/console/connections/notes")
	window := lt.Do(t, w.Manage, api.StartSignIn, notesHandle).URL
	l.Recycle()
	lt.Get(t, w.Browser(), lt.Must(notes.Allow(t.Context(), window, "ana"))(t).String())
	holds(t, w.Call(listNotes, api.Succeeded).Outside.Result, "Notes of ana")

	app.ExpireTokens()
	w.Call(listNotes, api.Succeeded)
	equal(t, "after a 401", app.Stats(), notes.Stats{Registrations: 1, Refreshes: 1, Grants: 1})
	lt.Do(t, w.Manage, api.Disconnect, notesHandle)
	equal(t, "grants after a disconnect", app.Stats().Grants, 0)
	equal(t, "secrets left", len(keysIn(t, l, store.Secrets, "acme", "connection")), 0)

	w.SignIn("notes", "ana")
	app.RevokeGrants()
	w.Call(listNotes, api.Failed)
	equal(t, "once the app has revoked it", connectionOf(w.Person, "notes").Status, api.NeedsSignIn)
	holds(t, l.Log(), "needs_sign_in")
}

func TestAStateWorksOnceBrieflyAndForItsOwnPerson(t *testing.T) {
	l, w := start(t)
	lt.Do(t, w.Manage, api.AddConnection, notesAt(l.Serve(notes.New(notes.Options{})), nil))
	returning := func() *url.URL {
		return lt.Must(notes.Allow(t.Context(), lt.Do(t, w.Manage, api.StartSignIn, notesHandle).URL, "ana"))(t)
	}
	visit := func(browser *http.Client, address *url.URL) int {
		status, _ := lt.Get(t, browser, address.String())
		return status
	}
	ana, back := w.Browser(), returning()
	equal(t, "signed out", visit(http.DefaultClient, back), http.StatusUnauthorized)
	equal(t, "another admin", visit(w.Member("dev", api.RoleAdmin).Browser(), back), http.StatusBadRequest)
	equal(t, "its own person", visit(ana, back), http.StatusOK)
	equal(t, "again", visit(ana, back), http.StatusBadRequest)

	back = returning()
	back.RawQuery = with(back.Query(), func(q *url.Values) { q.Set("iss", "https://other.example") }).Encode()
	equal(t, "another issuer is accepted", visit(ana, back) == http.StatusOK, false)
	back = returning()
	l.Advance(11 * time.Minute)
	equal(t, "late", visit(ana, back), http.StatusBadRequest)
	w.Call(listNotes, api.Succeeded)
}

// unlimited admits every call.
type unlimited struct{ store.Store }

func (u unlimited) Admit(context.Context, store.Admission) (store.Verdict, error) {
	return store.Verdict{Admitted: true}, nil
}

// direct reaches one instance without a socket.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w.Result(), nil
}

// Notion's behaviour: a refresh token that is used twice revokes the grant.
func TestFiftyInstancesAtExpiryMakeOneRefresh(t *testing.T) {
	t.Parallel()
	// Fifty at once are more than one connection is allowed.
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) { c.Env.Store = unlimited{c.Env.Store} }})
	w, app := l.Workspace(t, "acme"), notes.New(notes.Options{})
	signedInTo(l, w, before(app, func(_ http.ResponseWriter, r *http.Request) bool {
		if isRefresh(r) {
			time.Sleep(200 * time.Millisecond)
		}
		return false
	}), nil)
	app.ExpireTokens()
	l.Advance(2 * time.Hour)
	var all sync.WaitGroup
	gate := make(chan struct{})
	for range 50 {
		chief := client.New(client.HTTP{URL: l.URL, Token: w.ChiefToken, Client: &http.Client{Transport: direct{l.Instance()}}})
		all.Go(func() {
			<-gate
			reply, _ := client.Do(t.Context(), chief, api.Call, listNotes)
			equal(t, reply.Message, reply.Status, api.Succeeded)
		})
	}
	close(gate)
	all.Wait()
	equal(t, "at the app", app.Stats(), notes.Stats{Registrations: 1, Refreshes: 1, Grants: 1})
}

func TestADisconnectDuringARefreshStays(t *testing.T) {
	l, w := start(t)
	app := notes.New(notes.Options{})
	signedInTo(l, w, before(app, func(reply http.ResponseWriter, r *http.Request) bool {
		if !isRefresh(r) {
			return false
		}
		app.ServeHTTP(reply, r) // its answer is buffered until this returns
		equal(t, "the disconnect", lt.Try(t, w.Manage, api.Disconnect, notesHandle), "")
		return true
	}), nil)
	l.Advance(2 * time.Hour)
	w.Refused(listNotes, api.CodeNeedsSignIn)
	w.Refused(listNotes, api.CodeDisconnected)
	equal(t, "secrets left", len(keysIn(t, l, store.Secrets, "acme", "connection")), 0)
	equal(t, "grants", app.Stats().Grants, 0)
}

func TestAnOutageOfTheSignInServerKeepsTheSignIn(t *testing.T) {
	l, w := start(t)
	var down atomic.Bool
	signedInTo(l, w, before(notes.New(notes.Options{}), func(w http.ResponseWriter, r *http.Request) bool {
		if isRefresh(r) && down.Swap(false) {
			w.WriteHeader(http.StatusBadGateway)
			return true
		}
		return false
	}), nil)
	down.Store(true)
	l.Advance(2 * time.Hour)
	w.Call(listNotes, api.NotSent)
	w.Call(listNotes, api.Succeeded)
}

func TestEachPersonActsUnderTheirOwnAccount(t *testing.T) {
	l, w := start(t)
	signedInTo(l, w, notes.New(notes.Options{}), options(api.OAuthOptions{EachPerson: true}))
	ben := w.Member("ben", api.RoleMember, api.ManageAgents)
	holds(t, ben.Refused(listNotes, api.CodeNeedsSignIn).SignInURL, "/console/connections/notes")
	equal(t, "ben's view", connectionOf(ben, "notes").Status, api.NeedsSignIn)
	ben.SignIn("notes", "benjamin")
	holds(t, ben.Call(listNotes, api.Succeeded).Outside.Result, "Notes of benjamin")
	holds(t, w.Call(listNotes, api.Succeeded).Outside.Result, "Notes of ana")

	write := lt.Use("notes", "add_note", `{"text":"x"}`)
	id := ben.File(write)
	w.Decide(id, api.Approve)
	holds(t, ben.Ends(id, api.Succeeded).Outside.Result, "for benjamin")
	id = ben.File(write)
	ben.SignIn("notes", "someone-else")
	w.Decide(id, api.Approve)
	ben.Ends(id, api.Cancelled)

	lt.Do(t, ben.Manage, api.SignOut, notesHandle)
	ben.Refused(listNotes, api.CodeNeedsSignIn)
	w.Call(listNotes, api.Succeeded)
}

func TestTheNextSignInAsksForAScopeThatWasMissing(t *testing.T) {
	l, w := start(t)
	signedInTo(l, w, notes.New(notes.Options{StepUp: true}), nil)
	write := func(want api.Status) api.GetApprovalReply {
		id := w.File(lt.Use("notes", "add_note", `{"text":"x"}`))
		w.Decide(id, api.Approve)
		return w.Ends(id, want)
	}
	equal(t, "why", write(api.Failed).Approval.Error.Code, api.CodeNeedsSignIn)
	equal(t, "the scopes", windowQuery(w.Person).Get("scope"), "notes:read notes:write")
	w.SignIn("notes", "ana")
	write(api.Succeeded)
}

func TestAMachineSignsInAsItself(t *testing.T) {
	l, w := start(t)
	app := notes.New(notes.Options{Clients: map[string]string{"robot": lt.AppKey}})
	in := notesAt(l.Serve(app), &api.OAuthSettings{OAuthOptions: api.OAuthOptions{Grant: api.GrantClientCredentials, ClientID: "robot"}, ClientSecret: "a-wrong-secret"})
	holds(t, failure(t, w.Manage, api.AddConnection, in), "client")
	in.OAuth.ClientSecret = lt.AppKey
	lt.Do(t, w.Manage, api.AddConnection, in)
	app.ExpireTokens()
	holds(t, w.Call(listNotes, api.Succeeded).Outside.Result, "Notes of robot")
}

// The behaviours of hosted apps, as their users report them.
func TestHostedApps(t *testing.T) {
	publishing := func(edit func(*oauthex.AuthServerMeta)) notes.Options { return notes.Options{Metadata: edit} }

	t.Run("no dynamic registration, as at GitHub, Slack, HubSpot and Asana", func(t *testing.T) {
		l, w := start(t)
		o := publishing(func(m *oauthex.AuthServerMeta) { m.RegistrationEndpoint = "" })
		o.Clients = map[string]string{"ours": lt.AppKey}
		lt.Do(t, w.Manage, api.AddConnection, notesAt(l.Serve(notes.New(o)), nil))
		holds(t, failure(t, w.Manage, api.StartSignIn, notesHandle), "client ID", l.URL+api.OAuthCallbackPath)
		lt.Do(t, w.Manage, api.SetOAuth, api.SetOAuthInput{Handle: "notes", OAuthSettings: api.OAuthSettings{OAuthOptions: api.OAuthOptions{ClientID: "ours"}, ClientSecret: lt.AppKey}})
		w.SignIn("notes", "ana")
		w.Call(listNotes, api.Succeeded)
	})
	t.Run("registration for listed clients only, as at Figma", func(t *testing.T) {
		l, w := start(t)
		var attempts atomic.Int32
		lt.Do(t, w.Manage, api.AddConnection, notesAt(l.Serve(before(notes.New(notes.Options{}), func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/register" {
				attempts.Add(1)
				w.WriteHeader(http.StatusForbidden)
			}
			return r.URL.Path == "/register"
		})), nil))
		holds(t, failure(t, w.Manage, api.StartSignIn, notesHandle), "client ID")
		equal(t, "attempts", attempts.Load(), 1)
	})
	t.Run("metadata documents advertised and then rejected, as at Linear", func(t *testing.T) {
		l, w := start(t)
		o := api.OAuthOptions{ClientMetadataURL: "https://liaison.example/oauth/client.json"}
		app := notes.New(publishing(func(m *oauthex.AuthServerMeta) { m.ClientIDMetadataDocumentSupported = true }))
		lt.Do(t, w.Manage, api.AddConnection, notesAt(l.Serve(app), options(o)))
		equal(t, "the client", windowQuery(w.Person).Get("client_id"), o.ClientMetadataURL)
		o.PreferRegistration = true
		lt.Do(t, w.Manage, api.SetOAuth, api.SetOAuthInput{Handle: "notes", OAuthSettings: *options(o)})
		w.SignIn("notes", "ana")
		w.Call(listNotes, api.Succeeded)
	})
	t.Run("resource rejected and PKCE not advertised, as at Entra and Cognito", func(t *testing.T) {
		l, w := start(t)
		app := notes.New(publishing(func(m *oauthex.AuthServerMeta) { m.CodeChallengeMethodsSupported = nil }))
		signedInTo(l, w, before(app, func(_ http.ResponseWriter, r *http.Request) bool {
			equal(t, "the resource at "+r.URL.Path, r.FormValue("resource"), "")
			return false
		}), options(api.OAuthOptions{OmitResource: true}))
		l.Advance(2 * time.Hour)
		w.Call(listNotes, api.Succeeded)
	})
	t.Run("tools listed to anyone and an extra parameter, as at Google", func(t *testing.T) {
		l, w := start(t)
		made := lt.Do(t, w.Manage, api.AddConnection, notesAt(l.Serve(notes.New(notes.Options{ListsOpenly: true})), nil)).Connection
		equal(t, "at first", fmt.Sprint(made.Status, made.Tools), "connected2")
		equal(t, "a call", w.Call(listNotes, api.Failed).Error.Code, api.CodeNeedsSignIn)
		lt.Do(t, w.Manage, api.SetOAuth, api.SetOAuthInput{Handle: "notes", OAuthSettings: *options(api.OAuthOptions{Params: map[string]string{"access_type": "offline"}})})
		equal(t, "access_type", windowQuery(w.Person).Get("access_type"), "offline")
		w.SignIn("notes", "ana")
		w.Call(listNotes, api.Succeeded)
	})
	t.Run("the key in the address, as at Zapier", func(t *testing.T) {
		l, w := start(t)
		const key = "MARKERa8Zq31LmXw77PbnR4kTv09"
		l.Apps.Handle("/s/"+key+"/mcp", mcptest.New(mcptest.Config{Tools: []string{mcptest.Tool("read", true)}}))
		w.Connect("Zap", l.AppsURL+"/s/"+key+"/mcp", "")
		equal(t, "the address", connectionOf(w.Person, "zap").URL, l.AppsURL+"/s/"+egress.Masked+"/mcp")
		lacks(t, "the reply", jsonOf(t, w.Call(lt.Use("zap", "read", `{"echo":"`+key+`"}`), api.Succeeded)), key)
		lacks(t, "the data and the log", filesIn(t, l.Dir)+l.Log(), key)
	})
	t.Run("metadata that names another issuer, as at Atlassian and Asana", func(t *testing.T) {
		l, w := start(t)
		origin := l.Serve(notes.New(publishing(func(m *oauthex.AuthServerMeta) { m.Issuer = "https://auth.other.example" })))
		holds(t, failure(t, w.Manage, api.AddConnection, notesAt(origin, nil)), "https://auth.other.example", strings.TrimPrefix(origin, "http://"))
	})
}
