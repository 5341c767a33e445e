package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/store"
)

var withPersonal = api.PutWorkspaceInput{Plan: api.PlanPro, Enabled: true, PersonalConnections: true}

func TestThePermissionTable(t *testing.T) {
	const (
		yes     = api.Code("")
		no      = api.CodeForbidden
		nothing = api.CodeNotFound
	)
	type people struct {
		*lt.Workspace
		who  *lt.Person
		desk string
	}
	add := func(p *lt.Person, name, url string, scope api.Scope) (api.ConnectionReply, error) {
		return client.Do(p.T.Context(), p.Manage, api.AddConnection, api.AddConnectionInput{Name: name, URL: api.Secret(url), Scope: scope})
	}
	decide := func(p *lt.Person, id string) api.Code {
		return lt.Try(p.T, p.Manage, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Deny})
	}
	// Columns: owner, admin, member with manage_agents, member, guest.
	for _, row := range []struct {
		what string
		want [5]api.Code
		try  func(people) api.Code
	}{
		{"see a connection's tools", [5]api.Code{yes, yes, yes, yes, nothing}, func(s people) api.Code {
			return lt.Try(s.T, s.who.Chief, api.ReadResource, api.ReadResourceInput{Handle: "helpdesk", Turn: "t"})
		}},
		{"find it listed and by search", [5]api.Code{yes, yes, yes, yes, nothing}, func(s people) api.Code {
			listed := lt.Do(s.T, s.who.Chief, api.ListConnections, api.Empty{}).Connections
			found := lt.Do(s.T, s.who.Chief, api.SearchTools, api.SearchToolsInput{Q: "tickets", Turn: "t"}).Tools
			equal(s.T, "the two agree", len(listed) > 0, len(found) > 0)
			return map[bool]api.Code{false: nothing}[len(listed) > 0]
		}},
		{"have Chief call", [5]api.Code{yes, yes, yes, no, no}, func(s people) api.Code { return lt.Try(s.T, s.who.Chief, api.Call, search) }},
		{"add for the workspace", [5]api.Code{yes, yes, no, no, no}, func(s people) api.Code {
			s.Settings(withPersonal)
			_, err := add(s.who, "Other", s.desk, api.ScopeWorkspace)
			return api.CodeOf(err)
		}},
		{"add a personal one, by default", [5]api.Code{yes, yes, no, no, no}, func(s people) api.Code {
			_, err := add(s.who, "Mine", s.desk, api.ScopePersonal)
			return api.CodeOf(err)
		}},
		{"add and manage a personal one, once allowed", [5]api.Code{yes, yes, yes, no, no}, func(s people) api.Code {
			s.Settings(withPersonal)
			made, err := add(s.who, "Mine", s.desk, api.ScopePersonal)
			if in := (api.HandleInput{Handle: made.Connection.Handle}); err == nil {
				lt.Do(s.T, s.who.Manage, api.RefreshTools, in)
				lt.Do(s.T, s.who.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: in.Handle, Scope: api.ScopeShared, Members: []string{"ana"}})
				lt.Do(s.T, s.who.Manage, api.Disconnect, in)
				lt.Do(s.T, s.who.Manage, api.RemoveConnection, in)
			}
			return api.CodeOf(err)
		}},
		{"refresh", [5]api.Code{yes, yes, no, no, nothing}, func(s people) api.Code { return lt.Try(s.T, s.who.Manage, api.RefreshTools, helpdeskHandle) }},
		{"share", [5]api.Code{yes, yes, no, no, nothing}, func(s people) api.Code {
			return lt.Try(s.T, s.who.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: "helpdesk", Scope: api.ScopeShared})
		}},
		{"override a badge", [5]api.Code{yes, yes, no, no, nothing}, func(s people) api.Code {
			return lt.Try(s.T, s.who.Manage, api.SetToolAccess, api.SetToolAccessInput{Handle: "helpdesk", Tools: []string{"close_ticket"}, Access: api.ReadOnly})
		}},
		{"put a credential", [5]api.Code{yes, yes, no, no, nothing}, func(s people) api.Code {
			return lt.Try(s.T, s.who.Manage, api.PutCredential, api.PutCredentialInput{Handle: "helpdesk", Credential: api.Credential{Name: "KEY", Value: lt.AppKey}})
		}},
		{"disconnect", [5]api.Code{yes, yes, no, no, nothing}, func(s people) api.Code { return lt.Try(s.T, s.who.Manage, api.Disconnect, helpdeskHandle) }},
		{"remove", [5]api.Code{yes, yes, no, no, nothing}, func(s people) api.Code { return lt.Try(s.T, s.who.Manage, api.RemoveConnection, helpdeskHandle) }},
		{"decide another's request", [5]api.Code{yes, yes, nothing, nothing, nothing}, func(s people) api.Code { return decide(s.who, s.File(closeT1)) }},
		{"decide their own request", [5]api.Code{yes, yes, yes, no, nothing}, func(s people) api.Code {
			me := lt.Do(s.T, s.who.Manage, api.GetMe, api.Empty{}).Member
			lt.Do(s.T, s.Direct, api.PutMember, api.Member{ID: me.ID, Role: api.RoleAdmin})
			id := s.who.File(closeT1)
			lt.Do(s.T, s.Direct, api.PutMember, me)
			return decide(s.who, id)
		}},
		{"decide on another's personal connection", [5]api.Code{nothing, nothing, nothing, nothing, nothing}, func(s people) api.Code {
			mine := lt.Must(add(s.Person, "Mine", s.desk, api.ScopePersonal))(s.T).Connection.Handle
			return decide(s.who, s.File(lt.Use(mine, "close_ticket", `{"id":"T-1"}`)))
		}},
		{"read the audit log", [5]api.Code{yes, yes, no, no, no}, func(s people) api.Code { return lt.Try(s.T, s.who.Manage, api.ListAudit, api.ListAuditInput{}) }},
	} {
		t.Run(row.what, func(t *testing.T) {
			t.Parallel()
			l := lt.Start(t, lt.Options{})
			desk := l.Mount(helpdesk.New(helpdesk.Options{}))
			for i, role := range []api.Role{api.RoleOwner, api.RoleAdmin, api.RoleMember, api.RoleMember, api.RoleGuest} {
				w := l.Workspace(t, fmt.Sprint("w", i))
				w.Connect("Helpdesk", desk, "")
				var capabilities []string
				if i == 2 || role == api.RoleGuest { // it gives a guest nothing
					capabilities = []string{api.ManageAgents}
				}
				equal(t, fmt.Sprint(role, capabilities), row.try(people{w, w.Member("kim", role, capabilities...), desk}), row.want[i])
			}
		})
	}
}

func TestAnAssistantCanNeverDecideOrManage(t *testing.T) {
	t.Parallel()
	l := lt.Start(t, lt.Options{})
	s := l.Cast(t).Scene(t, "acme")
	byKey := local.Endpoint{URL: l.URL}.Client(l.Config.Chief, "acme", "ana")
	var open []string
	for _, a := range api.Actions() {
		if a.Raw || a.Caller == api.Anyone {
			continue
		}
		op, input := api.Op[jsontext.Value, jsontext.Value]{Action: a}, decode[api.Invocation[jsontext.Value]](t, s.Event(a)).Input
		if input == nil {
			input = jsontext.Value("{}")
		}
		_, tokenErr := client.Do(t.Context(), s.Chief, op, input)
		_, keyErr := client.Do(t.Context(), byKey, op, input)
		if tokenErr == nil && keyErr == nil {
			open = append(open, a.Name)
			continue
		}
		equal(t, a.Name+" by token", api.CodeOf(tokenErr), api.CodeForbidden)
		holds(t, fmt.Sprint(keyErr), "AccessDeniedException")
	}
	equal(t, "Chief's actions", strings.Join(open, " "), "list-approvals get-approval call guard-change list-connections read-resource search-tools get-me")
	equal(t, "the approval", s.Approval(s.Pending).Status, api.PendingApproval)
	equal(t, "the attempt to decide", story(s.Audit(api.AuditFilter{Action: api.DecideApproval.Name})), "forbidden")

	for _, key := range []local.Key{{ID: l.Config.Host.ID, Secret: l.Config.Chief.Secret}, {ID: "OTHER", Secret: l.Config.Host.Secret}} {
		_, err := client.Do(t.Context(), local.Endpoint{URL: l.URL}.Client(key, "acme", "ana"), api.GetMe, api.Empty{})
		holds(t, fmt.Sprint(err), "UnrecognizedClientException")
	}
}

func TestOutsideItsScopeAConnectionDoesNotExist(t *testing.T) {
	l, w := start(t)
	w.Settings(withPersonal)
	ben, kim := w.Member("ben", api.RoleMember, api.ManageAgents), w.Member("kim", api.RoleMember, api.ManageAgents)
	desk := l.Mount(helpdesk.New(helpdesk.Options{}))
	handle := ben.Connect("Helpdesk", desk, "")
	use, in := lt.Use(handle, "search_tickets", ""), api.HandleInput{Handle: handle}

	kim.Refused(use, api.CodeNotFound)
	lacks(t, "a suggestion", kim.Refused(search, api.CodeNotFound).Message, handle)
	equal(t, "a clash of names", lt.Try(t, kim.Manage, api.AddConnection, api.AddConnectionInput{Name: "Helpdesk", URL: api.Secret(desk)}), "")

	seen := lt.Do(t, w.Manage, api.ReadResource, api.ReadResourceInput{Handle: handle})
	equal(t, "what an admin sees", fmt.Sprint(seen.Connection.URL, len(seen.Tools), seen.Connection.Can), fmt.Sprint(0, api.Can{Remove: true}))
	w.Refused(use, api.CodeNotFound)
	equal(t, "an admin's refresh", lt.Try(t, w.Manage, api.RefreshTools, in), api.CodeForbidden)
	equal(t, "an admin's sharing", lt.Try(t, w.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: handle, Scope: api.ScopeWorkspace}), api.CodeForbidden)
	equal(t, "a member's loosening", lt.Try(t, ben.Manage, api.SetToolAccess, api.SetToolAccessInput{Handle: handle, Tools: []string{"close_ticket"}, Access: api.ReadOnly}), api.CodeForbidden)

	lt.Do(t, ben.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: handle, Scope: api.ScopeShared, Members: []string{"kim"}})
	kim.Call(use, api.Succeeded)
	pending := kim.File(lt.Use(handle, "close_ticket", `{"id":"T-1"}`))
	lt.Do(t, ben.Manage, api.ShareConnection, api.ShareConnectionInput{Handle: handle, Scope: api.ScopePersonal})
	kim.Refused(use, api.CodeNotFound)
	kim.Ends(pending, api.Cancelled)
	lt.Do(t, w.Manage, api.RemoveConnection, in)
}

func TestBelowProOnlyTakingBackWorks(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	for code, settings := range map[api.Code]api.PutWorkspaceInput{
		api.CodePlanRequired: {Plan: api.PlanStarter, Enabled: true},
		api.CodeNotEnabled:   {Plan: api.PlanEnterprise},
	} {
		w.Settings(settings)
		w.Refused(search, code)
		equal(t, "adding", lt.Try(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "New", URL: api.Secret(l.AppsURL)}), code)
		equal(t, "the newest audit row", w.Audit(api.AuditFilter{Action: "call"})[0].Code, code)
	}
	lt.Do(t, w.Manage, api.Disconnect, helpdeskHandle)
	lt.Do(t, w.Manage, api.RemoveConnection, helpdeskHandle)
}

func TestTokensAndLinksEnd(t *testing.T) {
	l, w := start(t)
	works := func(token api.Secret) bool {
		status, _ := raw(t, l, token, "GET /v1/me", "")
		return status == http.StatusOK
	}
	short := lt.Do(t, w.Manage, api.CreateToken, api.CreateTokenInput{Scope: api.TokenManage, ExpiresInDays: 1})
	revoked := lt.Do(t, w.Manage, api.CreateToken, api.CreateTokenInput{Scope: api.TokenManage})
	lacks(t, "the list", jsonOf(t, lt.Do(t, w.Manage, api.ListTokens, api.ListTokensInput{})), "lia_")
	lt.Do(t, w.Manage, api.RevokeToken, api.RevokeTokenInput{ID: revoked.ID})
	equal(t, "a revoked token works", works(revoked.Token), false)
	equal(t, "a live token works", works(short.Token), true)

	link := lt.Do(t, w.Direct, api.CreateSignInLink, api.CreateSignInLinkInput{Next: l.URL + "/console/tokens"})
	_, code, _ := strings.Cut(link.URL, "code=")
	equal(t, "a link's code works as a token", works(api.Secret(code)), false)
	redeem := api.RedeemSignInLinkInput{Code: api.Secret(code)}
	equal(t, "where it leads", lt.Do(t, w.Manage, api.RedeemSignInLink, redeem).Next, "/console/tokens")
	equal(t, "a second use", lt.Try(t, w.Manage, api.RedeemSignInLink, redeem), api.CodeUnauthenticated)
	for _, next := range []string{"https://evil.example/", "//evil.example", `/\evil.example`, "///evil.example", l.URL + ".evil.example/", "javascript:alert(1)", "/\t/evil.example"} {
		equal(t, next, lt.Try(t, w.Direct, api.CreateSignInLink, api.CreateSignInLinkInput{Next: next}), api.CodeInvalid)
	}
	l.Advance(25 * time.Hour)
	equal(t, "an expired token works", works(short.Token), false)
}

func TestRemovingAMemberTakesWhatWasTheirsAndPassesOnTheRest(t *testing.T) {
	l, w := start(t)
	ben := w.Member("ben", api.RoleAdmin)
	desk := helpdesk.New(helpdesk.Options{Token: lt.AppKey})
	ben.Connect("Helpdesk", l.Mount(desk), lt.AppKey)
	lt.Do(t, ben.Manage, api.AddConnection, api.AddConnectionInput{Name: "Own", URL: api.Secret(l.Mount(desk)), Scope: api.ScopePersonal, SignInInput: api.SignInInput{Token: lt.AppKey}})
	ben.SignIn(ben.Connect("Notes", l.Serve(notes.New(notes.Options{}))+notes.Path, ""), "ben")
	pending := ben.File(closeT1)

	lt.Do(t, w.Direct, api.RemoveMember, api.IDInput{ID: "ben"})
	var left []string
	for _, c := range lt.Do(t, w.Manage, api.ListConnections, api.Empty{}).Connections {
		left = append(left, fmt.Sprint(c.Handle, ":", c.Owner, ":", c.Status))
	}
	equal(t, "the connections", strings.Join(left, " "), "helpdesk::connected notes::needs_sign_in")
	equal(t, "their approval", lt.Do(t, w.Manage, api.GetApproval, api.GetApprovalInput{ID: pending}).Status, api.Cancelled)
	lacks(t, "the secrets", strings.Join(keysIn(t, l, store.Secrets, "acme"), " "), "/ben/", "/own/", "sign-in")
	w.Call(search, api.Succeeded)

	w.Member("ben", api.RoleAdmin)
	equal(t, "their old token, once they are back", lt.Try(t, ben.Manage, api.GetMe, api.Empty{}), api.CodeUnauthenticated)
	l.Sweep(time.Hour)
	equal(t, "the new member after the sweep", lt.Try(t, ben.Direct, api.GetMe, api.Empty{}), "")
}

func TestRemovingAWorkspaceLeavesOnlyItsAuditRows(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	w.Call(search, api.Succeeded)
	w.File(closeT1)
	l.Idle()
	lt.Do(t, w.Direct, api.RemoveWorkspace, api.Empty{})
	l.Sweep(time.Hour)
	equal(t, "rows left", len(keysIn(t, l, store.Main, "acme"))+len(keysIn(t, l, store.Secrets, "acme")), 0)
	equal(t, "writes", desk.Runs("close_ticket"), 0)
	equal(t, "a token", lt.Try(t, w.Manage, api.GetMe, api.Empty{}), api.CodeUnauthenticated)
	equal(t, "its calls", story(l.Workspace(t, "acme").Audit(api.AuditFilter{Action: "call"})), "succeeded pending_approval not_found")
}
