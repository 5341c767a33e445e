//go:build interop

// Package audit_test reads exports with DuckDB, and reads those that moto writes.
package audit_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/liaison/liaison/infra/auditsql"
	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive/s3archive"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/audit"
	"github.com/liaison/liaison/shared/records/ledger"
)

var search = lt.Use("helpdesk", "search_tickets", "")

func TestTheSavedQueriesGiveTheKnownAnswers(t *testing.T) {
	l := lt.Start(t, lt.Options{})
	export := func() {
		l.Idle()
		lt.Do(t, l.Host("", ""), api.ExportAudit, api.ExportAuditInput{Now: true})
		l.Run(api.SealAudit.Action)
	}
	w := l.Workspace(t, "acme")
	w.Helpdesk()
	ben := w.Member("ben", api.RoleMember, api.ManageAgents)
	closing := func(id string) api.CallInput { return lt.Use("helpdesk", "close_ticket", `{"id":"`+id+`"}`) }
	ben.Call(search, api.Succeeded)
	first := ben.File(closing("T-1"))
	export() // the full one, which ends with that write still pending

	w.Decide(first, api.Approve)
	l.Idle()
	w.Decide(w.File(closing("T-2")), api.Approve)
	l.Idle()
	w.Decide(ben.File(closing("T-3")), api.Deny)
	ben.Refused(lt.Use("helpdesk", "no_such_tool", ""), api.CodeNotFound)
	lt.Do(t, w.Manage, api.SetToolAccess, api.SetToolAccessInput{Handle: "helpdesk", Tools: []string{"close_ticket"}, Access: api.ReadOnly})
	w.Call(closing("T-4"), api.Succeeded)
	log := audit.New(l.Config.Env.Store, l.Now)
	if err := log.Start(t.Context(), log.Stamp(api.AuditRow{Workspace: "acme", Action: "call", User: "ana", Connection: "helpdesk", Tool: "get_ticket"})); err != nil {
		t.Fatal(err)
	}
	export()

	known := map[string]struct{ columns, rows string }{
		"calls-by-app":       {"connection, status, calls", "helpdesk,denied,1 helpdesk,refused,1 helpdesk,succeeded,4 helpdesk,unknown,1"},
		"writes":             {"user_id, status, approver, loosened_by", "ben,succeeded,ana, ana,succeeded,ana, ben,denied,ana, ana,succeeded,,ana"},
		"self-approvals":     {"user_id, tool", "ana,close_ticket"},
		"refusals":           {"user_id, code, refusals", "ben,not_found,1"},
		"connection-changes": {"user_id, action, access", "ana,add-connection, ana,set-tool-access,read_only"},
		"one-person": {"action, status", "put-member,succeeded create-token,succeeded create-token,succeeded call,succeeded call,pending_approval " +
			"decide-approval,approved call,succeeded call,pending_approval decide-approval,denied call,denied call,refused"},
	}
	for _, q := range auditsql.Queries() {
		duckdb := interop.Command(t, "duckdb", "-csv", "-noheader", "-nullvalue", "", "-bail")
		duckdb.Stdin = strings.NewReader(fmt.Sprintf("%s SELECT %s FROM (%s);", auditsql.DuckDB(filepath.Join(l.Dir, "exports")), known[q.Name].columns, q.SQL))
		out, err := duckdb.CombinedOutput()
		if got := strings.Join(strings.Fields(string(out)), " "); err != nil || got != known[q.Name].rows {
			t.Errorf("%s: %v\n got %s\nwant %s", q.Name, err, got, known[q.Name].rows)
		}
	}
}

func TestAFullExportByMotoIsRead(t *testing.T) {
	moto, ctx := interop.Moto(t), t.Context()
	tables, names := interop.Tables(t, moto)
	w := lt.Start(t, lt.Options{Configure: func(c *local.Config) { c.Env.Store = tables }}).Workspace(t, "acme")
	w.Helpdesk()
	w.Call(search, api.Succeeded)

	cfg := interop.AWS(moto)
	db, table := dynamodb.NewFromConfig(cfg), new(names[store.Audit])
	lt.Must(s3.NewFromConfig(cfg).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("exports")}))(t)
	lt.Must(db.UpdateContinuousBackups(ctx, &dynamodb.UpdateContinuousBackupsInput{
		TableName: table, PointInTimeRecoverySpecification: &types.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: new(true)},
	}))(t)
	export := lt.Must(db.ExportTableToPointInTime(ctx, &dynamodb.ExportTableToPointInTimeInput{
		TableArn: lt.Must(db.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: table}))(t).Table.TableArn, S3Bucket: new("exports"), S3Prefix: new("audit"),
	}))(t).ExportDescription
	for ; export.ExportStatus == types.ExportStatusInProgress; time.Sleep(20 * time.Millisecond) {
		export = lt.Must(db.DescribeExport(ctx, &dynamodb.DescribeExportInput{ExportArn: export.ExportArn}))(t).ExportDescription
	}

	want := w.Audit(api.AuditFilter{})
	err := ledger.Rows(ctx, s3archive.NewBucket(cfg, "s3://exports/audit"), ledger.Filter{}, time.Now(), func(got *auditrow.Record) error {
		last := len(want) - 1
		if *got != auditrow.Of(&want[last]) {
			t.Errorf("got %v, want %+v", got, want[last])
		}
		want = want[:last]
		return nil
	})
	if err != nil || len(want) > 0 {
		t.Errorf("%v; %d rows were not read", err, len(want))
	}
}
