package local

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
)

// flow is the workflow, with no state that must outlive the process. A task token
// is the execution's own input, so a decision after a restart still wakes it; and
// the sweep, which expires approvals, also restarts whatever a failure dropped.
type flow struct {
	run func(context.Context, *api.Action, []byte) ([]byte, error)

	mu      sync.Mutex
	changed *sync.Cond
	running map[string]bool // by input
	closed  bool
}

func newFlow(run func(context.Context, *api.Action, []byte) ([]byte, error)) *flow {
	f := &flow{run: run, running: map[string]bool{}}
	f.changed = sync.NewCond(&f.mu)
	return f
}

// Start implements workflow.Workflow.
func (f *flow) Start(_ context.Context, _ string, e api.Execution) error {
	token, err := json.Marshal(api.Execution{Workspace: e.Workspace, Approval: e.Approval})
	if err != nil {
		return err
	}
	input, err := json.Marshal(api.AwaitDecisionInput{Workspace: e.Workspace, Approval: e.Approval, TaskToken: api.Secret(token)})
	if err == nil {
		f.spawn(string(input), func() { _, _ = f.run(context.Background(), api.AwaitDecision.Action, input) })
	}
	return err
}

// Wake implements workflow.Workflow.
func (f *flow) Wake(_ context.Context, token string) error {
	f.runApproval(token)
	return nil
}

func (f *flow) runApproval(token string) {
	f.spawn(token, func() {
		var reply api.RunApprovalReply
		out, err := f.run(context.Background(), api.RunApproval.Action, []byte(token))
		if err == nil && json.Unmarshal(out, &reply) == nil && !reply.Done {
			time.AfterFunc(time.Duration(reply.RetryAfterS)*time.Second, func() { f.runApproval(token) })
		}
	})
}

// spawn runs a task, unless the same one is running.
func (f *flow) spawn(name string, task func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed || f.running[name] {
		return
	}
	f.running[name] = true
	go func() {
		task()
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.running, name)
		f.changed.Broadcast()
	}()
}

func (f *flow) idle() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.running) > 0 {
		f.changed.Wait()
	}
}

func (f *flow) close() {
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	f.idle()
}
