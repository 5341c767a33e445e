//go:build interop

package mcp_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/vault/kmskeys"
)

func everything(t *testing.T, transport string) string {
	return node(t, "PORT", interop.Module(t, "@modelcontextprotocol/server-everything/dist/index.js"), transport)
}

func node(t *testing.T, portVariable, script string, args ...string) string {
	port, cmd := interop.FreePort(t), interop.Node(t, script, args...)
	cmd.Env = append(cmd.Env, portVariable+"="+port)
	return interop.Serve(t, cmd, port)
}

func goSDK(t *testing.T, stateless string) string {
	port := interop.FreePort(t)
	return interop.Serve(t, interop.Command(t, "everything-server", "-http", "127.0.0.1:"+port, "-stateless="+stateless), port)
}

func trusting(origins ...string) lt.Options {
	return lt.Options{Egress: egress.Options{Trusted: origins}}
}

func said(t *testing.T, outside *api.Outside, want string) {
	t.Helper()
	if outside == nil || !strings.Contains(string(outside.Result), want) {
		t.Errorf("the app's answer lacks %q: %s", want, outside)
	}
}

func TestTheWholeStoryOnEitherBackend(t *testing.T) {
	origin := everything(t, "streamableHttp")
	for backend, configure := range map[string]func(*local.Config){
		"embedded": nil,
		"DynamoDB and KMS": func(c *local.Config) {
			moto := interop.Moto(t)
			keys := kms.NewFromConfig(interop.AWS(moto))
			c.Env.Store, _ = interop.Tables(t, moto)
			c.Env.Keys = kmskeys.New(keys, *lt.Must(keys.CreateKey(t.Context(), &kms.CreateKeyInput{}))(t).KeyMetadata.Arn)
		},
	} {
		t.Run(backend, func(t *testing.T) {
			options := trusting(origin)
			options.Configure = configure
			l := lt.Start(t, options)
			w := l.Workspace(t, "acme")
			w.Connect("App", origin+"/mcp", lt.AppKey)
			said(t, w.Call(lt.Use("app", "echo", `{"message":"Acme"}`), api.Succeeded).Outside, "Echo: Acme")

			// The tool flips a switch in the session, so its answer tells how often it has run.
			for _, want := range []string{"Started", "Stopped"} {
				id := w.File(lt.Use("app", "toggle-simulated-logging", ""))
				l.Idle()
				if got := w.Approval(id).Status; got != api.PendingApproval {
					t.Fatalf("before the decision it is %s", got)
				}
				w.Decide(id, api.Approve)
				l.Idle()
				said(t, w.Ends(id, api.Succeeded).Outside, want)
			}
			var log []api.Status
			for _, row := range w.Audit(api.AuditFilter{Connection: "app"}) {
				log = append(log, row.Status)
			}
			if got := fmt.Sprint(log); got != "[succeeded approved pending_approval succeeded approved pending_approval succeeded succeeded]" {
				t.Errorf("the log, newest first, is %s", got)
			}
		})
	}
}

// run makes a call, with an approval if its tool needs one.
func run(w *lt.Workspace, in api.CallInput) *api.Outside {
	w.T.Helper()
	dry := in
	if dry.DryRun = true; w.Call(dry, api.Allowed).Access == api.ReadOnly {
		return w.Call(in, api.Succeeded).Outside
	}
	id := w.File(in)
	w.Decide(id, api.Approve)
	return w.Ends(id, api.Succeeded).Outside
}

func TestRealServersAreConnectedAndCalled(t *testing.T) {
	for name, c := range map[string]struct {
		start                           func(*testing.T) string
		path, revision, tool, args, say string
	}{
		"server-everything":         {func(t *testing.T) string { return everything(t, "streamableHttp") }, "/mcp", "2025-11-25", "get-tiny-image", "", `"type":"image"`},
		"server-everything, by SSE": {func(t *testing.T) string { return everything(t, "sse") }, "/sse", "2025-11-25", "echo", `{"message":"hi"}`, "Echo: hi"},
		"TypeScript SDK 2":          {func(t *testing.T) string { return node(t, "PORT", "modern.mjs") }, "/mcp", "2026-07-28", "greet", `{"name":"Ana"}`, "Hello, Ana"},
		"Go SDK, stateless":         {func(t *testing.T) string { return goSDK(t, "true") }, "/mcp", "2026-07-28", "test_multiple_content_types", "", `"type":"resource"`},
		"Go SDK, with sessions":     {func(t *testing.T) string { return goSDK(t, "false") }, "/mcp", "2025-11-25", "test_audio_content", "", `"type":"audio"`},
	} {
		t.Run(name, func(t *testing.T) {
			origin := c.start(t)
			l := lt.Start(t, trusting(origin))
			w := l.Workspace(t, "acme")
			made := lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "App", URL: api.Secret(origin + c.path)})
			if made.Connection.Revision != c.revision {
				t.Errorf("it speaks %s", made.Connection.Revision)
			}
			for range 2 {
				said(t, run(w, lt.Use("app", c.tool, c.args)), c.say)
				l.Recycle()
			}
		})
	}
}

func TestTheTypeScriptSDKsOAuthServerIsSignedInTo(t *testing.T) {
	port, authPort := interop.FreePort(t), interop.FreePort(t)
	cmd := interop.Node(t, interop.Module(t, "@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js"), "--oauth", "--oauth-strict")
	cmd.Env = append(cmd.Env, "MCP_PORT="+port, "MCP_AUTH_PORT="+authPort)
	interop.Serve(t, cmd, port)
	w := lt.Start(t, trusting("http://localhost:"+port, "http://localhost:"+authPort)).Workspace(t, "acme")
	w.Connect("App", "http://localhost:"+port+"/mcp", "")
	greet := lt.Use("app", "greet", `{"name":"Ana"}`)
	w.Refused(greet, api.CodeNeedsSignIn)
	if status, page := lt.Get(t, w.Browser(), lt.Do(t, w.Manage, api.StartSignIn, app).URL); status != http.StatusOK {
		t.Fatal(page)
	}
	said(t, run(w, greet), "Hello, Ana")
}

func TestClientCredentialsFromOIDCProviderOpenAnApp(t *testing.T) {
	issuer := interop.Provider(t, interop.FreePort(t), "https://unused.example/")
	l := lt.Start(t, trusting(issuer))
	desk := helpdesk.New(helpdesk.Options{})
	address := l.Mount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		form := url.Values{"token": {strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")}}
		ask := lt.Must(http.NewRequestWithContext(r.Context(), http.MethodPost, issuer+"/token/introspection", strings.NewReader(form.Encode())))(t)
		ask.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		ask.SetBasicAuth("machine", interop.ProviderSecret)
		if _, answer := lt.Send(t, http.DefaultClient, ask); !strings.Contains(answer, `"active":true`) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		desk.ServeHTTP(w, r)
	}))
	w := l.Workspace(t, "acme")
	lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "App", URL: api.Secret(address), SignInInput: api.SignInInput{OAuth: &api.OAuthSettings{
		OAuthOptions: api.OAuthOptions{Grant: api.GrantClientCredentials, Issuer: issuer, ClientID: "machine", OmitResource: true}, ClientSecret: interop.ProviderSecret,
	}}})
	said(t, run(w, lt.Use("app", "search_tickets", "")), "Acme")
}
