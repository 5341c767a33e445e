package storetest

import (
	"context"
	"errors"
	"sync"

	"github.com/liaison/liaison/shared/leaves/store"
)

// ErrFault is the failure that Faults injects.
var ErrFault = errors.New("injected fault")

// Moment says when an operation fails.
type Moment string

// An operation fails before it applies, or after, as when its reply is lost.
const (
	Before Moment = "before"
	After  Moment = "after"
)

// Faults fails a chosen operation among all that pass through it, which may
// belong to several stores, keys and workflows. The zero value fails none.
type Faults struct {
	mu        sync.Mutex
	countdown int
	moment    Moment
	crash     bool
	hit       string
}

// Fail makes the nth operation from now fail, counting from 1.
func (f *Faults) Fail(n int, moment Moment) { f.arm(n, moment, false) }

// Crash is Fail, and nothing after that operation applies until Heal, as if
// the process had died.
func (f *Faults) Crash(n int, moment Moment) { f.arm(n, moment, true) }

func (f *Faults) arm(n int, moment Moment, crash bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.countdown, f.moment, f.crash, f.hit = n, moment, crash, ""
}

// Heal ends the fault. It returns the name of the operation that failed, or ""
// if there were fewer than n, which ends a loop over n.
func (f *Faults) Heal() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	hit := f.hit
	f.countdown, f.hit = 0, ""
	return hit
}

// Do runs one named operation, subject to the fault.
func (f *Faults) Do(name string, run func() error) error {
	f.mu.Lock()
	dead := f.crash && f.hit != ""
	f.countdown--
	due, moment := f.countdown == 0, f.moment
	if due {
		f.hit = name
	}
	f.mu.Unlock()
	if !due && !dead {
		return run()
	}
	if due && moment == After {
		_ = run() // the reply is lost, whatever it was
	}
	return ErrFault
}

// Wrap subjects a store's operations to the fault.
func (f *Faults) Wrap(s store.Store) store.Store {
	return Intercept(s, func(_ context.Context, op *Op, run func() error) error {
		name := op.Name
		if len(op.Keys) > 0 {
			name += " " + string(op.Keys[0].Table) + " " + op.Keys[0].SK
		}
		return f.Do(name, run)
	})
}
