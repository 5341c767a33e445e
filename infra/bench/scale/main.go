// Scale times a call and each list in a Liaison, and in one with ten times the
// workspaces, connections, tools, audit rows and pending approvals.
package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/liaison/liaison/infra/bench/internal/bench"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/audit"
)

const rounds = 15

// world is a Liaison of some size. Size 10 is at the limits: 200 connections, 2,000 tools.
type world struct {
	*lt.Workspace
	l       *lt.Liaison
	browser *http.Client
}

func build(t testing.TB, size int) world {
	l := lt.Start(t, lt.Options{})
	for i := range 100 * size {
		l.Workspace(t, fmt.Sprint("other", i))
	}
	w := l.Workspace(t, "acme")
	tools := []string{mcptest.Tool("read", true), mcptest.Tool("write", false)}
	small := l.Mount(mcptest.New(mcptest.Config{Tools: tools}))
	for i := len(tools); i < 200*size; i++ {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d","description":"Lists the invoices of region %[1]d. %s","inputSchema":{"type":"object"}}`, i, strings.Repeat("More words. ", 20)))
	}
	w.Connect("Big", l.Mount(mcptest.New(mcptest.Config{Tools: tools})), "")
	for i := 1; i < 20*size; i++ {
		w.Connect(fmt.Sprint("App ", i), small, "")
	}
	for i := range 5 * size {
		p := w.Member(fmt.Sprint("member", i), api.RoleMember, api.ManageAgents)
		for n := range 20 {
			p.File(lt.Use("big", "write", fmt.Sprintf(`{"n":%d}`, n)))
		}
		l.Advance(api.RateWindow)
	}
	var rows []store.Item
	for i := range 10_000 * size {
		rows = append(rows, audit.Items(api.AuditRow{
			ID: fmt.Sprint(i), At: time.Now().Add(-time.Duration(i) * 10 * time.Second), Workspace: "acme", Action: "call", User: "ana",
			Connection: "big", Tool: "read", Status: api.Succeeded, Turn: "t1", CallID: fmt.Sprint(i),
		})...)
	}
	for batch := range slices.Chunk(rows, 5000) {
		if err := l.Config.Env.Store.BatchWrite(t.Context(), batch, nil); err != nil {
			t.Fatal(err)
		}
	}
	return world{w, l, w.Browser()}
}

func main() { bench.Main(run) }

func run(t testing.TB) {
	small, large := build(t, 1), build(t, 10)
	table := bench.NewTable("WHAT|MS|MS AT 10x|RATIO")
	compare := func(name string, work func(world)) {
		small.l.Advance(api.RateWindow)
		large.l.Advance(api.RateWindow)
		ms := bench.Race(rounds, func() { work(small) }, func() { work(large) })
		table.Row("%s|%.2f|%.2f|%.2fx", name, ms[0], ms[1], ms[1]/ms[0])
	}
	filed := 0
	compare("call, a read", func(w world) { w.Call(lt.Use("big", "read", ""), api.Succeeded) })
	compare("call, filing a write", func(w world) { filed++; w.File(lt.Use("big", "write", fmt.Sprintf(`{"n":%d}`, filed))) })
	compare("read-resource", func(w world) {
		lt.Do(t, w.Chief, api.ReadResource, api.ReadResourceInput{Handle: "big", Turn: "t1", Limit: 50})
	})
	compare("list-approvals", func(w world) {
		lt.Do(t, w.Manage, api.ListApprovals, api.ListApprovalsInput{Status: api.PendingApproval})
	})
	compare("list-audit", func(w world) { lt.Do(t, w.Manage, api.ListAudit, api.ListAuditInput{}) })
	compare("list-audit, with a filter that nothing meets", func(w world) {
		lt.Do(t, w.Manage, api.ListAudit, api.ListAuditInput{AuditFilter: api.AuditFilter{User: "nobody"}})
	})
	compare("list-connections, which has one page", func(w world) { lt.Do(t, w.Chief, api.ListConnections, api.Empty{}) })
	compare("search-tools, over every connection", func(w world) {
		lt.Do(t, w.Chief, api.SearchTools, api.SearchToolsInput{Q: "invoices of region 7", Turn: "t1"})
	})
	for _, page := range []string{
		"connections", "connections/big", "connections/big?q=region+7", "connections/big/tool?name=read", "connections/big/sharing",
		"approvals", "approvals?view=history", "activity", "activity?range=30d", "tokens",
	} {
		compare("/console/"+page, func(w world) {
			if status, _ := lt.Get(t, w.browser, w.l.URL+api.ConsolePath+"/"+page); status != http.StatusOK {
				t.Fatalf("%s answered %d", page, status)
			}
		})
	}
	table.Print()
}
