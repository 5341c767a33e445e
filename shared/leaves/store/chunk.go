package store

import (
	"context"
	"slices"
	"strconv"
)

// Split cuts an item of any size into a head, which keeps its key, and the
// parts that hold what does not fit there. The parts' keys extend the head's,
// so clearing Under the head deletes the whole value.
func Split(it Item) (head Item, parts []Item) {
	head = it
	if len(it.Data) <= MaxData {
		return head, nil
	}
	head.Data = it.Data[:MaxData]
	for data := range slices.Chunk(it.Data[MaxData:], MaxData) {
		parts = append(parts, Item{Key: partKey(head, len(parts)), Rev: it.Rev, Data: data, Expires: it.Expires})
	}
	head.Parts = len(parts)
	return head, parts
}

// partKey includes the revision, so that two writers' parts never mix.
func partKey(head Item, n int) Key {
	head.SK += Path("part", head.Rev, strconv.Itoa(n))
	return head.Key
}

// PutLarge puts an item of any size. The head goes last, so that a reader finds
// the whole value or none. Parts of an earlier value stay until cleared.
func PutLarge(ctx context.Context, s Store, it Item, cond Cond) error {
	head, parts := Split(it)
	if len(parts) > 0 {
		if err := s.BatchWrite(ctx, parts, nil); err != nil {
			return err
		}
	}
	return s.Put(ctx, head, cond)
}

// Join returns head with its whole value. It reads nothing for a small value,
// and returns ErrNotFound if a part has been deleted meanwhile.
func Join(ctx context.Context, s Store, head Item) (Item, error) {
	if head.Parts == 0 {
		return head, nil
	}
	keys := make([]Key, head.Parts)
	for n := range keys {
		keys[n] = partKey(head, n)
	}
	parts, err := s.BatchGet(ctx, keys)
	if err != nil {
		return Item{}, err
	}
	data := [][]byte{head.Data}
	for _, part := range parts {
		if !part.Exists() {
			return Item{}, ErrNotFound
		}
		data = append(data, part.Data)
	}
	head.Data, head.Parts = slices.Concat(data...), 0
	return head, nil
}

// GetLarge reads what PutLarge wrote.
func GetLarge(ctx context.Context, s Store, key Key) (Item, error) {
	head, err := s.Get(ctx, key)
	if err != nil {
		return Item{}, err
	}
	return Join(ctx, s, head)
}
