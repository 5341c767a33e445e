package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/infra/samples"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

func init() {
	register[demoCmd](groupRun, "demo", "Show a read, a paused write and the audit log, on a server that is then deleted.")
}

type demoCmd struct{}

func (demoCmd) Run(ctx context.Context, s *session) error {
	dir, err := os.MkdirTemp("", "liaison-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	apps := samples.Start()
	defer apps.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	faults := slog.New(slog.NewTextHandler(s.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return local.Serve(ctx, local.Options{Dir: dir, Listen: "127.0.0.1:0", Trusted: apps.Origins, Log: faults}, func(server local.Endpoint) error {
		defer stop()
		t := tour{ctx: ctx, host: server.Client(server.Host, samples.Workspace, samples.Owner)}
		t.err = samples.Found(ctx, t.host)
		t.tell(server.Client(server.Chief, samples.Workspace, samples.Owner), apps)
		_, err := t.text.WriteTo(s.stdout)
		return errors.Join(t.err, err)
	})
}

// tour is a series of actions that stops at its first error.
type tour struct {
	page
	ctx  context.Context
	host *client.Client
	err  error
}

func step[In, Out any](t *tour, c *client.Client, op api.Op[In, Out], in In) (out Out) {
	if t.err == nil {
		out, t.err = client.Do(t.ctx, c, op, in)
	}
	return out
}

func (t *tour) heading(text string) {
	if t.text.Len() > 0 {
		t.line("")
	}
	t.line("== %s", text)
}

func (t *tour) reply(status api.Status, message string, outside *api.Outside) {
	t.line("%s: %s", status, message)
	t.outside(outside)
}

// runs reports what the helpdesk itself has counted, and fails on any other count.
func (t *tour) runs(apps *samples.Apps, want int) {
	got := apps.Helpdesk.Runs("close_ticket")
	if t.line("Times that the helpdesk has run close_ticket: %d", got); got != want && t.err == nil {
		t.err = fmt.Errorf("the helpdesk should have counted %d", want)
	}
}

func (t *tour) tell(chief *client.Client, apps *samples.Apps) {
	const turn = "demo"
	t.heading("Ana, an admin, connects an MCP app and a REST API")
	t.connections(step(t, t.host, api.AddConnection, apps.HelpdeskApp).Connection, step(t, t.host, api.AddConnection, apps.BillingAPI).Connection)
	t.line("")
	t.resource(step(t, chief, api.ReadResource, api.ReadResourceInput{Handle: "helpdesk", Turn: turn}), false)

	t.heading("Chief reads Acme's open tickets")
	read := step(t, chief, api.Call, samples.Use(turn, "search_tickets", `{"customer":"Acme","status":"open"}`))
	t.reply(read.Status, read.Message, read.Outside)

	t.heading("Chief reads open invoices, naming a key that it never sees as ${BILLING_KEY}")
	read = step(t, chief, api.Call, api.CallInput{Turn: turn, Step: api.Step{
		Type: api.CallAPIEndpoint, Connection: "billing", Method: "GET", Path: "/invoices?state=open&customer=Acme",
		Headers: map[string]string{"Authorization": "Bearer ${BILLING_KEY}"},
	}})
	t.reply(read.Status, read.Message, read.Outside)

	t.heading("Chief asks to close ticket T-1")
	write := step(t, chief, api.Call, samples.Use(turn, "close_ticket", `{"id":"T-1"}`))
	t.reply(write.Status, write.Message, nil)
	if t.runs(apps, 0); t.err != nil {
		return
	}

	t.heading("Ana approves")
	step(t, t.host, api.DecideApproval, api.DecideApprovalInput{ID: write.Approval.ID, Decision: api.Approve})
	var outcome api.GetApprovalReply
	for t.err == nil && outcome.Approval.EndedAt.IsZero() {
		time.Sleep(20 * time.Millisecond)
		outcome = step(t, chief, api.GetApproval, api.GetApprovalInput{ID: write.Approval.ID, Turn: turn})
	}
	t.reply(outcome.Status, outcome.Message, outcome.Outside)
	t.runs(apps, 1)

	t.heading("The audit log, oldest first. It holds no arguments and nothing that an app said")
	var log []api.AuditRow
	for t.err == nil && (log == nil || log[0].Status == api.Running) { // the last outcome follows its approval's end
		log = step(t, t.host, api.ListAudit, api.ListAuditInput{}).Rows
	}
	slices.Reverse(log)
	t.audit(log)
}
