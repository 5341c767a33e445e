package liaisontest

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
	"time"

	"github.com/liaison/liaison/infra/samples/billing"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// Client is one person's way to Liaison.
type Client = client.Client

// AppKey is the key that the sample apps take. Tests search for it.
const AppKey = "MARKER-app-key-5f2c9a71"

// Stage is a Liaison however it is run, with a place for apps that it can reach.
type Stage struct {
	// URL is its HTTP API.
	URL string
	// Host invokes its functions with the host's rights.
	Host func(workspace, user string) *Client
	// Apps is served at AppsURL.
	Apps    *http.ServeMux
	AppsURL string
}

// Workspace is a workspace on the Pro plan. Its own methods act as ana, its owner.
type Workspace struct {
	*Person
	Stage Stage
	ID    string
}

// Person is a member, and each of their ways in.
type Person struct {
	T    testing.TB
	User string
	// Direct is the host's Invoke, naming the person.
	Direct *Client
	// Manage and Chief hold a manage token and an assistant token.
	Manage, Chief           *Client
	ManageToken, ChiefToken api.Secret

	url string
}

// Workspace creates a workspace.
func (s Stage) Workspace(t testing.TB, id string) *Workspace {
	t.Helper()
	Do(t, s.Host(id, ""), api.PutWorkspace, api.PutWorkspaceInput{Name: "Acme", Plan: api.PlanPro, Enabled: true})
	w := &Workspace{Stage: s, ID: id, Person: &Person{T: t}}
	w.Person = w.Member("ana", api.RoleOwner)
	return w
}

// Member adds a member, with a token of each scope.
func (w *Workspace) Member(id string, role api.Role, capabilities ...string) *Person {
	t := w.T
	t.Helper()
	Do(t, w.Stage.Host(w.ID, ""), api.PutMember, api.Member{
		ID: id, Name: strings.ToUpper(id[:1]) + id[1:], Email: id + "@acme.example", Role: role, Capabilities: capabilities,
	})
	p := &Person{T: t, User: id, Direct: w.Stage.Host(w.ID, id), url: w.Stage.URL}
	p.ManageToken = Do(t, p.Direct, api.CreateToken, api.CreateTokenInput{Name: "Scripts", Scope: api.TokenManage}).Token
	p.ChiefToken = Do(t, p.Direct, api.CreateToken, api.CreateTokenInput{Name: "Chief", Scope: api.TokenAssistant}).Token
	p.Manage, p.Chief = client.New(client.HTTP{URL: p.url, Token: p.ManageToken}), client.New(client.HTTP{URL: p.url, Token: p.ChiefToken})
	return p
}

// Settings replaces the workspace's settings.
func (w *Workspace) Settings(in api.PutWorkspaceInput) {
	w.T.Helper()
	Do(w.T, w.Direct, api.PutWorkspace, in)
}

// Mount serves an app under a new path of the stage's origin, and returns its address.
func (s Stage) Mount(app http.Handler) string {
	// Short, or it would be taken for a key.
	path := "/" + strings.ToLower(rand.Text()[:8])
	s.Apps.Handle(path, app)
	s.Apps.Handle(path+"/", http.StripPrefix(path, app))
	return s.AppsURL + path
}

// Connect connects an MCP app, and returns its handle.
func (p *Person) Connect(name, url string, token api.Secret) string {
	p.T.Helper()
	return Do(p.T, p.Manage, api.AddConnection, api.AddConnectionInput{Name: name, URL: api.Secret(url), SignInInput: api.SignInInput{Token: token}}).Connection.Handle
}

// Helpdesk starts a sample helpdesk and connects it as "helpdesk".
func (w *Workspace) Helpdesk() *helpdesk.Server {
	w.T.Helper()
	app := helpdesk.New(helpdesk.Options{Token: AppKey})
	w.Connect("Helpdesk", w.Stage.Mount(app), AppKey)
	return app
}

// Billing starts a sample billing API and connects it as "billing", with its key as BILLING_KEY.
func (w *Workspace) Billing() *billing.Server {
	w.T.Helper()
	app := billing.New(billing.Options{Token: AppKey})
	address := w.Stage.Mount(app)
	Do(w.T, w.Manage, api.AddConnection, api.AddConnectionInput{
		Name: "Billing", Type: api.TypeAPI, URL: api.Secret(address),
		SignInInput: api.SignInInput{Credentials: []api.Credential{{Name: "BILLING_KEY", Value: AppKey}}},
		APISettings: api.APISettings{OpenAPI: []byte(`"` + address + `/openapi.yaml"`)},
	})
	return app
}

// Do carries out an action, which must succeed.
func Do[In, Out any](t testing.TB, c *Client, op api.Op[In, Out], in In) Out {
	t.Helper()
	out, err := client.Do(t.Context(), c, op, in)
	if err != nil {
		t.Fatalf("%s: %s: %v", op.Name, api.CodeOf(err), err)
	}
	return out
}

// Try carries out an action, and returns its error's code, or "".
func Try[In, Out any](t testing.TB, c *Client, op api.Op[In, Out], in In) api.Code {
	_, err := client.Do(t.Context(), c, op, in)
	return api.CodeOf(err)
}

// Use is a call to an MCP tool, in the turn t1.
func Use(connection, tool, arguments string) api.CallInput {
	in := api.CallInput{Turn: "t1", Step: api.Step{Type: api.UseMCPTool, Connection: connection, Tool: tool}}
	if arguments != "" {
		in.Arguments = []byte(arguments)
	}
	return in
}

// Request is a call to an API, in the turn t1.
func Request(connection, method, path string) api.CallInput {
	return api.CallInput{Turn: "t1", Step: api.Step{Type: api.CallAPIEndpoint, Connection: connection, Method: method, Path: path}}
}

// Call has Chief make a call, which must end in the given status.
func (p *Person) Call(in api.CallInput, want api.Status) api.CallReply {
	p.T.Helper()
	reply, _ := client.Do(p.T.Context(), p.Chief, api.Call, in)
	if reply.Status != want {
		p.T.Fatalf("%s%s %s: got %s, want %s: %s", in.Tool, in.Method, in.Path, reply.Status, want, reply.Message)
	}
	return reply
}

// Refused has Chief make a call, which must be refused with the given code.
func (p *Person) Refused(in api.CallInput, want api.Code) api.Error {
	p.T.Helper()
	refusal := p.Call(in, api.Refused).Error
	if refusal.Code != want {
		p.T.Fatalf("%s%s %s: refused with %s, want %s: %s", in.Tool, in.Method, in.Path, refusal.Code, want, refusal.Message)
	}
	return *refusal
}

// File has Chief ask for a write, and returns the id of its approval.
func (p *Person) File(in api.CallInput) string {
	p.T.Helper()
	return p.Call(in, api.PendingApproval).Approval.ID
}

// Decide decides an approval.
func (p *Person) Decide(id string, d api.Decision) {
	p.T.Helper()
	Do(p.T, p.Manage, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: d})
}

// Approval is where an approval stands now, as Chief finds it.
func (p *Person) Approval(id string) api.GetApprovalReply {
	p.T.Helper()
	return Do(p.T, p.Chief, api.GetApproval, api.GetApprovalInput{ID: id, Turn: "t1"})
}

// Ends waits for an approval to end, which must be in the given status.
func (p *Person) Ends(id string, want api.Status) api.GetApprovalReply {
	p.T.Helper()
	reply := p.Approval(id)
	for deadline := time.Now().Add(time.Minute); reply.Approval.EndedAt.IsZero() && time.Now().Before(deadline); reply = p.Approval(id) {
		time.Sleep(5 * time.Millisecond)
	}
	if reply.Status != want {
		p.T.Fatalf("the approval is %s, want %s: %s", reply.Status, want, reply.Message)
	}
	return reply
}

// Audit returns the newest rows of the log that match.
func (p *Person) Audit(f api.AuditFilter) []api.AuditRow {
	p.T.Helper()
	return Do(p.T, p.Manage, api.ListAudit, api.ListAuditInput{AuditFilter: f, PageInput: api.PageInput{Limit: 1000}}).Rows
}

// Browser returns an HTTP client that is signed in to the console as the person.
func (p *Person) Browser() *http.Client {
	p.T.Helper()
	browser := &http.Client{Jar: Must(cookiejar.New(nil))(p.T)}
	if status, page := Get(p.T, browser, Do(p.T, p.Direct, api.CreateSignInLink, api.CreateSignInLinkInput{}).URL); status != http.StatusOK {
		p.T.Fatalf("the sign-in link gave %d: %s", status, page)
	}
	return browser
}

// SignIn takes the person through a notes app's window, as an account there.
func (p *Person) SignIn(handle, account string) {
	p.T.Helper()
	window := Do(p.T, p.Manage, api.StartSignIn, api.HandleInput{Handle: handle}).URL
	back := Must(notes.Allow(p.T.Context(), window, account))(p.T)
	if status, page := Get(p.T, p.Browser(), back.String()); status != http.StatusOK {
		p.T.Fatalf("the return from the app gave %d: %s", status, page)
	}
}

// Get fetches a page.
func Get(t testing.TB, c *http.Client, url string) (int, string) {
	t.Helper()
	return Send(t, c, Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t))
}

// Send makes a request, and returns the reply's status and body.
func Send(t testing.TB, c *http.Client, r *http.Request) (int, string) {
	t.Helper()
	reply, err := c.Do(r) //nolint:gosec // tests name their own servers
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	return reply.StatusCode, string(Must(io.ReadAll(reply.Body))(t))
}
