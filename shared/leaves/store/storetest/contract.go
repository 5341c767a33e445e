package storetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/liaison/liaison/shared/leaves/store"
)

// Contract checks what store.Store promises to a single caller. Races checks
// the rest.
func Contract(t *testing.T, s store.Store) {
	runAll(t, s, map[string]func(partition){
		"AnItemComesBackAsItWasPut":           anItemComesBackAsItWasPut,
		"ConditionsGuardWrites":               conditionsGuardWrites,
		"WhatDynamoDBRefusesIsRefused":        whatDynamoDBRefusesIsRefused,
		"BatchesHaveAnySizeAndLineUp":         batchesHaveAnySizeAndLineUp,
		"AQueryGivesItsRangeInByteOrder":      aQueryGivesItsRangeInByteOrder,
		"APageEndsNearOneMegabyte":            aPageEndsNearOneMegabyte,
		"ARefusalUsesUpNoQuota":               aRefusalUsesUpNoQuota,
		"TheWindowSlidesExactly":              theWindowSlidesExactly,
		"TheLimiterIsListedAndDeletedAsItems": theLimiterIsListedAndDeletedAsItems,
	})
}

// partition is one check's own part of a store.
type partition struct {
	*testing.T
	store.Store
	pk string
}

func runAll(t *testing.T, s store.Store, checks map[string]func(partition)) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(partition{t, s, rand.Text()}) })
	}
}

func (p partition) key(sk string) store.Key { return store.Key{Table: store.Main, PK: p.pk, SK: sk} }

func (p partition) item(sk string) store.Item {
	return store.Item{Key: p.key(sk), Rev: store.NewRev(), Data: []byte(sk)}
}

func (p partition) want(got, want error) {
	p.Helper()
	if !errors.Is(got, want) {
		p.Fatalf("got error %v, want %v", got, want)
	}
}

func (p partition) same(got, want any) {
	p.Helper()
	anyOrder := cmpopts.SortSlices(func(a, b store.Attr) bool { return a.Name < b.Name })
	if diff := cmp.Diff(want, got, anyOrder, cmpopts.EquateEmpty()); diff != "" {
		p.Fatalf("-want +got:\n%s", diff)
	}
}

func (p partition) holds(want store.Item) {
	p.Helper()
	got, err := p.Get(p.Context(), want.Key)
	p.want(err, nil)
	p.same(got, want)
}

func (p partition) lacks(key store.Key) {
	p.Helper()
	_, err := p.Get(p.Context(), key)
	p.want(err, store.ErrNotFound)
}

// list follows a query to its end.
func (p partition) list(q store.Query) (keys []string, pages int) {
	p.Helper()
	q.Table, q.PK = store.Main, p.pk
	for {
		page, err := p.Query(p.Context(), q)
		p.want(err, nil)
		if page.More && len(page.Items) == 0 || q.Limit > 0 && len(page.Items) > q.Limit {
			p.Fatalf("%+v gave a page of %d items, More %v", q, len(page.Items), page.More)
		}
		for _, it := range page.Items {
			keys = append(keys, it.SK)
		}
		if pages++; !page.More {
			return keys, pages
		}
		if q.Descending {
			q.Before = keys[len(keys)-1]
		} else {
			q.After = keys[len(keys)-1]
		}
	}
}

func anItemComesBackAsItWasPut(p partition) {
	full := store.Item{
		Key: p.key("ünï/#1"), Rev: store.NewRev(), Data: []byte{0, 0xff, 1}, Parts: 3, Expires: time.Unix(4e9, 0),
		Attrs: []store.Attr{{Name: "status", Value: "成功"}, {Name: "none"}, {Name: "ms", Value: "9007199254740993", Number: true}},
	}
	p.lacks(full.Key)
	p.want(p.Put(p.Context(), full, store.Always), nil)
	p.holds(full)
	p.lacks(store.Key{Table: store.Secrets, PK: full.PK, SK: full.SK})
	p.lacks(store.Key{Table: store.Main, PK: full.PK + "ünï", SK: "/#1"})

	got, err := p.Get(p.Context(), full.Key)
	p.want(err, nil)
	clear(got.Data)
	p.holds(full)

	bare := store.Item{Key: full.Key, Rev: store.NewRev()}
	p.want(p.Put(p.Context(), bare, store.Always), nil)
	p.holds(bare)
}

func conditionsGuardWrites(p partition) {
	ctx, first, second, rival := p.Context(), p.item("a"), p.item("a"), p.item("a")
	p.want(p.Put(ctx, first, store.IfRev(rival.Rev)), store.ErrConflict)
	for range 2 { // the second time is a retry, which meets its own write
		p.want(p.Put(ctx, first, store.IfAbsent), nil)
	}
	p.want(p.Put(ctx, rival, store.IfAbsent), store.ErrConflict)
	for range 2 {
		p.want(p.Put(ctx, second, store.IfRev(first.Rev)), nil)
	}
	p.want(p.Put(ctx, rival, store.IfRev(first.Rev)), store.ErrConflict)
	p.want(p.Delete(ctx, first.Key, store.IfRev(first.Rev)), store.ErrConflict)
	p.want(p.Delete(ctx, first.Key, store.IfAbsent), store.ErrConflict)
	p.holds(second)

	p.want(p.Delete(ctx, second.Key, store.IfRev(second.Rev)), nil)
	p.want(p.Delete(ctx, second.Key, store.IfRev(second.Rev)), store.ErrConflict)
	p.want(p.Delete(ctx, second.Key, store.Always), nil)
	p.lacks(second.Key)
}

func whatDynamoDBRefusesIsRefused(p partition) {
	largest := p.item(strings.Repeat("k", 1024))
	largest.Data = bytes.Repeat([]byte{7}, store.MaxData)
	p.want(p.Put(p.Context(), largest, store.Always), nil)
	p.holds(largest)

	for name, spoil := range map[string]func(*store.Item){
		"data too large":  func(it *store.Item) { it.Data = make([]byte, store.MaxData+1) },
		"attrs too large": func(it *store.Item) { it.Attrs = []store.Attr{{Name: "a", Value: strings.Repeat("x", 400<<10)}} },
		"key too large":   func(it *store.Item) { it.SK = strings.Repeat("k", 1025) },
		"empty key":       func(it *store.Item) { it.SK = "" },
		"key not text":    func(it *store.Item) { it.SK = "\xff" },
		"no revision":     func(it *store.Item) { it.Rev = "" },
		"reserved name":   func(it *store.Item) { it.Attrs = []store.Attr{{Name: "ttl", Value: "1", Number: true}} },
		"not a number":    func(it *store.Item) { it.Attrs = []store.Attr{{Name: "n", Value: "one", Number: true}} },
	} {
		bad := p.item("bad")
		spoil(&bad)
		for _, err := range []error{
			p.Put(p.Context(), bad, store.Always),
			p.BatchWrite(p.Context(), []store.Item{p.item("good"), bad}, nil),
		} {
			if err == nil || errors.Is(err, store.ErrTooLarge) != strings.HasSuffix(name, "too large") {
				p.Errorf("%s: %v", name, err)
			}
		}
	}
	if p.BatchWrite(p.Context(), []store.Item{p.item("good")}, []store.Key{p.key("good")}) == nil {
		p.Error("a batch with one key twice was accepted")
	}
	p.lacks(p.key("good"))
}

func batchesHaveAnySizeAndLineUp(p partition) {
	var items []store.Item
	var keys []store.Key
	for i := range 130 {
		// Two tables share keys, but not in those deleted: moto takes that for a repeat.
		it := p.item(fmt.Sprint(i / 2))
		if i < 30 {
			it = p.item(fmt.Sprint("gone", i))
		}
		it.Table = []store.Table{store.Main, store.Secrets}[i%2]
		items, keys = append(items, it), append(keys, it.Key)
	}
	p.want(p.BatchWrite(p.Context(), items[:100], nil), nil)
	p.want(p.BatchWrite(p.Context(), items[100:], keys[:30]), nil)
	p.want(p.BatchWrite(p.Context(), nil, nil), nil)
	for i := range 30 {
		items[i] = store.Item{Key: keys[i]}
	}
	got, err := p.BatchGet(p.Context(), append(keys, keys[99], keys[0]))
	p.want(err, nil)
	p.same(got, append(items, items[99], items[0]))

	got, err = p.BatchGet(p.Context(), nil)
	p.want(err, nil)
	p.same(len(got), 0)
}

func aQueryGivesItsRangeInByteOrder(p partition) {
	all := []string{"#1", "#10", "#2", "Z", "a", "a/", "a/b", "a/é", "a/😀", "a0", "b", "é"}
	neighbour := p.item("a/n")
	neighbour.PK += "a"
	items := []store.Item{neighbour}
	for _, sk := range all {
		items = append(items, p.item(sk))
	}
	p.want(p.BatchWrite(p.Context(), items, nil), nil)

	for _, q := range []store.Query{
		{}, {Prefix: "a/"}, {Prefix: "#1"}, {Prefix: "é"}, {Prefix: "none"},
		{After: "a/"}, {Before: "a/"}, {After: "#1", Before: "a"}, {After: "a", Before: "a"}, {After: "b", Before: "a"},
		{Prefix: "a/", After: "a/"}, {Prefix: "a/", After: "Z", Before: "b"}, {Prefix: "a/", Before: "a/é"}, {Prefix: "a/", After: "b"},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(sk string) bool {
			return !strings.HasPrefix(sk, q.Prefix) || sk <= q.After || q.Before != "" && sk >= q.Before
		})
		for _, q.Descending = range []bool{false, true} {
			for _, q.Limit = range []int{0, 1, 3} {
				if got, _ := p.list(q); !slices.Equal(got, want) {
					p.Errorf("%+v gave %q, want %q", q, got, want)
				}
			}
			slices.Reverse(want)
		}
	}
}

func aPageEndsNearOneMegabyte(p partition) {
	want := strings.Fields("a b c d e f g")
	for _, sk := range want {
		it := p.item(sk)
		it.Data = make([]byte, 256<<10)
		p.want(p.Put(p.Context(), it, store.Always), nil)
	}
	got, pages := p.list(store.Query{})
	p.same(got, want)
	if pages < 2 {
		p.Errorf("1.75 MB came in %d page", pages)
	}
}
