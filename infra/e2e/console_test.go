package e2e_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/text/encoding/unicode"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/billing"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
)

// visitor is a browser with no script.
type visitor struct {
	t       *testing.T
	browser *http.Client
	console string
}

func visit(t *testing.T, l *lt.Liaison, p *lt.Person) visitor {
	return visitor{t, p.Browser(), l.URL + api.ConsolePath}
}

func (v visitor) get(path string, want int) string {
	v.t.Helper()
	status, page := lt.Get(v.t, v.browser, v.console+path)
	equal(v.t, path, status, want)
	return page
}

func (v visitor) send(path, kind string, body io.Reader, want int, header ...string) string {
	v.t.Helper()
	r := lt.Must(http.NewRequestWithContext(v.t.Context(), http.MethodPost, v.console+path, body))(v.t)
	r.Header.Set("Content-Type", kind)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	status, page := lt.Send(v.t, v.browser, r)
	equal(v.t, path, status, want)
	return page
}

func (v visitor) post(path string, form url.Values, want int, header ...string) string {
	v.t.Helper()
	return v.send(path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()), want, header...)
}

func TestMarkupStaysTextAndNoPageHoldsASecret(t *testing.T) {
	l, w := start(t)
	const markup = `"><script>alert(1)</script><img src=x onerror=alert(1)>`
	desk := helpdesk.New(helpdesk.Options{Token: lt.AppKey})
	desk.SetTool(mcp.NewTool("send", mcp.WithDescription(markup), mcp.WithString(markup)), helpdesk.Reply(markup+lt.AppKey))
	handle := w.Connect(markup, l.Mount(desk), lt.AppKey)
	w.Billing()
	lt.Do(t, w.Direct, api.PutMember, api.Member{ID: "ana", Name: markup, Role: api.RoleOwner})
	lt.Do(t, w.Manage, api.CreateToken, api.CreateTokenInput{Name: markup, Scope: api.TokenAssistant})
	write := func(text string) string {
		return w.File(lt.Use(handle, "send", jsonOf(t, map[string]string{markup: text})))
	}
	waiting, ended := write(markup+"\u202e\u200b"), write("")
	lt.Do(t, w.Manage, api.DecideApproval, api.DecideApprovalInput{ID: ended, Decision: api.Approve, Note: markup})
	w.Ends(ended, api.Succeeded)

	v, own := visit(t, l, w.Person), "/connections/"+handle
	for _, path := range []string{
		"/connections", own, own + "/tool?name=send", own + "/sharing", own + "/settings", own + "/reconnect", own + "?q=" + url.QueryEscape(markup),
		"/connections/billing/settings", "/connections/billing/api", "/approvals", "/approvals?view=history", "/approvals/" + waiting, "/approvals/" + ended, "/activity", "/tokens",
	} {
		page := v.get(path, http.StatusOK)
		holds(t, page, "&lt;script&gt;")
		lacks(t, path, page, "<script>", "<img src=x", "MARKER", string(w.ChiefToken), "\u202e")
	}
	holds(t, v.get("/approvals", http.StatusOK), "U&#43;202E", "U&#43;200B")
}

func TestPagesCannotBeFramedOrPostedToFromElsewhere(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	v, id := visit(t, l, w.Person), w.File(closeT1)
	reply := lt.Must(v.browser.Do(lt.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, v.console, nil))(t)))(t) //nolint:bodyclose // on the next line
	defer reply.Body.Close()
	policy := reply.Header.Get("Content-Security-Policy")
	holds(t, policy, "default-src 'none'", "frame-ancestors 'none'")
	lacks(t, "the policy", policy, "unsafe", "*", "http")

	approve := url.Values{"id": {id}, "decision": {"approve"}}
	v.post("/approvals", approve, http.StatusForbidden, "Sec-Fetch-Site", "cross-site")
	v.post("/approvals", approve, http.StatusForbidden, "Sec-Fetch-Site", "same-site")
	v.post("/approvals", approve, http.StatusForbidden, "Origin", "https://other.example")
	status, _ := lt.Send(t, v.browser, lt.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, l.URL+"/v1/approvals/"+id+"/decision", strings.NewReader(`{"decision":"approve"}`)))(t))
	equal(t, "the API, with only the cookie", status, http.StatusUnauthorized)
	equal(t, "the approval", w.Approval(id).Status, api.PendingApproval)
}

func TestARefusedFormKeepsAllButItsSecrets(t *testing.T) {
	l, w := start(t)
	address := l.Mount(helpdesk.New(helpdesk.Options{Token: lt.AppKey}))
	page := visit(t, l, w.Person).post("/connect/mcp", url.Values{
		"name": {"Our desk"}, "url": {address}, "token": {"MARKER-wrong-token"}, "scope": {"shared"},
		"credential-name-0": {"EXTRA"}, "credential-value-0": {"MARKER-extra-value"},
	}, http.StatusBadRequest)
	holds(t, page, `value="Our desk"`, `value="`+address+`"`, `value="EXTRA"`, `value="shared" checked`, `role="alert"`)
	lacks(t, "the page", page, "MARKER")
}

func TestAnAPIIsSetUpAndKeptFromTheConsole(t *testing.T) {
	l, w := start(t)
	v := visit(t, l, w.Person)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range map[string]string{"name": "Billing", "url": l.Mount(billing.New(billing.Options{Token: lt.AppKey})), "auth": "none"} {
		equal(t, name, form.WriteField(name, value), nil)
	}
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	lt.Must(io.WriteString(lt.Must(form.CreateFormFile("openapi_file", "api.yaml"))(t), lt.Must(utf16.String(billing.OpenAPI))(t)))(t)
	equal(t, "the form", form.Close(), nil)
	holds(t, v.send("/connect/api", form.FormDataContentType(), &body, http.StatusOK), "/invoices/{id}/void")

	const own = "/connections/billing"
	v.post(own+"/credentials", url.Values{"credential-name-0": {"BILLING_KEY"}, "credential-value-0": {lt.AppKey}, "credential-allow-0": {"header"}}, http.StatusOK)
	find, rule := bill("POST", "/invoices/search", `{"text":"acme"}`), url.Values{"method": {"POST"}, "path": {"/invoices/search"}, "access": {"read_only"}}
	v.post(own+"/rules", rule, http.StatusOK)
	w.Call(find, api.Succeeded)
	rule.Del("access")
	v.post(own+"/rules", rule, http.StatusOK)
	w.File(find)
	holds(t, v.post(own+"/api", url.Values{"docs": {"Amounts are in yen."}}, http.StatusOK), "Amounts are in yen.", "/invoices/{id}/void")
	v.post(own+"/credentials/delete", url.Values{"name": {"BILLING_KEY"}}, http.StatusOK)
	w.Refused(find, api.CodeCredential)
}

func TestALinkToAnApprovalSurvivesSigningIn(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	link := w.Call(closeT1, api.PendingApproval).Approval.URL
	v := visitor{t, &http.Client{Jar: lt.Must(cookiejar.New(nil))(t)}, l.URL + api.ConsolePath}
	holds(t, v.get(strings.TrimPrefix(link, v.console), http.StatusOK), "Sign in to Liaison")
	_, page := lt.Get(t, v.browser, lt.Do(t, w.Direct, api.CreateSignInLink, api.CreateSignInLinkInput{}).URL)
	holds(t, page, "Request from", "close_ticket")
	v.post("/sign-out", nil, http.StatusOK)
	holds(t, v.get("/tokens", http.StatusOK), "Sign in to Liaison")
}

func TestNoCellOfTheDownloadIsAFormula(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	starts := []string{"=", "+", "-", "@"}
	for _, first := range starts {
		w.Call(with(search, func(in *api.CallInput) { in.Turn = first + "SUM(A1)" }), api.Succeeded)
	}
	file := visit(t, l, w.Person).get("/activity.csv?connection=helpdesk&status=succeeded", http.StatusOK)
	rows := lt.Must(csv.NewReader(strings.NewReader(strings.TrimPrefix(file, "\ufeff"))).ReadAll())(t)
	equal(t, "rows with the text", strings.Count(fmt.Sprint(rows), "SUM(A1)"), len(starts))
	for _, row := range rows {
		for _, cell := range row {
			equal(t, cell, cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r"), false)
		}
	}
}

func TestBelowProThePagesSayWhy(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	w.Settings(api.PutWorkspaceInput{Plan: api.PlanStarter, Enabled: true})
	v := visit(t, l, w.Person)
	holds(t, v.get("/connections", http.StatusOK), "Pro", "Helpdesk")
	holds(t, v.get("/connect/mcp", http.StatusForbidden), "Pro")
	holds(t, v.post("/connections/helpdesk/disconnect", nil, http.StatusOK), "is disconnected")
}
