// Package embedded is the store in a local folder, on Pebble.
//
// Every write is synced to disk before it returns, and writers that arrive
// together share one sync. Pebble shows a write to readers before that sync
// ends, so this package makes them wait for it: no answer, not even a conflict,
// rests on data that a power cut could take back.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"log/slog"
	"os"
	"strconv"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

// ErrLocked means that the folder is already open.
var ErrLocked = errors.New("another Liaison is using it: stop that one, or choose another folder")

var errClosed = errors.New("store: closed")

// formatKey sorts before every table.
var formatKey = []byte("\x00format")

// Store implements store.Store.
type Store struct {
	db   *pebble.DB
	lock *pebble.Lock
	log  *journal

	seed   maphash.Seed
	shards [shardCount]shard

	mu      sync.RWMutex
	closed  bool
	running sync.WaitGroup
}

// Open opens the store in dir, which it creates if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s, err := open(dir, vfs.Default)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	return s, nil
}

func open(dir string, disk vfs.FS) (*Store, error) {
	lock, err := pebble.LockDirectory(dir, disk)
	if _, unwritable := errors.AsType[*fs.PathError](err); unwritable {
		return nil, err
	} else if err != nil {
		return nil, ErrLocked
	}
	options := &pebble.Options{
		FS: disk, Lock: lock, Logger: logger{},
		// Named, so that a newer Pebble does not upgrade the folder unasked.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		// Memtables are counted against the cache.
		CacheSize:    32 << 20,
		MemTableSize: 8 << 20,
	}
	// A call looks for several rows that seldom exist.
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	if err := stampFormat(db); err != nil {
		return nil, errors.Join(err, db.Close(), lock.Close())
	}
	s := &Store{db: db, lock: lock, log: newJournal(db), seed: maphash.MakeSeed()}
	for i := range s.shards {
		s.shards[i].entries = map[string]entry{}
	}
	return s, nil
}

// stampFormat refuses a later version's folder at the start, rather than item
// by item.
func stampFormat(db *pebble.DB) error {
	value, err := read(db, formatKey)
	if err != nil {
		return err
	}
	if value != nil {
		format, err := strconv.Atoi(string(value))
		if err != nil {
			return errDamaged
		}
		if format >= store.Format {
			return rules.CheckFormat(format)
		}
	}
	return db.Set(formatKey, []byte(strconv.Itoa(store.Format)), pebble.Sync)
}

// Close waits for operations under way. Later ones fail.
func (s *Store) Close() error {
	s.mu.Lock()
	again := s.closed
	s.closed = true
	s.mu.Unlock()
	if again {
		return nil
	}
	s.running.Wait()
	s.log.close()
	return errors.Join(s.db.Close(), s.lock.Close())
}

// enter begins an operation. Unless it fails, the caller calls leave.
func (s *Store) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.closed {
		return errClosed
	}
	s.running.Add(1)
	return nil
}

func (s *Store) leave() { s.running.Done() }

// logger keeps Pebble's progress notes out of the log.
type logger struct{}

func (logger) Infof(string, ...any) {}

func (logger) Errorf(format string, args ...any) {
	slog.Error("embedded store", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return: after a failed sync, memory is ahead of the disk.
func (l logger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	os.Exit(1)
}
