package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
	"github.com/liaison/liaison/shared/leaves/store"
)

var readOnly = mcp.WithReadOnlyHintAnnotation(true)

func TestOnlyAnExactClaimIsReadOnlyAndABadToolCostsOnlyItself(t *testing.T) {
	l, w := start(t)
	const schema = `{"type":"object","properties":{"n":{"maximum":18446744073709551615},"any":{}},"x-novel":1}`
	tool := func(name, annotations string) string {
		return fmt.Sprintf(`{"name":%q,"inputSchema":%s,"annotations":%s}`, name, schema, annotations)
	}
	connectScripted(l, w, mcptest.Config{Tools: []string{
		tool("exact", `{"readOnlyHint":true}`), tool("text", `{"readOnlyHint":"true"}`), tool("shouted", `{"READONLYHINT":true}`), `{"name":7}`,
	}})
	page := lt.Do(t, w.Chief, api.ReadResource, api.ReadResourceInput{Handle: "app", Turn: "t", Access: api.ReadOnly})
	equal(t, "read-only tools", fmt.Sprint(page.Total, page.Tools[0].Name, page.Tools[1].Name), "2exactread")
	equal(t, "the schema", string(page.Tools[0].InputSchema), schema)
	equal(t, "skipped", len(page.Skipped), 1)
}

func TestARefreshShowsItsDifferencesAndLoosensNothing(t *testing.T) {
	_, w, desk := startWithHelpdesk(t)
	refresh := func() api.Differences { return lt.Do(t, w.Manage, api.RefreshTools, helpdeskHandle) }
	override(w.Person, api.ReadOnly, "add_comment")
	desk.SetTool(mcp.NewTool("count_tickets", readOnly), helpdesk.Reply("5"))
	desk.RemoveTool("create_ticket")
	desk.ChangeTool("close_ticket", readOnly)
	desk.ChangeTool("add_comment", mcp.WithDescription("Now also emails everyone."))
	w.Refused(lt.Use("helpdesk", "count_tickets", ""), api.CodeNotFound)

	diff := refresh()
	equal(t, "the differences", fmt.Sprint(diff.Added, diff.Removed, diff.Changed, diff.Held), "[count_tickets] [create_ticket] [add_comment close_ticket] [close_ticket]")
	w.Call(lt.Use("helpdesk", "count_tickets", ""), api.Succeeded)
	desk.SetTool(mcp.NewTool("create_ticket", readOnly), helpdesk.Reply("made"))
	refresh()
	for _, name := range []string{"close_ticket", "add_comment", "create_ticket"} {
		equal(t, name, toolOf(w.Person, "helpdesk", name).Access, api.NeedsApproval)
	}
	override(w.Person, api.ReadOnly, "close_ticket")
	w.Call(closeT1, api.Succeeded)
	override(w.Person, api.Off, "close_ticket", "get_ticket")
	w.Refused(closeT1, api.CodeToolOff)

	desk.SetToken("revoked")
	equal(t, "a refresh that fails", lt.Try(t, w.Manage, api.RefreshTools, helpdeskHandle), api.CodeNeedsSignIn)
	c := connectionOf(w.Person, "helpdesk")
	equal(t, "afterwards", fmt.Sprint(c.Tools, " ", c.Status), "6 needs_sign_in")
}

func TestTheDailyCheckGuardsAToolThatStoppedClaimingToRead(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	check := func() bool {
		l.Advance(25 * time.Hour)
		l.Run(api.CheckTools.Action)
		return connectionOf(w.Person, "helpdesk").Drifted
	}
	equal(t, "flagged with no change", check(), false)
	desk.ChangeTool("search_tickets", mcp.WithReadOnlyHintAnnotation(false))
	equal(t, "flagged", check(), true)
	w.File(search)
	w.Call(lt.Use("helpdesk", "get_ticket", `{"id":"T-1"}`), api.Succeeded)
}

func TestDisconnectReconnectAndRemove(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	override(w.Person, api.Off, "close_ticket")
	w.Call(search, api.Succeeded)
	equal(t, "its status", lt.Do(t, w.Manage, api.Disconnect, helpdeskHandle).Connection.Status, api.Disconnected)
	equal(t, "secrets left", len(keysIn(t, l, store.Secrets, "acme", "connection")), 0)
	w.Refused(search, api.CodeDisconnected)

	desk.SetToken("a-second-token")
	again := api.ReconnectInput{Handle: "helpdesk", SignInInput: api.SignInInput{Token: "a-second-token"}}
	elsewhere := with(again, func(in *api.ReconnectInput) { in.URL = api.Secret(l.Serve(desk)) })
	equal(t, "another origin", lt.Try(t, w.Manage, api.Reconnect, elsewhere), api.CodeInvalid)
	lt.Do(t, w.Manage, api.Reconnect, again)
	l.Sweep(time.Hour)
	w.Call(search, api.Succeeded)
	w.Refused(closeT1, api.CodeToolOff)

	lt.Do(t, w.Manage, api.RemoveConnection, helpdeskHandle)
	equal(t, "secrets left", len(keysIn(t, l, store.Secrets, "acme", "connection")), 0)
	w.Refused(search, api.CodeNotFound)
}

func TestASealedValueOpensOnlyInItsOwnRow(t *testing.T) {
	t.Parallel()
	l := lt.Start(t, lt.Options{Faulty: true})
	w, db := l.Workspace(t, "acme"), l.Config.Env.Store
	w.Helpdesk()
	other := connectScripted(l, w, mcptest.Config{})
	key := func(handle string) store.Key {
		return store.In(store.Secrets, "acme", "connection", handle, "credentials")
	}
	from, to := lt.Must(db.Get(t.Context(), key("helpdesk")))(t), lt.Must(db.Get(t.Context(), key("app")))(t)
	generation := len(store.NewRev())
	to.Data, to.Rev = append(to.Data[:generation:generation], from.Data[generation:]...), store.NewRev()
	if err := db.Put(t.Context(), to, store.Always); err != nil {
		t.Fatal(err)
	}
	w.Refused(lt.Use("app", "read", ""), api.CodeUnavailable)
	equal(t, "requests", len(other.Take()), 0)
}

func TestToolsArePagedToFitAModel(t *testing.T) {
	l, w := start(t)
	var tools []string
	for i := range 300 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%03d","description":%q,"inputSchema":{"type":"object"}}`, i, strings.Repeat("word ", 400)))
	}
	app := connectScripted(l, w, mcptest.Config{Tools: tools})
	in, seen := api.ReadResourceInput{Handle: "app", Turn: "t"}, map[string]bool{}
	second := lt.Do(t, w.Chief, api.ReadResource, in).Next
	for more := true; more; more = in.Next != "" {
		page := lt.Do(t, w.Chief, api.ReadResource, in)
		equal(t, "a page is over 64 KiB", len(jsonOf(t, page)) > 64<<10, false)
		for _, tool := range page.Tools {
			seen[tool.Name] = true
		}
		in.Next = page.Next
	}
	equal(t, "tools", len(seen), 302)

	app.SetTools(tools[1:]...)
	lt.Do(t, w.Manage, api.RefreshTools, api.HandleInput{Handle: "app"})
	in.Next = second
	equal(t, "reading on after a refresh", lt.Try(t, w.Chief, api.ReadResource, in), api.CodeConflict)
}
