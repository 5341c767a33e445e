package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/records/ledger"
)

// testdata/format-1 is the data folder of `liaison serve --samples`, after one
// `liaison audit export`. Its key protects nothing else. Never change it: each new
// format gets a folder of its own.
func TestDataOfFormatOneOpensWhole(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format-1")); err != nil {
		t.Fatal(err)
	}
	then := lt.Must(time.Parse(time.RFC3339, "2027-01-04T21:40:00Z"))(t)
	l := lt.Start(t, lt.Options{Dir: dir, Configure: func(c *local.Config) { c.Env.Now = func() time.Time { return then } }})
	ana := l.Host("acme", "ana")
	chief := client.New(client.HTTP{URL: l.URL, Token: "lia_YWNtZQ.YW5h.u366435jqtup.4CFU4ZC5VEJWCQXEBYKUIE2JV2"})

	var connections string
	for _, c := range lt.Do(t, chief, api.ListConnections, api.Empty{}).Connections {
		connections += fmt.Sprint(c.Handle, " ", c.Status, " ", c.Tools, "; ")
	}
	equal(t, "connections", connections, "billing connected 6; helpdesk connected 5; notes needs_sign_in 0; ")
	equal(t, "members", len(lt.Do(t, ana, api.ListMembers, api.PageInput{}).Members), 3)
	equal(t, "audit rows", len(lt.Do(t, ana, api.ListAudit, api.ListAuditInput{}).Rows), 11)
	holds(t, lt.Do(t, chief, api.ReadResource, api.ReadResourceInput{Handle: "billing", Turn: "t1"}).Docs, "Amounts are in cents")
	equal(t, "a search", lt.Do(t, chief, api.SearchTools, api.SearchToolsInput{Q: "close ticket", Turn: "t1"}).Tools[0].Name, "close_ticket")

	// A dry run unseals the credentials, and needs no app.
	equal(t, "a dry run", lt.Do(t, chief, api.Call, with(bill("GET", "/invoices", ""), func(in *api.CallInput) { in.DryRun = true })).Status, api.Allowed)
	pending := api.IDInput{ID: lt.Do(t, ana, api.ListApprovals, api.ListApprovalsInput{Status: api.PendingApproval}).Approvals[0].ID}
	holds(t, lt.Do(t, ana, api.ReviewApproval, pending).Step.Arguments, "A fix ships today")
	equal(t, "a change in a marked turn", lt.Do(t, chief, api.GuardChange, api.GuardChangeInput{Turn: "sample", Summary: "x"}).Status, api.PendingApproval)

	key := lt.Must(ledger.ParseKey(lt.Must(os.ReadFile(filepath.Join(dir, "public.pem")))(t)))(t)
	report := lt.Must(ledger.Verify(t.Context(), archive.Folder(filepath.Join(dir, "exports")), ledger.Check{Key: key, Now: then}))(t)
	equal(t, "exports and their faults", fmt.Sprint(report.Exports, len(report.Faults)), "2 0")
}
