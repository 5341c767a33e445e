package e2e_test

import (
	"fmt"
	"testing"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

var (
	readApp  = lt.Use("app", "read", "")
	writeApp = lt.Use("app", "write", "")
)

func TestACallFromANewInstanceIsOneRequest(t *testing.T) {
	for _, config := range []mcptest.Config{
		{Revision: "2025-03-26"}, {Revision: "2025-03-26", Sessions: true}, {Revision: "2025-06-18", Sessions: true},
		{Revision: mcptest.Middle}, {Revision: mcptest.Middle, Sessions: true}, {Revision: mcptest.Newest},
	} {
		t.Run(fmt.Sprint(config.Revision, " sessions ", config.Sessions), func(t *testing.T) {
			l, w := start(t)
			app := connectScripted(l, w, config)
			equal(t, "the revision", connectionOf(w.Person, "app").Revision, config.Revision)
			l.Recycle()
			w.Call(readApp, api.Succeeded)
			equal(t, "requests", mcptest.Methods(app.Take()), "tools/call")
		})
	}
}

func TestTheOldestRevisionReadsAndWrites(t *testing.T) {
	l, w := start(t)
	app := connectScripted(l, w, mcptest.Config{Revision: mcptest.Oldest})
	w.Call(readApp, api.Succeeded)
	approved(w, writeApp)
	equal(t, "calls", len(mcptest.Only("tools/call", app.Take())), 2)
}

func TestEachPersonHasASessionThatIsRenewedWhenItDies(t *testing.T) {
	l, w := start(t)
	app := connectScripted(l, w, mcptest.Config{Revision: mcptest.Middle, Sessions: true, DeadSession: 400})
	sessionOf := func(p *lt.Person) string {
		l.Recycle()
		p.Call(readApp, api.Succeeded)
		calls := mcptest.Only("tools/call", app.Take())
		return calls[len(calls)-1].Session()
	}
	ben := w.Member("ben", api.RoleAdmin)
	first, second := sessionOf(w.Person), sessionOf(ben)
	equal(t, "they share one", first == second, false)
	equal(t, "each keeps theirs", sessionOf(w.Person)+sessionOf(ben), first+second)
	app.Restart()
	equal(t, "the dead one is kept", sessionOf(w.Person) == first, false)

	app.Restart()
	approved(w, writeApp)
	equal(t, "attempts at the write", len(mcptest.Only("tools/call", app.Take())), 1)
}

func TestAnAppThatUpgradesIsFollowed(t *testing.T) {
	l, w := start(t)
	app := connectScripted(l, w, mcptest.Config{Revision: mcptest.Middle})
	app.Change(func(c *mcptest.Config) { c.Revision = mcptest.Newest })
	w.Call(readApp, api.Succeeded)
	app.Take()
	l.Recycle()
	w.Call(readApp, api.Succeeded)
	equal(t, "requests, once it is known", mcptest.Methods(app.Take()), "tools/call")
}

func TestAnAppsQuestionGoesToThePersonAndAnswersFileAgain(t *testing.T) {
	l, w := start(t)
	app := connectScripted(l, w, mcptest.Config{})
	app.Handle("tools/call", func(x *mcptest.Exchange) {
		if decode[struct {
			State string `json:"requestState"`
		}](t, x.Params).State == "" {
			x.Result(`{"resultType":"input_required","requestState":"s1","inputRequests":{"sure":{"method":"elicitation/create",
				"params":{"message":"Sure?","requestedSchema":{"type":"object"}}}}}`)
			return
		}
		x.Result(`{"content":[],"structuredContent":` + string(x.Params) + `}`)
	})
	first := w.File(writeApp)
	w.Decide(first, api.Approve)
	asked := w.Ends(first, api.NeedsInput).Outside
	holds(t, asked.Questions, "Sure?")
	equal(t, "requests before the answer", len(mcptest.Only("tools/call", app.Take())), 1)

	second := w.File(with(writeApp, func(in *api.CallInput) {
		in.State, in.Answers = asked.State, []byte(`{"sure":{"action":"accept","content":{"yes":true}}}`)
	}))
	w.Decide(second, api.Approve)
	holds(t, w.Ends(second, api.Succeeded).Outside.Result, `"yes":true`)
}
