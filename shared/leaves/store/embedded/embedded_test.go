package embedded_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/embedded"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestContract(t *testing.T) { storetest.Contract(t, storetest.New(t)) }

func TestRaces(t *testing.T) { storetest.Races(t, storetest.New(t)) }

func TestAFolderIsOpenedByOneAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := embedded.Open(dir)
	check(t, err)
	if _, err := embedded.Open(dir); !errors.Is(err, embedded.ErrLocked) {
		t.Errorf("a second open: %v", err)
	}
	check(t, first.Close())
	if _, err := first.Get(t.Context(), store.In(store.Main, "acme", "a")); err == nil || errors.Is(err, store.ErrNotFound) {
		t.Errorf("a read after Close: %v", err)
	}
	second, err := embedded.Open(dir)
	check(t, err)
	check(t, second.Close())
}

func TestALaterVersionsFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	db, err := pebble.Open(dir, &pebble.Options{})
	check(t, err)
	check(t, db.Set([]byte("\x00format"), fmt.Append(nil, store.Format+1), pebble.Sync))
	check(t, db.Close())
	if _, err := embedded.Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade Liaison") {
		t.Errorf("open: %v", err)
	}
}

func TestTidyDeletesOnlyWhatHasExpired(t *testing.T) {
	s, now := storetest.New(t), time.Now()
	for name, expires := range map[string]time.Time{"past": now.Add(-time.Minute), "future": now.Add(time.Minute), "never": {}} {
		check(t, s.Put(t.Context(), store.Item{Key: store.In(store.Secrets, name, name), Rev: "r", Expires: expires}, store.Always))
	}
	check(t, s.Tidy(t.Context(), now))
	var left []string
	for it, err := range s.Scan(t.Context(), store.Secrets) {
		check(t, err)
		left = append(left, it.SK)
	}
	if !slices.Equal(left, []string{"future/", "never/"}) {
		t.Errorf("left %q", left)
	}
}

func TestDataLargerThanTheCacheIsReadBack(t *testing.T) {
	s := storetest.New(t)
	var items []store.Item
	var keys []store.Key
	for i := range 3000 {
		key := store.In(store.Main, "acme", fmt.Sprint(i))
		items = append(items, store.Item{Key: key, Rev: "r", Data: bytes.Repeat([]byte{byte(i)}, 15<<10)})
		keys = append(keys, key)
	}
	check(t, s.BatchWrite(t.Context(), items, nil))
	got, err := s.BatchGet(t.Context(), keys)
	check(t, err)
	if !slices.EqualFunc(got, items, func(a, b store.Item) bool { return bytes.Equal(a.Data, b.Data) }) {
		t.Error("the data changed")
	}
	scanned := 0
	for _, err := range s.Scan(t.Context(), store.Main) {
		check(t, err)
		scanned++
	}
	if scanned != len(items) {
		t.Errorf("scanned %d of %d", scanned, len(items))
	}
}
