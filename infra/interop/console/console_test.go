//go:build interop

package console_test

import (
	"context"
	"testing"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/billing"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
)

var search = lt.Use("helpdesk", "search_tickets", `{"customer":"Acme"}`)

func start(t *testing.T) (*lt.Liaison, *lt.Workspace) {
	l := lt.Start(t, lt.Options{})
	return l, l.Workspace(t, "acme")
}

func TestAnAppIsConnectedThroughItsOwnWindow(t *testing.T) {
	l, w := start(t)
	b := open(t, w.Person)
	b.sees("Connect your first app")
	b.inspect("empty")
	b.press("Connect an MCP app")
	b.fill("Name", "Notes")
	b.fill("Address", l.Serve(notes.New(notes.Options{}))+notes.Path)
	b.inspect("connect-mcp")
	b.press("Connect")
	b.sees("until someone signs in", "Every admin")
	b.inspect("needs-sign-in")

	opened := chromedp.WaitNewTarget(b.ctx, func(info *target.Info) bool { return info.Type == "page" })
	b.press("Sign in to Notes")
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithTargetID(<-opened))
	defer cancel()
	window := tab{t, ctx}
	window.sees("asks for")
	window.do(chromedp.Evaluate[chromedp.Void](`setTimeout(() => allow.click())`)) // the window closes itself
	b.sees("list_notes", "Connected")
	w.Call(lt.Use("notes", "list_notes", ""), api.Succeeded)
}

func TestAConnectionFromItsTokenToItsRemoval(t *testing.T) {
	l, w := start(t)
	ben, cleo := w.Member("ben", api.RoleMember, api.ManageAgents), w.Member("cleo", api.RoleMember, api.ManageAgents)
	desk, b := helpdesk.New(helpdesk.Options{Token: lt.AppKey}), open(t, w.Person)
	b.press("Connect an MCP app")
	b.fill("Name", "Helpdesk")
	b.fill("Address", l.Mount(desk))
	b.press("Connect")
	b.fill("Token", lt.AppKey) // the form asks for it, and has kept the rest
	b.inspect("connect-token")
	b.press("Connect")
	b.sees("Helpdesk is connected", "Read-only", "Needs approval")

	desk.SetTool(mcp.NewTool("merge_tickets", mcp.WithDescription("Merge two tickets.")), helpdesk.Reply("merged"))
	desk.RemoveTool("create_ticket")
	b.press("Refresh tools")
	b.sees("1 added, 1 removed")
	b.tick("merge_tickets")
	b.tick("close_ticket")
	b.inspect("tools")
	b.press("Off")
	b.sees("2 tools set to off")
	b.do(chromedp.Navigate(l.URL + "/console/connections/helpdesk/tool?name=search_tickets"))
	b.fill("customer", "Acme")
	b.press("Run")
	b.sees("In the words of", "Invoices export")
	b.inspect("tool")

	b.press("Helpdesk")
	b.press("Sharing")
	b.tick("Chosen people")
	b.tick("Ben")
	b.inspect("sharing")
	b.press("Save sharing")
	b.sees("Sharing is saved")
	ben.Call(search, api.Succeeded)
	cleo.Refused(search, api.CodeNotFound)

	b.press("Settings")
	b.press("Disconnect")
	b.sees("Every sign-in and credential stored for it is deleted")
	b.inspect("disconnect")
	b.press("Disconnect")
	b.sees("is disconnected")
	w.Refused(search, api.CodeDisconnected)
	b.press("Reconnect")
	b.fill("Token", lt.AppKey)
	b.inspect("reconnect")
	b.press("Reconnect")
	b.sees("Helpdesk is connected")
	w.Call(search, api.Succeeded)

	b.press("Settings")
	b.press("Remove")
	b.sees("be undone")
	b.press("Remove")
	b.sees("The connection is removed")
	w.Refused(search, api.CodeNotFound)
}

func TestAnAPIIsConnectedWithItsDocumentAndACredential(t *testing.T) {
	l, w := start(t)
	w.Helpdesk()
	address, b := l.Mount(billing.New(billing.Options{Token: lt.AppKey})), open(t, w.Person)
	b.press("Connect an API")
	for label, text := range map[string]string{"Name": "Billing", "Base URL": address, "Variable": "BILLING_KEY", "Value": lt.AppKey, "OpenAPI address": address + "/openapi.yaml"} {
		b.fill(label, text)
	}
	b.inspect("connect-api")
	b.press("Connect")
	b.sees("Billing is connected", "/invoices/{id}/void")
	b.inspect("operations")
	b.press("Docs")
	b.fill("Path", "/invoices/search")
	b.press("Read-only")
	b.sees("The rules are saved")
	b.inspect("rules")
	b.press("Settings")
	b.press("Add or replace")
	b.sees("${BILLING_KEY}")
	b.inspect("settings")
	b.press("Try a request")
	b.fill("Path", "/invoices")
	b.fill("Headers", "Authorization: Bearer ${BILLING_KEY}")
	b.press("Run")
	b.sees("in_1001")
	b.inspect("request")
	b.press("Integrations")
	b.sees("Who can use it")
	b.inspect("integrations")
}

func TestRequestsAreDecidedAndFollowedWithoutAReload(t *testing.T) {
	l, w := start(t)
	desk, ben := w.Helpdesk(), w.Member("ben", api.RoleMember, api.ManageAgents)
	ben.Call(search, api.Succeeded)
	closing := []string{ben.File(lt.Use("helpdesk", "close_ticket", `{"id":"T-2\u202e"}`)), ben.File(lt.Use("helpdesk", "close_ticket", `{"id":"T-3"}`))}
	w.File(lt.Use("helpdesk", "add_comment", `{"id":"T-1","text":"We have found the cause. A fix ships today."}`))
	b := open(t, w.Person)
	b.press("Agent Approvals")
	b.sees("A fix ships today", "U+202E", "had read text from helpdesk", "left")
	b.inspect("approvals")
	b.do(chromedp.Evaluate[chromedp.Void](`window.samePage = true`))
	b.press("Approve")
	b.sees("In the words of Helpdesk")
	b.tick("Select all")
	b.fill("Note for the selected", "Not yet")
	b.press("Deny selected")
	b.sees("“Not yet”")
	b.until("the same page, with no count", `window.samePage && document.getElementById("pending-count").hidden`)
	b.inspect("decided")
	for _, id := range closing {
		ben.Ends(id, api.Denied)
	}
	if desk.Runs("add_comment") != 1 || desk.Runs("close_ticket") != 0 {
		t.Error("the app did not see exactly the approved write")
	}

	desk.SetTool(mcp.NewTool("export_all"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(string(make([]byte, api.MaxReplyBytes))), nil
	})
	lt.Do(t, w.Manage, api.RefreshTools, api.HandleInput{Handle: "helpdesk"})
	b.visit(w.Call(lt.Use("helpdesk", "export_all", ""), api.PendingApproval).Approval.URL)
	b.press("Approve")
	b.sees("What to check")
	b.inspect("unknown")
	b.visit(l.URL + "/console/approvals?view=history")
	b.inspect("history")
	b.press("Activity")
	b.sees("Calls by outcome", "Use against limits", "search_tickets")
	b.inspect("activity")
	b.fill("Outcome", "Denied")
	b.until("the filtered log", `!document.getElementById("activity").innerText.includes("search_tickets")`)
	b.press("Tokens")
	b.fill("Name", "Laptop")
	b.inspect("tokens")
	b.press("Create token")
	b.sees("mcpServers", l.URL+"/mcp")
	b.inspect("token-created")
}

func TestEachRoleSeesItsOwnPart(t *testing.T) {
	l, w := start(t)
	w.Helpdesk()
	member := open(t, w.Member("cleo", api.RoleMember))
	member.sees("Helpdesk", "can’t call them for you")
	member.lacks("Connect an", "Approvals", "Activity")
	member.press("Helpdesk")
	member.sees("search_tickets")
	member.lacks("Refresh tools", "Select all")
	member.inspect("member")
	member.visit(l.URL + "/console/activity")
	member.sees("You can’t do that here")
	member.inspect("forbidden")

	guest := open(t, w.Member("gus", api.RoleGuest))
	guest.sees("Integrations are for staff")
	guest.inspect("guest")
	guest.visit(l.URL + "/console/connections/helpdesk")
	guest.lacks("search_tickets", "Helpdesk")

	w.Settings(api.PutWorkspaceInput{Name: "Acme", Plan: api.PlanStarter, Enabled: true})
	member.visit(l.URL + "/console")
	member.sees("Pro")
	member.inspect("below-pro")
}

func TestAMemberSignsInThroughOIDCAndAStrangerDoesNot(t *testing.T) {
	port := interop.FreePort(t)
	l := lt.Start(t, lt.Options{Egress: egress.Options{Trusted: []string{"http://127.0.0.1:" + port}}})
	w := l.Workspace(t, "acme")
	w.Helpdesk()
	lt.Do(t, w.Direct, api.PutIdentityProvider, api.IdentityProvider{
		Name: "Acme SSO", Issuer: interop.Provider(t, port, l.URL+api.OIDCCallbackPath), ClientID: "console", ClientSecret: interop.ProviderSecret,
	})
	link := w.Call(lt.Use("helpdesk", "close_ticket", `{"id":"T-1"}`), api.PendingApproval).Approval.URL
	for login, want := range map[string]string{"ana": "Request from Ana", "stranger": "Sign in to Liaison"} {
		b := newBrowser(t)
		b.visit(link)
		b.inspect("sign-in")
		b.press("Continue with Acme SSO")
		b.fill("Enter any login", login)
		b.fill("and password", "any")
		b.press("Sign-in")
		b.press("Continue")
		b.sees(want)
		if login == "ana" {
			b.press("Sign out")
			b.sees("You are signed out")
		}
	}
}
