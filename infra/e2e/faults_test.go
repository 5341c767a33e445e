package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
	"github.com/liaison/liaison/shared/leaves/workflow"
)

type faultyWorkflow struct {
	workflow.Workflow
	faults *storetest.Faults
}

func (f faultyWorkflow) Start(ctx context.Context, name string, e api.Execution) error {
	return f.faults.Do("Start", func() error { return f.Workflow.Start(ctx, name, e) })
}

func (f faultyWorkflow) Wake(ctx context.Context, token string) error {
	return f.faults.Do("Wake", func() error { return f.Workflow.Wake(ctx, token) })
}

// trial is one run of an action with one fault.
type trial struct {
	*lt.Scene
	l    *lt.Liaison
	cast lt.Cast
}

// sent counts the comments at the app that hold the scene's mark.
func (x trial) sent() int { return strings.Count(fmt.Sprint(x.cast.Helpdesk.Tickets()), x.Mark) }

func (x trial) invocation(in api.CallInput) []byte {
	return []byte(jsonOf(x.T, api.Invocation[api.CallInput]{Workspace: x.ID, User: "ana", Input: in}))
}

func (x trial) comment() api.CallInput {
	return named(lt.Use("helpdesk", "add_comment", `{"id":"T-3","text":"`+x.Mark+`"}`), "c9")
}

// attempt is something to break. allowed says that it may send the marked comment.
type attempt struct {
	action  *api.Action
	prepare func(trial) []byte
	allowed bool
}

func attempts() map[string]attempt {
	all := map[string]attempt{
		"filing a write": {api.Call.Action, func(x trial) []byte { return x.invocation(x.comment()) }, false},
		"a loosened write": {api.Call.Action, func(x trial) []byte {
			override(x.Person, api.ReadOnly, "add_comment")
			return x.invocation(x.comment())
		}, true},
		"renewing a sign-in": {api.Call.Action, func(x trial) []byte {
			x.SignIn("notes", "ana")
			x.l.Advance(2 * time.Hour)
			return x.invocation(listNotes)
		}, false},
		"expiring an approval": {api.Sweep.Action, func(x trial) []byte { x.l.Sweep(time.Hour); x.l.Advance(24 * time.Hour); return nil }, false},
	}
	for _, a := range api.Actions() {
		all[a.Name] = attempt{a, func(x trial) []byte { return x.Event(a) }, a == api.DecideApproval.Action}
	}
	return all
}

// Each operation on the store, the keys or the workflow fails in turn: before it
// applies, after, and after with nothing following, as when a process dies. The
// workflow's own steps count as part of the action that starts them.
func TestNoFaultBreaksAPromise(t *testing.T) {
	t.Parallel()
	for name, a := range attempts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			faults := new(storetest.Faults)
			l := lt.Start(t, lt.Options{Faulty: true, Configure: func(c *local.Config) {
				c.Env.Store, c.Env.Keys = faults.Wrap(c.Env.Store), keysThrough{c.Env.Keys, faults.Do}
				c.Around = func(w workflow.Workflow) workflow.Workflow { return faultyWorkflow{w, faults} }
			}})
			cast := l.Cast(t)
			for how, arm := range map[string]func(int){
				"before": func(n int) { faults.Fail(n, storetest.Before) },
				"after":  func(n int) { faults.Fail(n, storetest.After) },
				"crash":  func(n int) { faults.Crash(n, storetest.After) },
			} {
				// A scheduled action also meets the work of earlier trials, so it has no last step.
				for n, hit := 1, "none yet"; hit != "" && (n <= 40 || a.action.Every == 0) && !t.Failed(); n++ {
					x := trial{cast.Scene(t, fmt.Sprint(how, n)), l, cast}
					event, reads := a.prepare(x), cast.Helpdesk.Runs("search_tickets")
					l.Recycle() // so that keys are asked for
					arm(n)
					first, _ := l.Server().Run(t.Context(), a.action, event)
					l.Idle()
					hit = faults.Heal()
					if problem := x.broken(a, event, string(first), reads); problem != "" {
						t.Errorf("%s step %d (%s): %s\nthe first reply: %s", how, n, hit, problem, first)
					}
				}
			}
		})
	}
}

// broken retries and sweeps, and then names a promise that was not kept.
func (x trial) broken(a attempt, event []byte, first string, reads int) string {
	t := x.T
	notRun := strings.HasPrefix(first, `{"status":"refused"`) || strings.HasPrefix(first, `{"status":"not_sent"`)
	if a.action == api.Call.Action && notRun && x.sent()+x.cast.Helpdesk.Runs("search_tickets") > reads {
		return "it ran, and was reported as not run"
	}
	x.l.Advance(time.Minute) // past any lease
	second, err := x.l.Server().Run(t.Context(), a.action, event)
	if err != nil || strings.Contains(string(second), `"code":"unavailable"`) {
		return fmt.Sprintf("the retry failed: %v %s", err, second)
	}
	x.l.Sweep(10 * time.Minute)
	x.l.Sweep(10 * time.Minute)

	sent, secrets := x.sent(), fmt.Sprint(keysIn(t, x.l, store.Secrets, x.ID))
	switch {
	case sent > 1 || sent == 1 && !a.allowed:
		return fmt.Sprintf("the write was sent %d times", sent)
	case a.action == api.RemoveWorkspace.Action:
		return strings.Join(append(keysIn(t, x.l, store.Secrets, x.ID), keysIn(t, x.l, store.Main, x.ID)...), " ")
	case (a.action == api.Disconnect.Action || a.action == api.RemoveConnection.Action) && strings.Contains(secrets, "helpdesk"),
		a.action == api.RemoveMember.Action && namesBen(secrets):
		return "secrets are left: " + secrets
	}
	requests := sent + x.cast.Helpdesk.Runs("search_tickets") - reads
	for _, row := range lt.Do(t, x.Direct, api.ListAudit, api.ListAuditInput{AuditFilter: api.AuditFilter{Action: "call"}}).Rows {
		if row.Tool != "get_ticket" && (row.Status == api.Succeeded || row.Status == api.Unknown) {
			requests--
		}
	}
	if requests > 0 {
		return "a request has no audit row"
	}
	for _, approval := range lt.Do(t, x.Direct, api.ListApprovals, api.ListApprovalsInput{}).Approvals {
		decided := a.action == api.DecideApproval.Action
		switch status := approval.Status; {
		case status == api.Approved, status == api.Running, status == api.PendingApproval && (decided || x.l.Now().After(approval.ExpiresAt)):
			return "an approval is stuck as " + string(status)
		case decided && status != api.Unknown && (status == api.Succeeded) != (sent == 1):
			return fmt.Sprintf("the approval is %s, and was sent %d times", status, sent)
		case (status == api.Cancelled || status == api.Expired) && strings.Contains(secrets, approval.ID):
			return "the arguments outlive their approval"
		}
	}
	return ""
}
