package storetest

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liaison/liaison/shared/leaves/store"
)

// lateInAMinute would show up a limiter that counts by calendar minutes.
var lateInAMinute = time.Date(2040, 1, 1, 0, 0, 59, 0, time.UTC)

var admitted = store.Verdict{Admitted: true}

func (p partition) admission(at time.Duration, app string, total, each int) store.Admission {
	return store.Admission{
		Key: p.key("limit"), Now: lateInAMinute.Add(at), Window: time.Minute,
		Quotas: []store.Quota{{Name: "all", Limit: total}, {Name: app, Limit: each}},
	}
}

func (p partition) judges(a store.Admission, want store.Verdict) {
	p.Helper()
	got, err := p.Admit(p.Context(), a)
	p.want(err, nil)
	p.same(got, want)
}

func (p partition) uses(a store.Admission, want ...int) {
	p.Helper()
	got, err := p.Usage(p.Context(), a)
	p.want(err, nil)
	p.same(got, want)
}

func aRefusalUsesUpNoQuota(p partition) {
	// The apps' names are those of an attribute and of a document path.
	ask := func(second int, app string) store.Admission {
		return p.admission(time.Duration(second)*time.Second, app, 3, 2)
	}
	p.uses(ask(0, "rev"), 0, 0)
	p.judges(ask(0, "a.b[0]"), admitted)
	p.judges(ask(1, "a.b[0]"), admitted)
	p.judges(ask(2, "a.b[0]"), store.Verdict{Full: "a.b[0]", RetryAfter: 58 * time.Second})
	p.judges(ask(3, "rev"), admitted)
	p.judges(ask(4, "rev"), store.Verdict{Full: "all", RetryAfter: 56 * time.Second})
	p.uses(ask(5, "rev"), 3, 1)
	p.uses(ask(60, "a.b[0]"), 2, 1)
}

// theWindowSlidesExactly runs long enough for old entries to be trimmed.
func theWindowSlidesExactly(p partition) {
	for i := range 50 {
		at := time.Duration(i) * 20 * time.Second
		if i >= 3 {
			p.judges(p.admission(at-time.Millisecond, "app", 9, 3), store.Verdict{Full: "app", RetryAfter: time.Millisecond})
		}
		p.judges(p.admission(at, "app", 9, 3), admitted)
	}
}

func theLimiterIsListedAndDeletedAsItems(p partition) {
	a := p.admission(0, "app", 1, 1)
	p.judges(a, admitted)
	keys, _ := p.list(store.Query{})
	p.same(keys, []string{a.Key.SK})
	p.want(p.BatchWrite(p.Context(), nil, []store.Key{a.Key}), nil)
	p.judges(a, admitted)
}

// Races checks what store.Store promises to concurrent callers.
func Races(t *testing.T, s store.Store) {
	runAll(t, s, map[string]func(partition){
		"OneWriterWins": func(p partition) {
			rev := ""
			for range 3 {
				p.same(p.winners(20, func(int) error { return p.Put(p.Context(), p.item("a"), store.IfRev(rev)) }), 1)
				it, err := p.Get(p.Context(), p.key("a"))
				p.want(err, nil)
				rev = it.Rev
			}
			p.same(p.winners(20, func(int) error { return p.Delete(p.Context(), p.key("a"), store.IfRev(rev)) }), 1)
		},
		"OneAppGetsExactlyItsLimit":     func(p partition) { p.admitsAmong200(1, 20) },
		"AWorkspaceGetsExactlyItsLimit": func(p partition) { p.admitsAmong200(10, 60) },
	})
}

// admitsAmong200 has a second wave, during which the first is trimmed.
func (p partition) admitsAmong200(apps, want int) {
	for _, start := range []time.Duration{0, 2 * time.Minute} {
		p.same(p.winners(200, func(i int) error {
			verdict, err := p.Admit(p.Context(), p.admission(start+time.Duration(i)*10*time.Millisecond, fmt.Sprint(i%apps), 60, 20))
			if err == nil && !verdict.Admitted {
				return store.ErrConflict
			}
			return err
		}), want)
	}
}

// winners runs n attempts at once, and counts those that meet no conflict.
func (p partition) winners(n int, attempt func(i int) error) int {
	var won atomic.Int64
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if err := attempt(i); err == nil {
				won.Add(1)
			} else if !errors.Is(err, store.ErrConflict) {
				p.Error(err)
			}
		})
	}
	all.Wait()
	return int(won.Load())
}
