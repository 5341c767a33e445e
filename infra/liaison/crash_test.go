package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/store"
)

// errand is one call, and what its caller was told.
type errand struct {
	workspace, id, approval string
	// decision is what was sent, and decided says that it was acknowledged.
	decision      api.Decision
	read, decided bool
}

// mixedLoad reads, files and decides until the server dies.
func mixedLoad(ctx context.Context, random *rand.Rand, as func(workspace string) *client.Client, workspaces []string) (errands []errand, dropped []string) {
	for range 1000 {
		e := errand{workspace: workspaces[random.IntN(len(workspaces))], id: fmt.Sprint(random.Uint64())}
		c, tool := as(e.workspace), []string{"peek", "poke", "poke", "churn"}[random.IntN(4)]
		if tool == "churn" {
			if _, err := client.Do(ctx, c, api.Disconnect, api.HandleInput{Handle: "spare"}); err != nil {
				break
			}
			dropped = append(dropped, e.workspace)
			continue
		}
		in := lt.Use("app", tool, `{"id":"`+e.id+`"}`)
		in.CallID = e.id
		reply, err := client.Do(ctx, c, api.Call, in)
		if e.read = reply.Status == api.Succeeded; reply.Approval != nil {
			e.approval, e.decision = reply.Approval.ID, []api.Decision{api.Approve, api.Approve, api.Deny, ""}[random.IntN(4)]
		}
		if e.decision != "" {
			_, err = client.Do(ctx, c, api.DecideApproval, api.DecideApprovalInput{ID: e.approval, Decision: e.decision})
			e.decided = err == nil
		}
		if errands = append(errands, e); api.CodeOf(err) == api.CodeUnavailable {
			break
		}
	}
	return errands, dropped
}

func TestAHundredKillsLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	seen := map[string]int{}
	count := func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		mu.Lock()
		defer mu.Unlock()
		seen[r.GetString("id", "")]++
		return mcp.NewToolResultText("ok"), nil
	}
	desk := helpdesk.New(helpdesk.Options{Token: lt.AppKey})
	desk.SetTool(mcp.NewTool("peek", mcp.WithReadOnlyHintAnnotation(true)), count)
	desk.SetTool(mcp.NewTool("poke"), count)
	app := httptest.NewServer(desk)
	defer app.Close()
	options := lt.Options{Dir: t.TempDir(), Egress: egress.Options{Trusted: []string{app.URL}}}

	l := lt.Start(t, options)
	var workspaces []string
	tokens := map[string]api.Secret{}
	for i := range 200 {
		w := l.Workspace(t, fmt.Sprint("w", i))
		w.Connect("App", app.URL, lt.AppKey)
		w.Connect("Spare", app.URL, lt.AppKey)
		workspaces, tokens[w.ID] = append(workspaces, w.ID), w.ManageToken
	}
	l.Stop()

	var errands []errand
	var dropped []string
	for round := range uint64(100) {
		s := serve(t, options.Dir, "--trust-origin", app.URL)
		as := func(workspace string) *client.Client {
			return client.New(client.HTTP{URL: s.url, Token: tokens[workspace]})
		}
		var callers sync.WaitGroup
		for caller := range uint64(4) {
			callers.Go(func() {
				made, gone := mixedLoad(t.Context(), rand.New(rand.NewPCG(round, caller)), as, workspaces)
				mu.Lock()
				defer mu.Unlock()
				errands, dropped = append(errands, made...), append(dropped, gone...)
			})
		}
		time.Sleep(time.Duration(10+round*37%50) * time.Millisecond)
		s.kill()
		callers.Wait()
	}

	l = lt.Start(t, options)
	l.Sweep(10 * time.Minute)
	l.Sweep(10 * time.Minute)
	mu.Lock()
	defer mu.Unlock()
	outcomes := map[api.Status]int{}
	for _, e := range errands {
		status, problem := judge(t, client.New(client.HTTP{URL: l.URL, Token: tokens[e.workspace]}), e, seen[e.id])
		if outcomes[status]++; problem != "" {
			t.Errorf("%+v is %s, and was sent %d times: %s", e, status, seen[e.id], problem)
		}
	}
	for _, workspace := range dropped {
		if left := lt.Must(l.Config.Env.Store.Query(t.Context(), store.Under(store.In(store.Secrets, workspace, "connection", "spare"))))(t); len(left.Items) > 0 {
			t.Errorf("%s has secrets after a disconnect", workspace)
		}
	}
	if t.Log(outcomes); outcomes[api.Succeeded] == 0 || outcomes[api.Denied] == 0 || len(dropped) == 0 {
		t.Error("the load was too light to show anything")
	}
}

func judge(t *testing.T, c *client.Client, e errand, sent int) (status api.Status, problem string) {
	var logged api.Status
	for _, row := range lt.Do(t, c, api.ListAudit, api.ListAuditInput{AuditFilter: api.AuditFilter{Action: "call"}, PageInput: api.PageInput{Limit: 1000}}).Rows {
		if row.CallID == e.id && logged == "" {
			logged = row.Status
		}
	}
	switch {
	case sent > 0 && logged != api.Succeeded && logged != api.Unknown, e.read && logged != api.Succeeded:
		return logged, "its audit row is missing"
	case e.approval == "":
		return logged, ""
	}
	status = lt.Do(t, c, api.GetApproval, api.GetApprovalInput{ID: e.approval}).Status
	switch {
	case sent > 1, sent == 1 && e.decision != api.Approve:
		problem = "that is more than was approved"
	case status != api.Unknown && (status == api.Succeeded) != (sent == 1):
		problem = "its status is false"
	case status == api.Running, status == api.Approved:
		problem = "it is stuck"
	case e.decided && (status == api.PendingApproval || (status == api.Denied) != (e.decision == api.Deny)):
		problem = "its decision was lost"
	}
	return status, problem
}
