package store

import (
	"context"
	"iter"
)

// Walk yields every item of a query, page by page. An error ends it.
func Walk(ctx context.Context, s Store, q Query) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for {
			page, err := s.Query(ctx, q)
			if err != nil {
				yield(Item{}, err)
				return
			}
			for _, it := range page.Items {
				if !yield(it, nil) {
					return
				}
			}
			if !page.More {
				return
			}
			if last := page.Items[len(page.Items)-1].SK; q.Descending {
				q.Before = last
			} else {
				q.After = last
			}
		}
	}
}

// All decodes every item of a query that is known to be small.
func All[T any](ctx context.Context, s Store, q Query) ([]T, error) {
	var all []T
	for it, err := range Walk(ctx, s, q) {
		if err != nil {
			return nil, err
		}
		v, err := Decode[T](it)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// Clear deletes every item of a query.
func Clear(ctx context.Context, s Store, q Query) error {
	for {
		page, err := s.Query(ctx, q)
		if err != nil || len(page.Items) == 0 {
			return err
		}
		keys := make([]Key, len(page.Items))
		for i, it := range page.Items {
			keys[i] = it.Key
		}
		if err := s.BatchWrite(ctx, nil, keys); err != nil || !page.More {
			return err
		}
	}
}
