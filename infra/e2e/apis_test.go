package e2e_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/billing"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

func bill(method, path, body string) api.CallInput {
	return with(lt.Request("billing", method, path), func(in *api.CallInput) {
		if in.Headers = map[string]string{"Authorization": "Bearer ${BILLING_KEY}"}; body != "" {
			in.Body = []byte(body)
		}
	})
}

type apiResult struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body"`
}

func approved(w *lt.Workspace, in api.CallInput) *api.Outside {
	w.T.Helper()
	id := w.File(in)
	w.Decide(id, api.Approve)
	return w.Ends(id, api.Succeeded).Outside
}

// connectMirror connects an API, "mirror", that answers with the request it got.
// The channel has the last one, unscrubbed.
func connectMirror(l *lt.Liaison, w *lt.Workspace, in api.AddConnectionInput) <-chan string {
	w.T.Helper()
	seen := make(chan string, 100)
	in.Name, in.Type, in.URL = "Mirror", api.TypeAPI, api.Secret(l.Mount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text := fmt.Sprintf("%s %s %v %s", r.Method, r.URL.RequestURI(), r.Header, body)
		seen <- text
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Set-Cookie", "session=MARKER-cookie")
		_, _ = io.WriteString(w, text)
	})))
	lt.Do(w.T, w.Manage, api.AddConnection, in)
	return seen
}

func TestAnAPIIsReadPageByPageAndWrittenAfterApproval(t *testing.T) {
	l, w := start(t)
	app := billing.New(billing.Options{Token: lt.AppKey})
	origin := l.Serve(app)
	lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{
		Name: "Billing", Type: api.TypeAPI, URL: api.Secret(origin), APISettings: api.APISettings{OpenAPI: []byte(strconv.Quote(billing.OpenAPI))},
		SignInInput: api.SignInInput{Credentials: []api.Credential{{Name: "BILLING_KEY", Value: lt.AppKey}}},
	})
	first := decode[apiResult](t, w.Call(with(bill("GET", "/invoices", ""), func(in *api.CallInput) {
		in.Query = map[string]api.QueryValues{"state": {"open", "paid"}, "limit": {"3"}}
	}), api.Succeeded).Outside.Result)
	holds(t, first.Body, "in_1001", "in_1002", "in_1003")
	next, _, _ := strings.Cut(strings.TrimPrefix(first.Headers["Link"], "<"), ">")
	holds(t, w.Call(bill("GET", next, ""), api.Succeeded).Outside.Result, "in_1004")
	w.Call(bill("GET", "/invoices/in_9999", ""), api.Failed)

	create := bill("POST", "/invoices", `{"customer":"Hooli","amount_cents":700}`)
	id := w.File(create)
	equal(t, "what the approver sees", lt.Do(t, w.Manage, api.ReviewApproval, api.IDInput{ID: id}).Step.Headers["Authorization"], "Bearer ${BILLING_KEY}")
	equal(t, "invoices before", len(app.Invoices()), 4)
	approved(w, create)
	approved(w, with(bill("POST", "/invoices/in_1005/payments", `{"source":{"type":"card"}}`), func(in *api.CallInput) { in.BodyType = api.BodyForm }))
	equal(t, "the new invoice", app.Invoices()[4].State, "paid")

	l.Idle()
	log := jsonOf(t, w.Audit(api.AuditFilter{}))
	holds(t, log, "POST /invoices/{id}/payments")
	lacks(t, "the audit log", log, "in_1005", "in_9999", "Hooli")
}

func TestAnAdminBadgesRequestsByPattern(t *testing.T) {
	_, w := start(t)
	w.Billing()
	find := bill("POST", "/invoices/search", `{"text":"acme"}`)
	w.File(bill("POST", "/invoices/search", `{"text":"globex"}`))
	lt.Do(t, w.Manage, api.SetAccessRules, api.SetAccessRulesInput{Handle: "billing", Rules: []api.AccessRule{
		{Method: "POST", Path: "/invoices/search", Access: api.ReadOnly}, {Method: "*", Path: "/invoices/*/void", Access: api.Off},
		{Method: "GET", Path: "/export/**", Access: api.NeedsApproval},
	}})
	w.Call(find, api.Succeeded)
	equal(t, "loosened by", w.Audit(api.AuditFilter{})[0].LoosenedBy, "ana")
	w.File(bill("GET", "/export/all/now", ""))
	for _, path := range []string{"/invoices/in_1001/void", "/invoices/in_1001/void/", "/invoices/in_1001/%76oid", "/invoices/in_1001/VOID"} {
		w.Refused(bill("POST", path, ""), api.CodeToolOff)
	}
}

func TestARequestStaysUnderItsBaseAndKeepsItsMethodAndHost(t *testing.T) {
	l, w := start(t)
	seen := connectMirror(l, w, api.AddConnectionInput{})
	for _, path := range []string{"/../x", "/%2e%2e/x", "//other.example/x", "https://other.example/x", l.AppsURL + "/x", `/a\..\..\x`} {
		w.Call(lt.Request("mirror", "GET", path), api.Refused)
	}
	for _, header := range []string{"Host", "X-HTTP-Method-Override"} {
		w.Call(with(lt.Request("mirror", "GET", "/"), func(in *api.CallInput) { in.Headers = map[string]string{header: "DELETE"} }), api.Refused)
	}
	w.Call(lt.Request("mirror", "GET", "/x?_method=DELETE"), api.Refused)
	equal(t, "requests", len(seen), 0)
}

func TestACredentialGoesOnlyWhereItMayAndNeverComesBack(t *testing.T) {
	l, w := start(t)
	const key, other = "MARKER-key/with+odd&signs", "MARKER-second-value"
	seen := connectMirror(l, w, api.AddConnectionInput{SignInInput: api.SignInInput{Credentials: []api.Credential{
		{Name: "KEY", Value: key}, {Name: "OPEN", Value: other, Allow: []api.Place{api.PlaceQuery, api.PlacePath, api.PlaceBody}},
	}}})
	request := func(method, path, header, body string) api.CallInput {
		return with(lt.Request("mirror", method, path), func(in *api.CallInput) {
			in.Headers, in.Body = map[string]string{"X-Key": header}, []byte(cmp.Or(body, "null"))
		})
	}
	reply := w.Call(request("GET", "/${OPEN}?k=${OPEN}", "${KEY}", ""), api.Succeeded)
	holds(t, <-seen, "/"+other+"?k="+other, "X-Key:["+key+"]")
	lacks(t, "the reply", jsonOf(t, reply), "MARKER")

	w.Refused(request("GET", "/?k=${KEY}", "", ""), api.CodeCredential)
	w.Refused(request("POST", "/comments", "", `{"text":"${KEY}"}`), api.CodeCredential)
	holds(t, w.Refused(request("GET", "/", "${KYE}", ""), api.CodeCredential).Message, "KEY", "OPEN")
	approved(w, request("POST", "/", "", `{"a":"${HOME} $${OPEN} ${OPEN}"}`))
	holds(t, <-seen, `"${HOME} ${OPEN} `+other+`"`)

	put := api.PutCredentialInput{Handle: "mirror", Credential: api.Credential{Name: "KEY", Value: "short"}}
	holds(t, failure(t, w.Manage, api.PutCredential, put), "short")
	put.Value = "MARKER-replacement"
	lacks(t, "the connection", jsonOf(t, lt.Do(t, w.Manage, api.PutCredential, put)), "MARKER")
	w.Call(request("GET", "/", "${KEY}", ""), api.Succeeded)
	holds(t, <-seen, "MARKER-replacement")
	lt.Do(t, w.Manage, api.DeleteCredential, api.DeleteCredentialInput{Handle: "mirror", Name: "KEY"})
	w.Refused(request("GET", "/", "${KEY}", ""), api.CodeCredential)

	app := connectScripted(l, w, mcptest.Config{})
	w.Call(lt.Use("app", "read", `{"a":"${OPEN}"}`), api.Succeeded)
	holds(t, app.Take()[0].Params, "${OPEN}")
	put = api.PutCredentialInput{Handle: "app", Credential: api.Credential{Name: "OPEN", Value: key, Allow: []api.Place{api.PlaceBody}}}
	lt.Do(t, w.Manage, api.PutCredential, put)
	lacks(t, "an MCP reply", jsonOf(t, w.Call(lt.Use("app", "read", `{"a":"${OPEN}"}`), api.Succeeded)), "MARKER")
	holds(t, app.Take()[0].Params, "MARKER-key")
}

func TestEachKindOfSignInIsAttachedAndScrubbed(t *testing.T) {
	for want, auth := range map[string]api.APIAuth{
		"Bearer MARKER-value":            {Kind: "bearer", Value: " Bearer MARKER-value\n"},
		"X-Api-Key:[MARKER-value]":       {Kind: "header", Name: "X-Api-Key", Value: "MARKER-value"},
		"Basic YW5hOk1BUktFUi12YWx1ZQ==": {Kind: "basic", Name: "ana", Value: "MARKER-value"},
		"?api_key=MARKER-value":          {Kind: "query", Name: "api_key", Value: "MARKER-value"},
	} {
		t.Run(auth.Kind, func(t *testing.T) {
			l, w := start(t)
			seen := connectMirror(l, w, api.AddConnectionInput{SignInInput: api.SignInInput{Auth: &auth}})
			lacks(t, "the reply", jsonOf(t, w.Call(lt.Request("mirror", "GET", "/"), api.Succeeded)), "MARKER", "YW5hOk1BUktFUi12YWx1ZQ")
			holds(t, <-seen, want)
		})
	}
	t.Run("OAuth with typed endpoints", func(t *testing.T) {
		l, w := start(t)
		server := l.Serve(notes.New(notes.Options{Clients: map[string]string{"ours": lt.AppKey}}))
		seen := connectMirror(l, w, api.AddConnectionInput{SignInInput: api.SignInInput{OAuth: &api.OAuthSettings{
			OAuthOptions: api.OAuthOptions{ClientID: "ours", AuthorizeURL: server + "/authorize", TokenURL: server + "/token"}, ClientSecret: lt.AppKey,
		}}})
		w.Refused(lt.Request("mirror", "GET", "/"), api.CodeNeedsSignIn)
		w.SignIn("mirror", "ana")
		reply := w.Call(lt.Request("mirror", "GET", "/"), api.Succeeded)
		_, token, signed := strings.Cut(<-seen, "Bearer ")
		equal(t, "signed", signed, true)
		lacks(t, "the reply", jsonOf(t, reply), token[:20])
	})
}

func TestTextGoesOutAndBinaryComesBack(t *testing.T) {
	l, w := start(t)
	seen := connectMirror(l, w, api.AddConnectionInput{})
	approved(w, with(lt.Request("mirror", "PUT", "/file"), func(in *api.CallInput) { in.Body, in.BodyType = []byte(`"a\tb"`), api.BodyText }))
	holds(t, <-seen, "text/plain", "a\tb")
	lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "Files", Type: api.TypeAPI, URL: api.Secret(l.Mount(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "\x89PNG\r\n\x1a\n")
	})))})
	holds(t, w.Call(lt.Request("files", "GET", "/logo"), api.Succeeded).Outside.Result, "iVBORw0KGgo=")
}

func TestAnAssistantGetsEveryNameRightBeforeAnythingRuns(t *testing.T) {
	_, w, _ := startWithHelpdesk(t)
	w.Billing()
	for words, want := range map[string]string{"void an invoice": "billing /invoices/{id}/void", "close a ticket": "helpdesk close_ticket"} {
		best := lt.Do(t, w.Chief, api.SearchTools, api.SearchToolsInput{Q: words, Turn: "t1"}).Tools[0]
		if best.Path != "" {
			best.Name = best.Path
		}
		equal(t, words, best.Connection+" "+best.Name, want)
	}
	holds(t, lt.Do(t, w.Chief, api.ReadResource, api.ReadResourceInput{Handle: "billing", Turn: "t1"}).Message, "${BILLING_KEY}")
	dry := func(in api.CallInput) api.CallInput { return with(in, func(in *api.CallInput) { in.DryRun = true }) }
	holds(t, w.Refused(dry(lt.Request("biling", "GET", "/invoices")), api.CodeNotFound).Message, "billing")
	holds(t, w.Refused(dry(lt.Use("helpdesk", "close_tickets", "")), api.CodeNotFound).Message, "close_ticket")
	holds(t, w.Refused(dry(bill("POST", "/invoices", `{"customer":"Acme"}`)), api.CodeInvalidArguments).Message, "amount_cents")
	equal(t, "a good write", w.Call(dry(bill("POST", "/invoices/in_1001/void", "")), api.Allowed).Access, api.NeedsApproval)
}

func TestADocumentIsRefreshedAndItsOutsideReferencesAreNotFetched(t *testing.T) {
	l, w := start(t)
	documents := make(chan string, 3)
	address := l.Mount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "what was fetched", r.URL.Path, "/openapi.json")
		_, _ = io.WriteString(w, <-documents)
	}))
	document := func(paths string) string {
		return `{"openapi":"3.1.0","info":{"title":"T","version":"1"},"paths":{` + paths + `}}`
	}
	documents <- document(`"/a":{"get":{"operationId":"a"}},"/far":{"$ref":"` + address + `/other.json#/x"}`)
	lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{
		Name: "App", Type: api.TypeAPI, URL: api.Secret(address), APISettings: api.APISettings{OpenAPI: []byte(strconv.Quote(address + "/openapi.json"))},
	})
	holds(t, jsonOf(t, lt.Do(t, w.Manage, api.ReadResource, api.ReadResourceInput{Handle: "app"}).Skipped), "/far")

	documents <- "<html>Not here</html>"
	equal(t, "a bad refresh", lt.Try(t, w.Manage, api.RefreshTools, api.HandleInput{Handle: "app"}), api.CodeInvalid)
	documents <- document(`"/b":{"post":{"operationId":"b"}}`)
	diff := lt.Do(t, w.Manage, api.RefreshTools, api.HandleInput{Handle: "app"})
	equal(t, "the differences", fmt.Sprint(diff.Added, diff.Removed), "[b] [a]")
}

func TestADocumentTooLargeForOneRequestIsImportedInTheBackground(t *testing.T) {
	l, w := start(t)
	var paths []string
	for i := range 800 {
		paths = append(paths, fmt.Sprintf(`"/p%d":{"post":{"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/Big"}}}}}}`, i))
	}
	document := `{"openapi":"3.0.0","info":{"title":"T","version":"1"},"paths":{` + strings.Join(paths, ",") +
		`},"components":{"schemas":{"Big":{"type":"string","enum":["` + strings.Repeat(strings.Repeat("x", 300)+`","`, 50) + `x"]}}}}`
	connectMirror(l, w, api.AddConnectionInput{APISettings: api.APISettings{OpenAPI: []byte(document)}})
	equal(t, "importing", connectionOf(w.Person, "mirror").Importing, true)
	l.Advance(time.Minute)
	l.Run(api.ImportOpenAPI.Action)
	c := connectionOf(w.Person, "mirror")
	equal(t, "afterwards", fmt.Sprint(c.Importing, c.Tools, c.Problem), "false 800")
}

func TestAKeyInTheAddressIsASignInWhateverElseIsDropped(t *testing.T) {
	l, w := start(t)
	made := lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "App", Type: api.TypeAPI, URL: api.Secret(l.AppsURL + "/v1?api_key=" + lt.AppKey)})
	equal(t, "when added", made.Connection.SignIn, api.SignInToken)
	updated := lt.Do(t, w.Manage, api.UpdateAPI, api.UpdateAPIInput{Handle: "app", Auth: &api.APIAuth{Kind: "none"}})
	equal(t, "with no automatic sign-in", updated.Connection.SignIn, api.SignInToken)
}
