//go:build interop

package stack_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	sfntypes "github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/infra/lambdatest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

func (r *rig) workflows() *sfn.Client     { return sfn.NewFromConfig(interop.AWS(r.moto)) }
func (r *rig) database() *dynamodb.Client { return dynamodb.NewFromConfig(interop.AWS(r.moto)) }

type item = map[string]types.AttributeValue

// scan reads the whole of the table that an output names.
func (r *rig) scan(output string) []item {
	r.oneAtATime.Lock()
	defer r.oneAtATime.Unlock()
	var items []item
	for pages := dynamodb.NewScanPaginator(r.database(), &dynamodb.ScanInput{TableName: new(r.output(output))}); pages.HasMorePages(); {
		items = append(items, must(pages.NextPage(r.t.Context())).Items...)
	}
	return items
}

// file asks for a write, and returns the id of its approval.
func (w *workspace) file(tool string) string {
	w.t.Helper()
	before := w.app.Runs(tool)
	reply := do(w.t, w.chief, api.Call, use(tool, fmt.Sprintf(`{"text":%q}`, argumentMarker)))
	if reply.Status != api.PendingApproval || w.app.Runs(tool) != before {
		w.t.Fatalf("a write got %+v", reply)
	}
	return reply.Approval.ID
}

// fileAndWait also waits until the workflow's task token is stored.
func (w *workspace) fileAndWait(tool string) string {
	w.t.Helper()
	var waiting atomic.Bool
	w.intercept(api.AwaitDecision.Name, w.id, func(run func() lambdatest.Reply) lambdatest.Reply {
		defer waiting.Store(true)
		return run()
	})
	id := w.file(tool)
	eventually(w.t, "the workflow waits", waiting.Load)
	return id
}

func (w *workspace) decide(id string, d api.Decision) {
	w.t.Helper()
	do(w.t, w.host, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: d})
}

func (w *workspace) approval(id string) api.GetApprovalReply {
	w.t.Helper()
	return do(w.t, w.host, api.GetApproval, api.GetApprovalInput{ID: id, Turn: "t1"})
}

// ends waits for the approval's execution to succeed. Nothing can then send the
// write again, so the count of its runs is final.
func (w *workspace) ends(id string, want api.Status, tool string, runs int) {
	w.t.Helper()
	var status sfntypes.ExecutionStatus
	eventually(w.t, "the execution ends", func() bool {
		list := must(w.workflows().ListExecutions(w.t.Context(), &sfn.ListExecutionsInput{StateMachineArn: new(w.output("StateMachine"))}))
		for _, e := range list.Executions {
			if strings.Contains(*e.Name, id) {
				status = e.Status
			}
		}
		return status != "" && status != sfntypes.ExecutionStatusRunning
	})
	if got := w.approval(id); status != sfntypes.ExecutionStatusSucceeded || got.Status != want || w.app.Runs(tool) != runs {
		w.t.Fatalf("the execution is %s, the approval %s (%s) and the app saw %d; want %s and %d", status, got.Status, got.Message, w.app.Runs(tool), want, runs)
	}
}

func approvedRunsOnce(t *testing.T, r *rig) {
	w := r.workspace(t, "approve")
	id := w.fileAndWait("send")
	w.decide(id, api.Approve)
	w.ends(id, api.Succeeded, "send", 1)
	if got := w.approval(id).Outside; got == nil || !bytes.Contains(got.Result, []byte(replyMarker)) {
		t.Errorf("the result is %+v", got)
	}
	want := []string{"approval.decided approved", "approval.filed pending_approval", "approval.finished succeeded"}
	if got := w.published(); !slices.Equal(got, want) {
		t.Errorf("published %v, want %v", got, want)
	}
}

func deniedNeverRuns(t *testing.T, r *rig) {
	w := r.workspace(t, "deny")
	id := w.fileAndWait("send")
	w.decide(id, api.Deny)
	w.ends(id, api.Denied, "send", 0)
}

// A day cannot be waited for. The rig cuts the execution's timeout on its way to
// moto, and moves the row's expiry back when that timeout has fired.
func unansweredExpires(t *testing.T, r *rig) {
	w := r.workspace(t, "expire")
	r.shortenWaits.Store(true)
	defer r.shortenWaits.Store(false)
	filed := make(chan api.ApprovalRef, 1)
	age := sync.OnceFunc(func() {
		ref := <-filed
		for _, it := range r.scan("MainTable") {
			if data, ok := it["data"].(*types.AttributeValueMemberB); ok && bytes.Contains(data.Value, []byte(ref.ID)) {
				data.Value = bytes.ReplaceAll(data.Value, must(ref.ExpiresAt.MarshalJSON()), must(time.Now().Add(-time.Second).MarshalJSON()))
				r.putItem("MainTable", it)
			}
		}
	})
	r.intercept(api.RunApproval.Name, w.id, func(run func() lambdatest.Reply) lambdatest.Reply {
		age()
		return run()
	})
	ref := w.approval(w.file("send")).Approval.ApprovalRef
	filed <- ref
	w.ends(ref.ID, api.Expired, "send", 0)
	if !slices.Contains(w.published(), "approval.finished expired") {
		t.Errorf("published %v", w.published())
	}
}

func (r *rig) putItem(output string, it item) {
	r.oneAtATime.Lock()
	defer r.oneAtATime.Unlock()
	must(r.database().PutItem(r.t.Context(), &dynamodb.PutItemInput{TableName: new(r.output(output)), Item: it}))
}

func approvedBeforeToken(t *testing.T, r *rig) {
	w := r.workspace(t, "early")
	decided, release := context.WithCancel(t.Context())
	defer release()
	r.intercept(api.AwaitDecision.Name, w.id, func(run func() lambdatest.Reply) lambdatest.Reply {
		<-decided.Done()
		return run()
	})
	id := w.file("send")
	w.decide(id, api.Approve)
	if got := w.approval(id).Status; got != api.Approved {
		t.Errorf("before the token is stored, the approval is %s", got)
	}
	release()
	w.ends(id, api.Succeeded, "send", 1)
}

func retriedRunSendsOnce(t *testing.T, r *rig) {
	w := r.workspace(t, "retry")
	var attempts atomic.Int32
	r.intercept(api.RunApproval.Name, w.id, func(run func() lambdatest.Reply) lambdatest.Reply {
		reply := run()
		if attempts.Add(1) == 1 {
			return functionError("Sandbox.Timedout", "the reply was lost")
		}
		return reply
	})
	id := w.fileAndWait("send")
	w.decide(id, api.Approve)
	w.ends(id, api.Succeeded, "send", 1)
	if attempts.Load() != 2 {
		t.Errorf("the step ran %d times, want 2", attempts.Load())
	}
}

func delayedRunRunsLater(t *testing.T, r *rig) {
	w := r.workspace(t, "delay")
	var waits, runs atomic.Int32
	r.intercept(api.AwaitDecision.Name, w.id, func(run func() lambdatest.Reply) lambdatest.Reply {
		if waits.Add(1) == 1 {
			return functionError("TooManyRequestsException", "rate exceeded")
		}
		return run()
	})
	r.intercept(api.RunApproval.Name, w.id, func(run func() lambdatest.Reply) lambdatest.Reply {
		if runs.Add(1) == 1 {
			return lambdatest.Reply{Payload: must(json.Marshal(api.RunApprovalReply{RetryAfterS: 1, Status: api.Approved}))}
		}
		return run()
	})
	id := w.file("send")
	w.decide(id, api.Approve)
	w.ends(id, api.Succeeded, "send", 1)
}

func disconnectCancels(t *testing.T, r *rig) {
	w := r.workspace(t, "disconnect")
	id := w.fileAndWait("send")
	do(t, w.host, api.Disconnect, api.HandleInput{Handle: "helpdesk"})
	w.ends(id, api.Cancelled, "send", 0)
}

func lostAnswerIsUnknown(t *testing.T, r *rig) {
	w := r.workspace(t, "unknown")
	id := w.fileAndWait("hang_up")
	w.decide(id, api.Approve)
	w.ends(id, api.Unknown, "hang_up", 1)
	if got := strings.Count(r.logged(), fmt.Sprintf(`"%s":1`, wiring.UnknownWrites)); got != 1 {
		t.Errorf("the alarm's metric was counted %d times", got)
	}
}

// A restore brings back the main table as it was, and leaves the secrets alone.
func restoreRevivesNothing(t *testing.T, r *rig) {
	w := r.workspace(t, "restore")
	token := do(t, w.host, api.CreateToken, api.CreateTokenInput{Scope: api.TokenManage})
	id := w.fileAndWait("send")
	backup := r.scan("MainTable")

	do(t, w.host, api.RevokeToken, api.RevokeTokenInput{ID: token.ID})
	w.decide(id, api.Approve)
	w.ends(id, api.Succeeded, "send", 1)
	for _, it := range backup {
		if strings.Contains(it["pk"].(*types.AttributeValueMemberS).Value, w.id) {
			r.putItem("MainTable", it)
		}
	}
	if got := w.approval(id).Status; got != api.PendingApproval {
		t.Fatalf("the backup's approval is %s", got)
	}

	_, err := client.Do(t.Context(), client.New(client.HTTP{URL: r.gateway.URL, Token: token.Token}), api.GetMe, api.Empty{})
	if api.CodeOf(err) != api.CodeUnauthenticated {
		t.Errorf("the revoked token got %v", err)
	}
	// Whether or not the decision is taken, the run step must send nothing.
	_, _ = client.Do(t.Context(), w.host, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Approve})
	r.run(api.RunApproval.Name, must(json.Marshal(api.Execution{Workspace: w.id, Approval: id})))
	if got := w.approval(id); w.app.Runs("send") != 1 || got.Status != api.Unknown {
		t.Errorf("the app saw the write %d times, and its approval is %s: %s", w.app.Runs("send"), got.Status, got.Message)
	}
}
