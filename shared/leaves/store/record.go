package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Encode returns an item, with a fresh revision, that holds v as JSON.
func Encode(key Key, v any) (Item, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return Item{}, fmt.Errorf("store: encoding a %T: %w", v, err)
	}
	return Item{Key: key, Rev: NewRev(), Data: data}, nil
}

// Decode reads what Encode wrote. It returns ErrNotFound for a missing item.
func Decode[T any](it Item) (T, error) {
	var v T
	if !it.Exists() {
		return v, ErrNotFound
	}
	if err := json.Unmarshal(it.Data, &v); err != nil {
		return v, fmt.Errorf("store: decoding a %T: %w", v, err)
	}
	return v, nil
}

// Load reads and decodes one item.
func Load[T any](ctx context.Context, s Store, key Key) (T, error) {
	it, err := Find(ctx, s, key)
	if err != nil {
		return *new(T), err
	}
	return Decode[T](it)
}

// Save encodes and puts one item.
func Save(ctx context.Context, s Store, key Key, v any, cond Cond) error {
	it, err := Encode(key, v)
	if err != nil {
		return err
	}
	return s.Put(ctx, it, cond)
}

// Find is Get for an item that may well be missing, which then has only its Key.
func Find(ctx context.Context, s Store, key Key) (Item, error) {
	it, err := s.Get(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return Item{Key: key}, nil
	}
	return it, err
}

// maxAttempts is far beyond any honest contention: each conflict means that
// another writer got through.
const maxAttempts = 256

// Retry repeats a read followed by a conditional write while it conflicts.
func Retry(attempt func() error) error {
	err := attempt()
	for n := 1; n < maxAttempts && errors.Is(err, ErrConflict); n++ {
		err = attempt()
	}
	return err
}
