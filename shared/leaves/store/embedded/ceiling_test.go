package embedded_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/embedded"
)

func TestAnAuditRowIsPutOnceInAnyOrderAndAcrossRestarts(t *testing.T) {
	dir, random, exists := t.TempDir(), rand.New(rand.NewPCG(1, 2)), map[store.Key]bool{}
	for range 4 {
		s, err := embedded.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		for range 150 {
			key := store.In(store.Audit, fmt.Sprint("w", random.IntN(12)), fmt.Sprint(random.IntN(30)))
			err := s.Put(t.Context(), store.Item{Key: key, Rev: store.NewRev()}, store.IfAbsent)
			if errors.Is(err, store.ErrConflict) != exists[key] {
				t.Fatalf("%v exists: %t, but a put gave %v", key, exists[key], err)
			}
			exists[key] = true
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
