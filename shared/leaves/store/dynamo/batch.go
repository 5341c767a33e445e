package dynamo

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

const (
	// DynamoDB's limits on one request.
	maxReads  = 100
	maxWrites = 25
	// parallelWrites stays well under a partition's 1,000 writes a second.
	parallelWrites = 4
	// maxRounds of backing off add up to about ten seconds.
	maxRounds = 16
)

// BatchGet implements store.Store.
func (s *Store) BatchGet(ctx context.Context, keys []store.Key) ([]store.Item, error) {
	found := make(map[store.Key]store.Item, len(keys))
	for _, key := range keys {
		if err := rules.CheckKey(key); err != nil {
			return nil, err
		}
		found[key] = store.Item{Key: key}
	}
	for some := range slices.Chunk(slices.Collect(maps.Keys(found)), maxReads) {
		if err := s.readInto(ctx, some, found); err != nil {
			return nil, err
		}
	}
	items := make([]store.Item, len(keys))
	for i, key := range keys {
		items[i] = found[key]
	}
	return items, nil
}

func (s *Store) readInto(ctx context.Context, keys []store.Key, found map[store.Key]store.Item) error {
	wanted := map[string]types.KeysAndAttributes{}
	for _, key := range keys {
		name := s.names[key.Table]
		wanted[name] = types.KeysAndAttributes{Keys: append(wanted[name].Keys, encodeKey(key))}
	}
	return untilProcessed(ctx, func() (bool, error) {
		for name, request := range wanted {
			wanted[name] = types.KeysAndAttributes{Keys: request.Keys, ConsistentRead: new(true)}
		}
		out, err := s.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{RequestItems: wanted})
		if err != nil {
			return false, err
		}
		for table, name := range s.names {
			for _, r := range out.Responses[name] {
				it, err := decodeItem(table, r)
				if err != nil {
					return false, err
				}
				found[it.Key] = it
			}
		}
		wanted = out.UnprocessedKeys
		return len(wanted) == 0, nil
	})
}

type write struct {
	table   store.Table
	request types.WriteRequest
}

// BatchWrite implements store.Store.
func (s *Store) BatchWrite(ctx context.Context, puts []store.Item, deletes []store.Key) error {
	if err := rules.CheckBatch(puts, deletes); err != nil {
		return err
	}
	writes := make([]write, 0, len(puts)+len(deletes))
	for _, it := range puts {
		writes = append(writes, write{it.Table, types.WriteRequest{PutRequest: &types.PutRequest{Item: encodeItem(it)}}})
	}
	for _, key := range deletes {
		writes = append(writes, write{key.Table, types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: encodeKey(key)}}})
	}
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(parallelWrites)
	for some := range slices.Chunk(writes, maxWrites) {
		requests.Go(func() error { return s.write(ctx, some) })
	}
	return requests.Wait()
}

func (s *Store) write(ctx context.Context, writes []write) error {
	left := map[string][]types.WriteRequest{}
	for _, w := range writes {
		left[s.names[w.table]] = append(left[s.names[w.table]], w.request)
	}
	return untilProcessed(ctx, func() (bool, error) {
		out, err := s.client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{RequestItems: left})
		if err != nil {
			return false, err
		}
		left = out.UnprocessedItems
		return len(left) == 0, nil
	})
}

// untilProcessed repeats a request that succeeded in part, which the SDK does
// not retry.
func untilProcessed(ctx context.Context, round func() (done bool, err error)) error {
	pause := 10 * time.Millisecond
	for range maxRounds {
		if done, err := round(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause/2 + rand.N(pause)): //nolint:gosec // jitter need not be secret
		}
		pause = min(2*pause, time.Second)
	}
	return errors.New("store: DynamoDB kept leaving part of a request undone")
}
