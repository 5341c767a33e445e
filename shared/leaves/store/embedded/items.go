package embedded

import (
	"context"
	"slices"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, key store.Key) (store.Item, error) {
	items, err := s.BatchGet(ctx, []store.Key{key})
	if err != nil {
		return store.Item{}, err
	}
	if !items[0].Exists() {
		return items[0], store.ErrNotFound
	}
	return items[0], nil
}

// BatchGet implements store.Store.
func (s *Store) BatchGet(ctx context.Context, keys []store.Key) ([]store.Item, error) {
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	defer s.leave()
	items := make([]store.Item, len(keys))
	for i, key := range keys {
		if err := rules.CheckKey(key); err != nil {
			return nil, err
		}
		value, err := s.load(encodeKey(key))
		if err != nil {
			return nil, err
		}
		if items[i], err = decodeItem(key, value); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, item store.Item, cond store.Cond) error {
	if err := rules.CheckItem(item); err != nil {
		return err
	}
	value := encodeItem(item)
	return s.edit(ctx, item.Key, func(old []byte) ([]byte, error) {
		if rev := revision(old); cond.Checked && string(rev) != cond.Rev && string(rev) != item.Rev {
			return nil, store.ErrConflict
		}
		return value, nil
	})
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, key store.Key, cond store.Cond) error {
	if err := rules.CheckKey(key); err != nil {
		return err
	}
	return s.edit(ctx, key, func(old []byte) ([]byte, error) {
		switch {
		case cond.Checked && string(revision(old)) != cond.Rev:
			return nil, store.ErrConflict
		case old == nil:
			return nil, errKeep
		}
		return nil, nil
	})
}

// BatchWrite implements store.Store.
func (s *Store) BatchWrite(ctx context.Context, puts []store.Item, deletes []store.Key) error {
	if err := rules.CheckBatch(puts, deletes); err != nil {
		return err
	}
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	queued := make(map[string]entry, len(puts)+len(deletes))
	for _, it := range puts {
		key := encodeKey(it.Key)
		queued[string(key)] = s.overwrite(key, encodeItem(it))
	}
	for _, k := range deletes {
		key := encodeKey(k)
		queued[string(key)] = s.overwrite(key, nil)
	}
	for key, e := range queued {
		if err := s.settle([]byte(key), e); err != nil {
			return err
		}
	}
	return nil
}

// Admit implements store.Store.
func (s *Store) Admit(ctx context.Context, a store.Admission) (store.Verdict, error) {
	if err := rules.CheckAdmission(a); err != nil {
		return store.Verdict{}, err
	}
	var verdict store.Verdict
	err := s.edit(ctx, a.Key, func(old []byte) ([]byte, error) {
		windows, err := decodeWindows(a.Key, old)
		if err != nil {
			return nil, err
		}
		if verdict = windows.Judge(a); !verdict.Admitted {
			return nil, errKeep
		}
		windows.Trim(rules.Cut(a))
		for _, q := range a.Quotas {
			windows[q.Name] = slices.Insert(windows[q.Name], 0, a.Now.UnixMicro())
		}
		return encodeItem(store.Item{Rev: store.NewRev(), Data: encodeWindows(windows), Expires: rules.Expiry(a)}), nil
	})
	if err != nil {
		return store.Verdict{}, err
	}
	return verdict, nil
}

// Usage implements store.Store.
func (s *Store) Usage(ctx context.Context, a store.Admission) (used []int, err error) {
	if err := rules.CheckAdmission(a); err != nil {
		return nil, err
	}
	err = s.edit(ctx, a.Key, func(old []byte) ([]byte, error) {
		windows, err := decodeWindows(a.Key, old)
		if err != nil {
			return nil, err
		}
		used = windows.Usage(a)
		return nil, errKeep
	})
	return used, err
}

// edit runs change as one operation.
func (s *Store) edit(ctx context.Context, key store.Key, edit func(old []byte) ([]byte, error)) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	return s.change(encodeKey(key), edit)
}
