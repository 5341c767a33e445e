package embedded

import (
	"bytes"
	"errors"
	"hash/maphash"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

const (
	shardCount = 64
	// shardBytes gives 32 MiB in all: the rows that calls read, for some
	// thousands of workspaces.
	shardBytes = 512 << 10
	// entryBytes is what a map entry costs beyond its key and value.
	entryBytes = 96
	// maxCached keeps one large value from pushing out many small ones.
	maxCached = 16 << 10
)

// shard holds the latest value of some keys: all that have a write on its way
// to disk, and as many others as fit. Its lock makes a check and a write one
// step, and is never held across a sync.
type shard struct {
	mu      sync.Mutex
	entries map[string]entry
	bytes   int
}

// entry is never changed in place. A nil value means that there is no item.
type entry struct {
	value  []byte
	commit *commit
}

// shard keeps an audit partition together, so that one lock covers its ceiling.
func (s *Store) shard(key []byte) *shard {
	if key[0] == auditTable {
		key = partitionOf(key)
	}
	return &s.shards[maphash.Bytes(s.seed, key)%shardCount]
}

// worthKeeping leaves out audit rows, which are written once and seldom read.
func worthKeeping(key, value []byte) bool { return key[0] != auditTable && len(value) <= maxCached }

// load returns a key's value once that value is durable.
func (s *Store) load(key []byte) ([]byte, error) {
	sh := s.shard(key)
	sh.mu.Lock()
	e, cached, err := sh.latest(s.db, key)
	if err == nil && !cached && worthKeeping(key, e.value) {
		sh.set(key, e)
	}
	sh.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return e.value, e.commit.wait()
}

// errKeep is what an edit returns to leave the value alone, with no error.
var errKeep = errors.New("keep")

// change replaces a key's value with what edit makes of it, atomically. It
// returns once the value that it wrote, or that edit refused, is durable.
func (s *Store) change(key []byte, edit func(old []byte) ([]byte, error)) error {
	sh := s.shard(key)
	sh.mu.Lock()
	e, _, err := sh.latest(s.db, key)
	if err == nil {
		var value []byte
		if value, err = edit(e.value); err == nil {
			e = s.write(sh, key, value)
		}
	}
	sh.mu.Unlock()
	if failed := s.settle(key, e); failed != nil || errors.Is(err, errKeep) {
		return failed
	}
	return err
}

// overwrite queues an unconditional write. The caller settles it.
func (s *Store) overwrite(key, value []byte) entry {
	sh := s.shard(key)
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return s.write(sh, key, value)
}

// settle waits for e, then forgets it unless it is worth keeping.
func (s *Store) settle(key []byte, e entry) error {
	if err := e.commit.wait(); err != nil || worthKeeping(key, e.value) {
		return err
	}
	sh := s.shard(key)
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if now, ok := sh.entries[string(key)]; ok && now.commit.durable() {
		sh.drop(string(key), now)
	}
	return nil
}

func (sh *shard) latest(db *pebble.DB, key []byte) (e entry, cached bool, err error) {
	if e, cached = sh.entries[string(key)]; cached {
		return e, true, nil
	}
	if key[0] == auditTable {
		if top, err := sh.ceiling(db, key); err != nil || bytes.Compare(key, top) > 0 {
			return e, false, err
		}
	}
	e.value, err = read(db, key)
	return e, false, err
}

// ceiling is a key that none in key's partition exceeds. Audit rows are put only
// if absent and nearly always come last, so it spares each a search of the disk.
// It is kept as the entry of the partition itself, which is no item's key.
func (sh *shard) ceiling(db *pebble.DB, key []byte) ([]byte, error) {
	partition := partitionOf(key)
	if e, ok := sh.entries[string(partition)]; ok {
		return e.value, nil
	}
	rows, err := db.NewIter(&pebble.IterOptions{LowerBound: partition, UpperBound: append(bytes.Clone(partition), 0xff)})
	if err != nil {
		return nil, err
	}
	var top []byte
	if rows.Last() {
		top = bytes.Clone(rows.Key())
	}
	if err = rows.Close(); err == nil {
		sh.set(partition, entry{value: top})
	}
	return top, err
}

// write queues a value, or a delete if it is nil.
func (s *Store) write(sh *shard, key, value []byte) entry {
	e := entry{value, s.log.add(key, value)}
	if key[0] == auditTable {
		// The commit pins the ceiling until Pebble has this key. If the old one
		// cannot be read, the new one is above everything.
		top, err := sh.ceiling(s.db, key)
		if err != nil {
			top = []byte{0xff}
		} else if bytes.Compare(key, top) > 0 {
			top = key
		}
		sh.set(partitionOf(key), entry{top, e.commit})
	}
	sh.set(key, e)
	return e
}

func (sh *shard) set(key []byte, e entry) {
	if old, ok := sh.entries[string(key)]; ok {
		sh.bytes -= entryBytes + len(key) + len(old.value)
	}
	sh.entries[string(key)] = e
	sh.bytes += entryBytes + len(key) + len(e.value)
	if sh.bytes <= shardBytes {
		return
	}
	// A map is walked from a random place, so this evicts at random. It looks
	// at a few entries only, as a large batch pins all of its own.
	looks := 8
	for key, e := range sh.entries {
		if e.commit.durable() {
			sh.drop(key, e)
		} else {
			looks--
		}
		if sh.bytes <= shardBytes || looks == 0 {
			return
		}
	}
}

func (sh *shard) drop(key string, e entry) {
	delete(sh.entries, key)
	sh.bytes -= entryBytes + len(key) + len(e.value)
}

// read returns nil for a missing key.
func read(db *pebble.DB, key []byte) ([]byte, error) {
	value, closer, err := db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer closer.Close()
	return bytes.Clone(value), nil
}
