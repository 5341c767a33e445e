package e2e_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
)

func setRules(p *lt.Person, handle string, rules ...api.AccessRule) api.Code {
	return lt.Try(p.T, p.Manage, api.SetAccessRules, api.SetAccessRulesInput{Handle: handle, Rules: append([]api.AccessRule{}, rules...)})
}

func TestARepeatGetsTheFirstOnesStatusWhateverHasChanged(t *testing.T) {
	_, w, desk := startWithHelpdesk(t)
	write := named(closeT1, "c1")
	approved(w, write)
	override(w.Person, api.Off, "close_ticket")
	w.Call(write, api.Succeeded)
	lt.Do(t, w.Manage, api.RemoveConnection, helpdeskHandle)
	w.Settings(api.PutWorkspaceInput{Plan: api.PlanFree})
	w.Call(write, api.Succeeded)
	equal(t, "runs", desk.Runs("close_ticket"), 1)
}

func TestRelaxingABadgeSendsNothingThatWasFiled(t *testing.T) {
	l, w, desk := startWithHelpdesk(t)
	seen := connectMirror(l, w, api.AddConnectionInput{})
	setRules(w.Person, "mirror", api.AccessRule{Method: "GET", Path: "/send", Access: api.NeedsApproval})
	waiting, denied := named(lt.Request("mirror", "GET", "/send"), "c1"), named(lt.Request("mirror", "GET", "/send"), "c2")
	w.File(waiting)
	w.Decide(w.File(denied), api.Deny)
	id := w.File(closeT1)

	setRules(w.Person, "mirror")
	override(w.Person, api.ReadOnly, "close_ticket")
	w.Call(waiting, api.PendingApproval)
	w.Call(denied, api.Denied)
	equal(t, "with no call_id", w.File(closeT1), id)
	equal(t, "requests", len(seen)+desk.Runs("close_ticket"), 0)
}

func TestALoosenedWriteIsSentOnceUnderThePickedIDAndAfterALostReply(t *testing.T) {
	t.Parallel()
	var lose atomic.Bool
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) {
		c.Env.Store = storetest.Intercept(c.Env.Store, func(_ context.Context, op *storetest.Op, run func() error) error {
			if err := run(); op.Name != "Put" || !strings.HasPrefix(op.Keys[0].SK, "ticket/") || !lose.Swap(false) {
				return err
			}
			return storetest.ErrFault
		})
	}})
	w := l.Workspace(t, "acme")
	desk := w.Helpdesk()
	override(w.Person, api.ReadOnly, "close_ticket")
	lose.Store(true)
	w.Call(named(closeT1, w.Call(closeT1, api.Succeeded).CallID), api.Succeeded)
	equal(t, "runs", desk.Runs("close_ticket"), 1)
}

func TestNoDigestOfARequestIsInATableThatIsBackedUp(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	id := w.File(closeT1)
	var digest string
	for _, key := range keysIn(t, l, store.Secrets, "acme", "ticket", "ana", "t1", "same") {
		digest = strings.Split(key, "/")[4]
	}
	equal(t, "a digest was found", len(digest) > 40, true)
	lacks(t, "the approval", lt.Must(l.Config.Env.Store.Get(t.Context(), store.In(store.Main, "acme", "approval", id)))(t).Data, digest)
	w.Decide(id, api.Deny)
	equal(t, "its ticket, once it has ended", len(keysIn(t, l, store.Secrets, "acme", "ticket", "ana", "t1", "same")), 0)
}

func TestAHeldResultGoesWithAccessToItsApp(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	id := w.File(closeT1)
	w.Decide(id, api.Approve)
	l.Idle()
	override(w.Person, api.Off, "get_ticket")
	equal(t, "held after another change", w.Approval(id).Outside != nil, true)
	w.Settings(api.PutWorkspaceInput{Plan: api.PlanFree})
	equal(t, "given below Pro", w.Approval(id).Outside != nil, false)
	lt.Do(t, w.Manage, api.Disconnect, helpdeskHandle)
	equal(t, "sealed rows after a disconnect", len(keysIn(t, l, store.Secrets, "acme", "approval")), 0)
	l.Sweep(25 * time.Hour)
	equal(t, "pointers a day later", len(keysIn(t, l, store.Secrets, "acme", "held")), 0)
}
