package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
	"github.com/liaison/liaison/shared/leaves/store"
)

func TestAnApprovedWriteRunsOnceWhoeverClicksAndHowever(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	ben, kim := w.Member("ben", api.RoleMember, api.ManageAgents), w.Member("kim", api.RoleAdmin)
	ben.Call(search, api.Succeeded)
	id := ben.File(closeT1)
	l.Sweep(time.Hour)
	equal(t, "writes before the decision", desk.Runs("close_ticket"), 0)
	review := lt.Do(t, w.Manage, api.ReviewApproval, api.IDInput{ID: id})
	equal(t, "what the approver sees", fmt.Sprintf("%s %s %s %s", review.Approval.UserName, review.Step.Tool, review.Step.Arguments, review.Read), `Ben close_ticket {"id":"T-1"} [helpdesk]`)

	var all sync.WaitGroup
	for i := range 12 {
		instance := l.Instance()
		all.Go(func() {
			code := lt.Try(t, []*lt.Person{w.Person, kim}[i%2].Manage, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Approve})
			equal(t, "a decision that is neither taken nor a conflict", code != "" && code != api.CodeConflict, false)
			lt.Must(instance.Run(t.Context(), api.RunApproval.Action, fmt.Appendf(nil, `{"workspace":"acme","approval":%q}`, id)))
		})
	}
	all.Wait()
	holds(t, ben.Ends(id, api.Succeeded).Outside.Result, "closed")
	l.Sweep(10 * time.Minute)
	equal(t, "writes", desk.Runs("close_ticket"), 1)
	equal(t, "the result for anyone else", lt.Do(t, w.Manage, api.GetApproval, api.GetApprovalInput{ID: id}).Outside, nil)
	equal(t, "the log", story(w.Audit(api.AuditFilter{Connection: "helpdesk"})), "succeeded succeeded pending_approval approved succeeded")
	holds(t, l.Log(), "approval.filed", "approval.decided", "approval.finished")
}

func TestAWriteThatNoLongerStandsIsNeverSent(t *testing.T) {
	type scene struct {
		l    *lt.Liaison
		w    *lt.Workspace
		desk *helpdesk.Server
		id   string
	}
	for what, c := range map[string]struct {
		want   api.Status
		change func(scene)
	}{
		"denied":       {api.Denied, func(s scene) { s.w.Decide(s.id, api.Deny) }},
		"withdrawn":    {api.Cancelled, func(s scene) { lt.Do(s.w.T, s.w.Manage, api.CancelApproval, api.IDInput{ID: s.id}) }},
		"expired":      {api.Expired, func(s scene) { s.l.Advance(api.ApprovalTimeout) }},
		"disconnected": {api.Cancelled, func(s scene) { lt.Do(s.w.T, s.w.Manage, api.Disconnect, helpdeskHandle) }},
		"reconnected":  {api.Cancelled, func(s scene) { lt.Do(s.w.T, s.w.Manage, api.Reconnect, api.ReconnectInput{Handle: "helpdesk"}) }},
		"removed and added again": {api.Cancelled, func(s scene) {
			lt.Do(s.w.T, s.w.Manage, api.RemoveConnection, helpdeskHandle)
			s.w.Connect("Helpdesk", s.l.Mount(s.desk), lt.AppKey)
		}},
		"its tool switched off": {api.Cancelled, func(s scene) { override(s.w.Person, api.Off, "add_comment") }},
		"its tool changed": {api.Cancelled, func(s scene) {
			s.desk.ChangeTool("add_comment", mcp.WithDescription("Now also deletes the ticket."))
			lt.Do(s.w.T, s.w.Manage, api.RefreshTools, helpdeskHandle)
		}},
		"its credential replaced": {api.Cancelled, func(s scene) {
			lt.Do(s.w.T, s.w.Manage, api.PutCredential, api.PutCredentialInput{Handle: "helpdesk", Credential: api.Credential{Name: "PIN", Value: "another-value"}})
		}},
		"its person demoted": {api.Cancelled, func(s scene) { s.w.Member("ben", api.RoleMember) }},
		"the plan lowered":   {api.Cancelled, func(s scene) { s.w.Settings(api.PutWorkspaceInput{Plan: api.PlanFree, Enabled: true}) }},
	} {
		t.Run(what, func(t *testing.T) {
			l, w, desk := startWithHelpdesk(t)
			lt.Do(t, w.Manage, api.PutCredential, api.PutCredentialInput{Handle: "helpdesk", Credential: api.Credential{Name: "PIN", Value: "first-value", Allow: []api.Place{api.PlaceBody}}})
			ben := w.Member("ben", api.RoleMember, api.ManageAgents)
			id := ben.File(lt.Use("helpdesk", "add_comment", `{"id":"T-1","text":"${PIN}"}`))
			c.change(scene{l, w, desk, id})
			lt.Try(t, w.Manage, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Approve})
			ben.Ends(id, c.want)
			l.Sweep(time.Hour)
			equal(t, "writes", desk.Runs("add_comment"), 0)
			equal(t, "sealed rows left", len(keysIn(t, l, store.Secrets, "acme", "approval")), 0)
			equal(t, "its last audit row", w.Audit(api.AuditFilter{Action: "call"})[0].Status, c.want)
		})
	}
}

func TestARepeatedRequestFindsItsApproval(t *testing.T) {
	_, w, desk := startWithHelpdesk(t)
	id := w.File(named(closeT1, "c1"))
	equal(t, "the same call_id", w.File(named(lt.Use("helpdesk", "close_ticket", `{ "id": "T-1" }`), "c1")), id)
	w.Refused(named(lt.Use("helpdesk", "close_ticket", `{"id":"T-2"}`), "c1"), api.CodeConflict)
	equal(t, "another turn shares it", w.File(with(named(closeT1, "c1"), func(in *api.CallInput) { in.Turn = "t2" })) == id, false)
	w.Decide(id, api.Approve)
	w.Ends(id, api.Succeeded)
	equal(t, "after it ran", w.Call(named(closeT1, "c1"), api.Succeeded).Approval.ID, id)

	ids := make([]string, 8)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = w.File(closeT1) })
	}
	all.Wait()
	equal(t, "identical requests at once, with no call_id", strings.Join(ids, ""), strings.Repeat(ids[0], len(ids)))
	w.Decide(ids[0], api.Deny)
	equal(t, "once that has ended, it is the same", w.File(closeT1) == ids[0], false)
	equal(t, "writes", desk.Runs("close_ticket"), 1)
}

func TestAWriteWithNoUsableAnswerIsUnknownAndIsNotRepeated(t *testing.T) {
	for what, c := range map[string]struct {
		answer mcptest.Handler
		want   api.Status
	}{
		"a dropped connection": {(*mcptest.Exchange).Drop, api.Unknown},
		"a 502":                {func(x *mcptest.Exchange) { x.Send(http.StatusBadGateway, "text/plain", "no") }, api.Unknown},
		"an oversize reply":    {func(x *mcptest.Exchange) { x.Result(`{"x":"` + strings.Repeat("x", 2<<20) + `"}`) }, api.Unknown},
		"a redirect": {func(x *mcptest.Exchange) {
			http.Redirect(x.ResponseWriter, x.HTTP, "/mcp", http.StatusTemporaryRedirect)
		}, api.Unknown},
		"an error": {func(x *mcptest.Exchange) { x.Result(`{"content":[],"isError":true}`) }, api.Failed},
	} {
		t.Run(what, func(t *testing.T) {
			l, w := start(t)
			app := connectScripted(l, w, mcptest.Config{})
			app.Handle("tools/call", c.answer)
			id := w.File(lt.Use("app", "write", ""))
			w.Decide(id, api.Approve)
			w.Ends(id, c.want)
			l.Sweep(2 * time.Hour)
			equal(t, "writes", len(mcptest.Only("tools/call", app.Take())), 1)
		})
	}
}

func TestAWriteToAnAppThatIsDownIsNotSent(t *testing.T) {
	t.Parallel()
	app := mcptest.Start(t, mcptest.Config{Tools: []string{mcptest.Tool("write", false)}})
	w := lt.Start(t, lt.Options{Egress: egress.Options{Trusted: []string{app.Origin}}}).Workspace(t, "acme")
	id := w.File(lt.Use(w.Connect("App", app.URL, ""), "write", ""))
	app.Stop()
	w.Decide(id, api.Approve)
	w.Ends(id, api.NotSent)
}

func TestARateLimitDelaysAnApprovedWrite(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	id := w.File(closeT1)
	equal(t, "reads after one filing", burst(t, w.Person, 25, "helpdesk"), 19)
	w.Decide(id, api.Approve)
	l.Idle()
	equal(t, "while the limit holds", fmt.Sprint(w.Approval(id).Status, " ", desk.Runs("close_ticket")), "approved 0")
	l.Sweep(3 * time.Minute)
	w.Ends(id, api.Succeeded)
}

func TestAResultIsHeldForAnHourAfterCollectionAndADayAtMost(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	ben := w.Member("ben", api.RoleMember, api.ManageAgents)
	run := func(callID string) string {
		id := ben.File(named(closeT1, callID))
		l.Idle()
		w.Decide(id, api.Approve)
		l.Idle()
		return id
	}
	collected, forgotten := run("a"), run("b")
	equal(t, "without a turn", lt.Do(t, ben.Chief, api.GetApproval, api.GetApprovalInput{ID: collected}).Outside, nil)
	holds(t, ben.Approval(collected).Outside.Result, "closed")
	lt.Do(t, w.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: "helpdesk", Scope: api.ScopeShared})
	equal(t, "without access", ben.Approval(collected).Outside, nil)
	lt.Do(t, w.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: "helpdesk", Scope: api.ScopeWorkspace})
	l.Sweep(61 * time.Minute)
	equal(t, "an hour after collection", ben.Approval(collected).Outside, nil)
	equal(t, "results held", len(keysIn(t, l, store.Secrets, "acme", "approval")), 1)
	l.Sweep(23 * time.Hour)
	equal(t, "after a day", ben.Ends(forgotten, api.Succeeded).Outside, nil)
	equal(t, "results held", len(keysIn(t, l, store.Secrets, "acme", "approval")), 0)
}

func TestPendingApprovalsAreLimitedAndPaged(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	for i := range api.MaxPendingApprovals {
		w.File(named(closeT1, fmt.Sprint(i)))
		l.Advance(4 * time.Second)
	}
	holds(t, w.Refused(named(closeT1, "one-more"), api.CodeLimitReached).Message, "100 pending")
	for _, c := range []*client.Client{w.Manage, w.Chief} {
		seen := map[string]bool{}
		for in := (api.ListApprovalsInput{Status: api.PendingApproval, PageInput: api.PageInput{Limit: 30}}); ; {
			page := lt.Do(t, c, api.ListApprovals, in)
			for _, a := range page.Approvals {
				seen[a.ID] = true
			}
			if in.Next = page.Next; in.Next == "" {
				break
			}
		}
		equal(t, "listed", len(seen), api.MaxPendingApprovals)
	}
}

func TestALoosenedWriteIsLabelledAndSentOnce(t *testing.T) {
	_, w, desk := startWithHelpdesk(t)
	override(w.Person, api.ReadOnly, "close_ticket")
	tool := toolOf(w.Person, "helpdesk", "close_ticket")
	equal(t, "its label", fmt.Sprint(tool.Loosened, " ", tool.SetByName), "true Ana")
	w.Call(named(closeT1, "c1"), api.Succeeded)
	holds(t, w.Call(named(closeT1, "c1"), api.Succeeded).Message, "not sent again")
	equal(t, "writes", desk.Runs("close_ticket"), 1)
	equal(t, "the audit row", w.Audit(api.AuditFilter{Action: "call"})[0].LoosenedBy, "ana")
}

func TestTheHostMayChangeItsDataOnlyInACleanTurnOrWithApproval(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	guard := func(turn, callID, change string) api.CallReply {
		reply, _ := client.Do(t.Context(), w.Chief, api.GuardChange, api.GuardChangeInput{Turn: turn, CallID: callID, Summary: "Close the deal", Change: []byte(change)})
		return reply
	}
	done := w.File(closeT1)
	w.Decide(done, api.Approve)
	w.Ends(done, api.Succeeded)
	for turn, c := range map[string]struct {
		want api.Status
		read func(turn string)
	}{
		"names and badges": {api.Allowed, func(turn string) {
			lt.Do(t, w.Chief, api.ListConnections, api.Empty{})
			lacks(t, "a brief list", jsonOf(t, lt.Do(t, w.Chief, api.ReadResource, api.ReadResourceInput{Handle: "helpdesk", Turn: turn, Brief: true})), "support tickets")
		}},
		"a filing": {api.Allowed, func(turn string) { w.File(with(closeT1, func(in *api.CallInput) { in.Turn = turn })) }},
		"another's read": {api.Allowed, func(turn string) {
			w.Member("kim", api.RoleAdmin).Call(with(search, func(in *api.CallInput) { in.Turn = turn }), api.Succeeded)
		}},
		"a result": {api.PendingApproval, func(turn string) { w.Call(with(search, func(in *api.CallInput) { in.Turn = turn }), api.Succeeded) }},
		"descriptions": {api.PendingApproval, func(turn string) {
			lt.Do(t, w.Chief, api.ReadResource, api.ReadResourceInput{Handle: "helpdesk", Turn: turn})
		}},
		"a search":         {api.PendingApproval, func(turn string) { lt.Do(t, w.Chief, api.SearchTools, api.SearchToolsInput{Q: "tickets", Turn: turn}) }},
		"a write's result": {api.PendingApproval, func(turn string) { lt.Do(t, w.Chief, api.GetApproval, api.GetApprovalInput{ID: done, Turn: turn}) }},
	} {
		c.read(turn)
		equal(t, "after "+turn, guard(turn, "c1", "1").Status, c.want)
	}

	id := guard("a result", "c1", "1").Approval.ID
	review := lt.Do(t, w.Manage, api.ReviewApproval, api.IDInput{ID: id})
	equal(t, "what the approver sees", fmt.Sprintf("%s %s %s", review.Summary, review.Change, review.Read), "Close the deal 1 [helpdesk]")
	w.Decide(id, api.Approve)
	equal(t, "the same request", guard("a result", "c1", "1").Status, api.Allowed)
	equal(t, "other content", guard("a result", "c1", "2").Error.Code, api.CodeConflict)
	equal(t, "another call_id", guard("a result", "c2", "1").Status, api.PendingApproval)
	l.Sweep(29 * 24 * time.Hour)
	equal(t, "the approval, weeks later", guard("a result", "c1", "1").Status, api.Expired)
	equal(t, "the mark, weeks later", guard("a result", "c3", "1").Status, api.PendingApproval)
}
