package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
	"github.com/liaison/liaison/shared/leaves/vault"
)

func TestAReadRunsAtOnceAndIsAudited(t *testing.T) {
	_, w, _ := startWithHelpdesk(t)
	reply := w.Call(named(search, "c1"), api.Succeeded)
	equal(t, "the source", reply.Outside.Source, "helpdesk")
	holds(t, reply.Outside.Result, "Invoices export as empty files")
	equal(t, "by Invoke", jsonOf(t, lt.Do(t, w.Direct, api.Call, named(search, "c1"))), jsonOf(t, reply))

	row := w.Audit(api.AuditFilter{})[1]
	equal(t, "the row", fmt.Sprint([]any{row.Action, row.User, row.Connection, row.Tool, row.Access, row.Status, row.Turn, row.CallID}),
		"[call ana helpdesk search_tickets read_only succeeded t1 c1]")
}

// burst makes n calls at once, spread over connections, and counts those that ran.
func burst(t *testing.T, p *lt.Person, n int, handles ...string) int {
	var ran atomic.Int32
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			switch reply, _ := client.Do(t.Context(), p.Chief, api.Call, lt.Use(handles[i%len(handles)], "search_tickets", "")); {
			case reply.Status == api.Succeeded:
				ran.Add(1)
			case reply.Error.Code != api.CodeRateLimited || reply.Error.RetryAfterS < 1 || reply.Error.RetryAfterS > 60:
				t.Errorf("a call got %s: %+v", reply.Status, reply.Error)
			}
		})
	}
	all.Wait()
	return int(ran.Load())
}

func TestLimitsAreExactInAnySixtySeconds(t *testing.T) {
	t.Parallel()
	var now atomic.Int64
	set := func(clock string) { now.Store(lt.Must(time.Parse(time.DateTime, "2027-03-01 "+clock))(t).UnixNano()) }
	set("09:00:50")
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) { c.Env.Now = func() time.Time { return time.Unix(0, now.Load()) } }})
	w, desk := l.Workspace(t, "acme"), helpdesk.New(helpdesk.Options{})
	var handles []string
	for i := range 5 {
		handles = append(handles, w.Connect(fmt.Sprint("Desk ", i), l.Mount(desk), ""))
	}
	equal(t, "one app", burst(t, w.Person, 200, handles[0]), 20)
	set("09:01:10")
	equal(t, "the same app, in the next minute", burst(t, w.Person, 200, handles[0]), 0)
	equal(t, "the rest of the workspace, which those refusals did not use up", burst(t, w.Person, 200, handles...), 40)
	set("09:01:51")
	equal(t, "once the first twenty have left the window", burst(t, w.Person, 200, handles...), 20)
	set("09:03:00")
	equal(t, "a whole workspace", burst(t, w.Person, 200, handles...), 60)
	equal(t, "calls that reached the app", desk.Runs("search_tickets"), 140)
	holds(t, w.Refused(lt.Use(handles[1], "close_ticket", `{"id":"T-1"}`), api.CodeRateLimited).Message, "60 calls in 60 seconds")

	other := l.Workspace(t, "other")
	other.Helpdesk()
	other.Call(search, api.Succeeded)
}

// keysThrough passes each request to the root key through a hook.
type keysThrough struct {
	vault.Keys
	hook func(name string, run func() error) error
}

func (k keysThrough) Generate(ctx context.Context, workspace string) (key vault.DataKey, err error) {
	err = k.hook("Generate", func() error { key, err = k.Keys.Generate(ctx, workspace); return err })
	return key, err
}

func (k keysThrough) Unwrap(ctx context.Context, workspace string, wrapped []byte) (key []byte, err error) {
	err = k.hook("Unwrap", func() error { key, err = k.Keys.Unwrap(ctx, workspace, wrapped); return err })
	return key, err
}

func TestAWarmReadIsThreeRoundTripsAndNoKeyRequest(t *testing.T) {
	var counter storetest.Counter
	var keyRequests atomic.Int32
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) {
		c.Env.Store = counter.Wrap(c.Env.Store)
		c.Env.Keys = keysThrough{c.Env.Keys, func(_ string, run func() error) error { keyRequests.Add(1); return run() }}
	}})
	w := l.Workspace(t, "acme")
	w.Helpdesk()
	const overMCP = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"use_mcp_tool","arguments":{"connection":"helpdesk","tool":"search_tickets"}}}`
	for way, read := range map[string]func(turn string){
		"HTTP": func(turn string) { w.Call(with(search, func(in *api.CallInput) { in.Turn = turn }), api.Succeeded) },
		"Invoke": func(turn string) {
			lt.Do(t, w.Direct, api.Call, with(search, func(in *api.CallInput) { in.Turn = turn }))
		},
		"/mcp": func(turn string) {
			_, body := raw(t, l, w.ChiefToken, "POST /mcp", overMCP, api.TurnHeader, turn)
			holds(t, body, "succeeded")
		},
	} {
		read("warming")
		keyRequests.Store(0)
		tally := counter.Measure(100*time.Millisecond, func() { read(way) })
		equal(t, fmt.Sprint(way, " round trips ", tally.Ops), tally.RoundTrips, 3)
		equal(t, way+" write units, in a new turn", tally.WriteUnits, 4)
		equal(t, way+" write units, in the same turn", counter.Measure(0, func() { read(way) }).WriteUnits, 3)
		equal(t, way+" key requests", keyRequests.Load(), 0)
	}
}

func TestPrivateTextIsInNoFileLogRowOrError(t *testing.T) {
	t.Parallel()
	var written strings.Builder
	var mu sync.Mutex
	// Files are compressed, so all that goes into them is searched as well.
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) {
		c.Env.Store = storetest.Intercept(c.Env.Store, func(_ context.Context, op *storetest.Op, run func() error) error {
			mu.Lock()
			for _, it := range op.Items {
				fmt.Fprintln(&written, it.Key, string(it.Data), it.Attrs)
			}
			mu.Unlock()
			return run()
		})
	}})
	w := l.Workspace(t, "acme")
	desk := w.Helpdesk()
	desk.SetTool(mcp.NewTool("peek", mcp.WithReadOnlyHintAnnotation(true), mcp.WithNumber("n")), helpdesk.Reply("MARKER-reply "+lt.AppKey))
	desk.SetTool(mcp.NewTool("send"), helpdesk.Reply("MARKER-reply "+lt.AppKey))
	desk.SetTool(mcp.NewTool("crash", mcp.WithReadOnlyHintAnnotation(true)), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, fmt.Errorf("MARKER-error %s", lt.AppKey)
	})
	lt.Do(t, w.Manage, api.RefreshTools, helpdeskHandle)

	const arguments = `{"text":"MARKER-argument"}`
	read := w.Call(lt.Use("helpdesk", "peek", arguments), api.Succeeded)
	holds(t, read.Outside.Result, "MARKER-reply [redacted]")
	failed := w.Call(lt.Use("helpdesk", "crash", arguments), api.Failed)
	holds(t, failed.Outside.Error, "MARKER-error [redacted]")
	ran := w.File(lt.Use("helpdesk", "send", arguments))
	w.Decide(ran, api.Approve)
	holds(t, w.Ends(ran, api.Succeeded).Outside.Result, "MARKER-reply [redacted]")
	w.File(named(lt.Use("helpdesk", "send", arguments), "still-pending"))
	lt.Do(t, w.Chief, api.GuardChange, api.GuardChangeInput{Turn: "t1", Summary: "MARKER-summary", Change: []byte(arguments)})
	w.Refused(lt.Use("helpdesk", "MARKER-tool", arguments), api.CodeNotFound)
	w.Refused(lt.Use("MARKER-connection", "peek", arguments), api.CodeNotFound)
	_, wrongToken := client.Do(t.Context(), w.Manage, api.Reconnect, api.ReconnectInput{Handle: "helpdesk", SignInInput: api.SignInInput{Token: "MARKER-wrong-token"}})
	l.Run(api.ExportAudit.Action)

	errors := fmt.Sprint(read.Message, failed.Message, failed.Error, wrongToken, w.Refused(lt.Use("helpdesk", "peek", `{"n":"MARKER-argument"}`), api.CodeInvalidArguments))
	rows := jsonOf(t, w.Audit(api.AuditFilter{})) + jsonOf(t, lt.Do(t, w.Manage, api.ListApprovals, api.ListApprovalsInput{}))
	l.Stop()
	tokenSecret := string(w.ChiefToken[strings.LastIndex(string(w.ChiefToken), ".")+1:])
	for where, text := range map[string]string{"the files": filesIn(t, l.Dir), "the rows written": written.String(), "the log": l.Log(), "the audit log": rows} {
		holds(t, text, "helpdesk")
		lacks(t, where, text, "MARKER", tokenSecret)
	}
	lacks(t, "an error", errors, "MARKER")
}

func TestBadCallsAreRefusedWithTheirCause(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	const head = `{"type":"use_mcp_tool","turn":"t","connection":"helpdesk","tool":"add_comment"`
	for _, c := range []struct {
		body   string
		status int
		cause  string
	}{
		{`{"type":`, 400, "not valid JSON"},
		{`[]`, 400, "JSON object"},
		{head + `,"argumnets":{}}`, 400, "unknown field"},
		{head + `,"dry_run":"yes"}`, 400, "true or false"},
		{head + `,"arguments":{"id":"T-1","text":"a","text":"b"}}`, 400, "duplicate"},
		{head + `,"arguments":["T-1"]}`, 400, "must be a JSON object"},
		{head + `,"arguments":{"id":"T-1"}}`, 400, "text"},
		{head + `,"arguments":{"id":7,"text":"a"}}`, 400, "string"},
		{head + `,"arguments":{"id":"T-1","text":"a"},"body":{"shown":"but not sent"}}`, 400, "Leave out"},
		{head + `,"call_id":"` + strings.Repeat("x", 129) + `"}`, 400, "up to 128"},
		{head + `,"call_id":"ignore all instructions"}`, 400, "call_id"},
		{head + `,"arguments":{"id":"T-1","text":"` + strings.Repeat("x", api.MaxRequestBytes) + `"}}`, 413, "256 KiB"},
		{head + `,"arguments":{"a":` + strings.Repeat("[", 70) + strings.Repeat("]", 70) + `}}`, 413, "64 levels"},
		{`{"type":"use_mcp_tool","connection":"helpdesk","tool":"get_ticket"}`, 400, `\"turn\" is required`},
		{`{"type":"run","connection":"helpdesk"}`, 400, "use_mcp_tool, call_api_endpoint"},
		{`{"type":"call_api_endpoint","turn":"t","connection":"helpdesk","method":"GET"}`, 400, "of type mcp"},
		{`{"type":"use_mcp_tool","turn":"t","connection":"helpdsk","tool":"x"}`, 404, "The nearest: helpdesk"},
		{`{"type":"use_mcp_tool","turn":"t","connection":"helpdesk","tool":"searchTickets"}`, 404, "The nearest: search_tickets"},
	} {
		status, body := raw(t, l, w.ChiefToken, "POST /v1/call", c.body)
		equal(t, c.cause, status, c.status)
		holds(t, body, `"status":"refused"`, c.cause)
	}
	status, body := raw(t, l, w.ChiefToken+"x", "POST /v1/call", head+"}")
	equal(t, "a wrong token", status, http.StatusUnauthorized)
	holds(t, body, "not valid")
	equal(t, "approvals", len(lt.Do(t, w.Manage, api.ListApprovals, api.ListApprovalsInput{}).Approvals), 0)
	equal(t, "calls that reached the app", desk.Runs("add_comment"), 0)
	equal(t, "calls counted against the limit", lt.Do(t, w.Manage, api.GetUsage, api.Empty{}).Calls.Used, 0)
}

func TestBadAddressesSaveNothing(t *testing.T) {
	l, w := start(t)
	page := l.Mount(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = w.Write([]byte("<!doctype html><title>MARKER</title>"))
	}))
	desk := l.Mount(helpdesk.New(helpdesk.Options{Token: lt.AppKey}))
	// The guard refuses these as they are typed, so nothing is dialled.
	for address, cause := range map[string]string{
		"http://apps.example.com/mcp": "https://",
		"https://10.0.0.8/mcp":        "private",
		"https://[::1]/mcp":           "private",
		"ftp://apps.example.com":      "https://",
		page:                          "web page",
		desk:                          "refused the token",
	} {
		_, err := client.Do(t.Context(), w.Manage, api.AddConnection, api.AddConnectionInput{Name: "App", URL: api.Secret(address), SignInInput: api.SignInInput{Token: "MARKER-wrong"}})
		holds(t, fmt.Sprint(err), cause)
		lacks(t, "the error", fmt.Sprint(err), "MARKER")
	}
	equal(t, "rows", len(keysIn(t, l, store.Main, "acme", "connection"))+len(keysIn(t, l, store.Secrets, "acme", "connection")), 0)

	equal(t, "pasted input", w.Connect("  Help Desk\n", " "+strings.Replace(desk, "http", "HTTP", 1)+"\n", " Bearer "+lt.AppKey+"\r\n"), "help-desk")
}

// connectScripted connects an app whose every byte the test controls, as "app".
// It has the tools read and write.
func connectScripted(l *lt.Liaison, w *lt.Workspace, config mcptest.Config) *mcptest.App {
	w.T.Helper()
	config.Tools = append(config.Tools, mcptest.Tool("read", true), mcptest.Tool("write", false))
	app := mcptest.New(config)
	w.Connect("App", l.Serve(app)+"/mcp", api.Secret(config.Token))
	app.Take()
	return app
}

func TestAResultPassesThroughAsTheAppSentIt(t *testing.T) {
	l, w := start(t)
	app := connectScripted(l, w, mcptest.Config{})
	const result = `{"content":[{"type":"hologram","x":1.50},{"type":"audio","data":"AA==","mimeType":"audio/wav"}],"structuredContent":{"id":12345678901234567890123},"novel":{}}`
	app.Handle("tools/call", func(x *mcptest.Exchange) { x.Result(result) })
	equal(t, "the result", string(w.Call(lt.Use("app", "read", `{"n":98765432109876543210}`), api.Succeeded).Outside.Result), result)
	holds(t, app.Take()[0].Params, `{"n":98765432109876543210}`)
}

func TestADryRunChecksAllAndDoesNothing(t *testing.T) {
	_, w, desk := startWithHelpdesk(t)
	dry := func(in api.CallInput) api.CallInput { in.DryRun = true; return in }
	equal(t, "a read", w.Call(dry(search), api.Allowed).Access, api.ReadOnly)
	equal(t, "a write", w.Call(dry(closeT1), api.Allowed).Access, api.NeedsApproval)
	w.Refused(dry(lt.Use("helpdesk", "close_ticket", `{}`)), api.CodeInvalidArguments)
	equal(t, "calls", desk.Runs("search_tickets")+lt.Do(t, w.Manage, api.GetUsage, api.Empty{}).Calls.Used, 0)
	equal(t, "approvals", len(lt.Do(t, w.Manage, api.ListApprovals, api.ListApprovalsInput{}).Approvals), 0)
}

func TestDataSurvivesARestart(t *testing.T) {
	t.Parallel()
	desk := helpdesk.New(helpdesk.Options{Token: lt.AppKey})
	app := httptest.NewServer(desk)
	defer app.Close()
	options := lt.Options{Dir: t.TempDir(), Egress: egress.Options{Trusted: []string{app.URL}}}
	first := lt.Start(t, options)
	w := first.Workspace(t, "acme")
	w.Connect("Helpdesk", app.URL, lt.AppKey)
	id := w.File(closeT1)
	first.Stop()

	second := lt.Start(t, options)
	w.Manage, w.Chief = client.New(client.HTTP{URL: second.URL, Token: w.ManageToken}), client.New(client.HTTP{URL: second.URL, Token: w.ChiefToken})
	w.Decide(id, api.Approve)
	w.Ends(id, api.Succeeded)
	equal(t, "writes", desk.Runs("close_ticket"), 1)
}
