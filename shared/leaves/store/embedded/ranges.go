package embedded

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

// Query implements store.Store.
func (s *Store) Query(ctx context.Context, q store.Query) (store.Page, error) {
	if err := rules.CheckKey(store.Key{Table: q.Table, PK: q.PK, SK: "-"}); err != nil {
		return store.Page{}, err
	}
	r := rules.RangeOf(q)
	if r.Empty() {
		return store.Page{}, nil
	}
	if r.To == "" {
		r.To = "\xff" // after all UTF-8
	}
	bounds := pebble.IterOptions{
		LowerBound: encodeKey(store.Key{Table: q.Table, PK: q.PK, SK: r.From}),
		UpperBound: encodeKey(store.Key{Table: q.Table, PK: q.PK, SK: r.To}),
	}
	var page store.Page
	size := 0
	err := s.walk(ctx, q, bounds, func(it store.Item) bool {
		if page.More = size >= rules.MaxPage || q.Limit > 0 && len(page.Items) == q.Limit; !page.More {
			page.Items, size = append(page.Items, it), size+rules.Size(it)
		}
		return !page.More
	})
	return page, err
}

// walk visits the items within bounds as they were at one instant, until visit
// returns false.
func (s *Store) walk(ctx context.Context, q store.Query, bounds pebble.IterOptions, visit func(store.Item) bool) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	cursor, err := s.db.NewIter(&bounds)
	if err != nil {
		return err
	}
	defer cursor.Close()
	// The cursor sees nothing later than this commit.
	if err := s.log.syncing.Load().wait(); err != nil {
		return err
	}
	first, next := cursor.First, cursor.Next
	if q.Descending {
		first, next = cursor.Last, cursor.Prev
	}
	for ok := first(); ok && ctx.Err() == nil; ok = next() {
		it, err := decodeItem(decodeKey(q.Table, cursor.Key()), cursor.Value())
		if err != nil || !visit(it) {
			return err
		}
	}
	return errors.Join(cursor.Error(), ctx.Err())
}

func whole(table store.Table) pebble.IterOptions {
	return pebble.IterOptions{LowerBound: []byte{table[0]}, UpperBound: []byte{table[0] + 1}}
}

// Scan yields a whole table as it was at one instant, in the byte order of PK
// and then SK, and stops after an error. It stands in for what DynamoDB does by
// itself: exports and expiry.
func (s *Store) Scan(ctx context.Context, table store.Table) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		err := s.walk(ctx, store.Query{Table: table}, whole(table), func(it store.Item) bool { return yield(it, nil) })
		if err != nil {
			yield(store.Item{}, err)
		}
	}
}

// Tidy deletes the items that expired before now. It then rewrites the files of
// the secrets table, which would otherwise keep deleted values indefinitely.
func (s *Store) Tidy(ctx context.Context, now time.Time) error {
	var deletes errgroup.Group
	deletes.SetLimit(64) // side by side, so that they share syncs
	for _, table := range []store.Table{store.Main, store.Secrets, store.Audit} {
		for it, err := range s.Scan(ctx, table) {
			if err != nil {
				return errors.Join(err, deletes.Wait())
			}
			if it.Expires.IsZero() || !it.Expires.Before(now) {
				continue
			}
			deletes.Go(func() error {
				if err := s.Delete(ctx, it.Key, store.IfRev(it.Rev)); !errors.Is(err, store.ErrConflict) {
					return err
				}
				return nil
			})
		}
	}
	if err := deletes.Wait(); err != nil {
		return err
	}
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	secrets := whole(store.Secrets)
	return s.db.Compact(ctx, secrets.LowerBound, secrets.UpperBound, false)
}
