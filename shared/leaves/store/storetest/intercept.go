// Package storetest has stores for tests, and the contract that every backend
// must meet.
package storetest

import (
	"context"
	"testing"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/embedded"
)

// New returns an empty embedded store that lasts as long as the test.
func New(t testing.TB) *embedded.Store {
	t.Helper()
	s, err := embedded.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Op describes one call to a store.
type Op struct {
	// Name is the method's.
	Name string
	// Keys are those read or written. A query has one, with its prefix as SK.
	Keys []store.Key
	// Items are those to be put or, once the call has run, those read.
	Items []store.Item
	// Admission is set for Admit and Usage.
	Admission store.Admission
}

// Hook stands in for a call, which it makes by calling run. If it returns an
// error, that is all that the caller gets.
type Hook func(ctx context.Context, op *Op, run func() error) error

// Intercept passes every call to s through hook.
func Intercept(s store.Store, hook Hook) store.Store { return intercepted{s, hook} }

type intercepted struct {
	next store.Store
	hook Hook
}

func answer[T any](ctx context.Context, hook Hook, op *Op, call func() (T, error)) (T, error) {
	var result, none T
	err := hook(ctx, op, func() (err error) {
		result, err = call()
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func (s intercepted) Get(ctx context.Context, key store.Key) (store.Item, error) {
	op := &Op{Name: "Get", Keys: []store.Key{key}}
	it, err := answer(ctx, s.hook, op, func() (store.Item, error) {
		it, err := s.next.Get(ctx, key)
		op.Items = []store.Item{it}
		return it, err
	})
	it.Key = key
	return it, err
}

func (s intercepted) BatchGet(ctx context.Context, keys []store.Key) ([]store.Item, error) {
	op := &Op{Name: "BatchGet", Keys: keys}
	return answer(ctx, s.hook, op, func() (_ []store.Item, err error) {
		op.Items, err = s.next.BatchGet(ctx, keys)
		return op.Items, err
	})
}

func (s intercepted) Put(ctx context.Context, item store.Item, cond store.Cond) error {
	op := &Op{Name: "Put", Keys: []store.Key{item.Key}, Items: []store.Item{item}}
	return s.hook(ctx, op, func() error { return s.next.Put(ctx, item, cond) })
}

func (s intercepted) Delete(ctx context.Context, key store.Key, cond store.Cond) error {
	return s.hook(ctx, &Op{Name: "Delete", Keys: []store.Key{key}}, func() error { return s.next.Delete(ctx, key, cond) })
}

func (s intercepted) BatchWrite(ctx context.Context, puts []store.Item, deletes []store.Key) error {
	op := &Op{Name: "BatchWrite", Items: puts}
	for _, it := range puts {
		op.Keys = append(op.Keys, it.Key)
	}
	op.Keys = append(op.Keys, deletes...)
	return s.hook(ctx, op, func() error { return s.next.BatchWrite(ctx, puts, deletes) })
}

func (s intercepted) Query(ctx context.Context, q store.Query) (store.Page, error) {
	op := &Op{Name: "Query", Keys: []store.Key{{Table: q.Table, PK: q.PK, SK: q.Prefix}}}
	return answer(ctx, s.hook, op, func() (store.Page, error) {
		page, err := s.next.Query(ctx, q)
		op.Items = page.Items
		return page, err
	})
}

func (s intercepted) Admit(ctx context.Context, a store.Admission) (store.Verdict, error) {
	op := &Op{Name: "Admit", Keys: []store.Key{a.Key}, Admission: a}
	return answer(ctx, s.hook, op, func() (store.Verdict, error) { return s.next.Admit(ctx, a) })
}

func (s intercepted) Usage(ctx context.Context, a store.Admission) ([]int, error) {
	op := &Op{Name: "Usage", Keys: []store.Key{a.Key}, Admission: a}
	return answer(ctx, s.hook, op, func() ([]int, error) { return s.next.Usage(ctx, a) })
}
