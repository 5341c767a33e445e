package embedded

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

func openOn(t *testing.T, disk vfs.FS) *Store {
	t.Helper()
	s, err := open("/", disk)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// The disk is slow to sync, and loses all that is not synced. Whichever way a
// caller first learns of a write, a power cut at that instant must keep it.
func TestWhatAnyCallerHasSeenSurvivesAPowerCut(t *testing.T) {
	key := store.In(store.Main, "acme", "claim")
	item := store.Item{Key: key, Rev: "first"}
	for name, sees := range map[string]func(*Store) bool{
		"the writer": func(s *Store) bool { return s.Put(t.Context(), item, store.Always) == nil },
		"a read": func(s *Store) bool {
			_, err := s.Get(t.Context(), key)
			return err == nil
		},
		"a query": func(s *Store) bool {
			page, _ := s.Query(t.Context(), store.Under(key))
			return len(page.Items) == 1
		},
		"a conflict": func(s *Store) bool {
			return errors.Is(s.Delete(t.Context(), key, store.IfAbsent), store.ErrConflict)
		},
	} {
		t.Run(name, func(t *testing.T) {
			disk := vfs.NewCrashableMem()
			s := openOn(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
					time.Sleep(100 * time.Millisecond)
				}
				return nil
			})))
			var writer sync.WaitGroup
			defer writer.Wait()
			writer.Go(func() {
				if err := s.Put(t.Context(), item, store.Always); err != nil {
					t.Error(err)
				}
			})
			for !sees(s) {
				time.Sleep(time.Millisecond)
			}
			if _, err := openOn(t, disk.CrashClone(vfs.CrashCloneCfg{})).Get(t.Context(), key); err != nil {
				t.Errorf("after the cut: %v", err)
			}
		})
	}
}

func FuzzDamagedValuesDoNotPanic(f *testing.F) {
	f.Add(encodeItem(store.Item{Rev: "r", Attrs: []store.Attr{{Name: "n", Value: "1", Number: true}}}))
	f.Add(encodeItem(store.Item{Rev: "r", Data: encodeWindows(rules.Windows{"all": {9, 5}})}))
	f.Fuzz(func(t *testing.T, value []byte) {
		_, _ = decodeWindows(store.Key{}, value)
		if it, err := decodeItem(store.Key{}, value); err == nil && it.Rev != string(revision(value)) {
			t.Errorf("revision %q, but the item has %q", revision(value), it.Rev)
		}
	})
}
