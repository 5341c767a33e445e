package embedded

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// journal groups writes: while one batch is being synced, the next fills.
// Batches become durable in order.
type journal struct {
	db      *pebble.DB
	work    chan struct{} // holds a signal while filling is set
	stopped chan struct{}
	// syncing is the latest commit that Pebble may be showing to readers.
	syncing atomic.Pointer[commit]

	mu      sync.Mutex
	filling *commit
}

// commit is one batch of writes. A nil *commit is durable.
type commit struct {
	batch *pebble.Batch
	done  chan struct{}
	err   error
}

func (c *commit) wait() error {
	if c == nil {
		return nil
	}
	<-c.done
	return c.err
}

func (c *commit) durable() bool {
	if c == nil {
		return true
	}
	select {
	case <-c.done:
		return c.err == nil
	default:
		return false
	}
}

func newJournal(db *pebble.DB) *journal {
	j := &journal{db: db, work: make(chan struct{}, 1), stopped: make(chan struct{})}
	go j.run()
	return j
}

// add queues a write, or a delete if value is nil.
func (j *journal) add(key, value []byte) *commit {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.filling == nil {
		j.filling = &commit{batch: j.db.NewBatch(), done: make(chan struct{})}
		j.work <- struct{}{}
	}
	// Only an indexed batch can fail here.
	if value == nil {
		_ = j.filling.batch.Delete(key, nil)
	} else {
		_ = j.filling.batch.Set(key, value, nil)
	}
	return j.filling
}

func (j *journal) run() {
	defer close(j.stopped)
	var failed error // a later write may rest on one that failed
	for range j.work {
		j.gather()
		j.mu.Lock()
		c := j.filling
		j.filling = nil
		j.mu.Unlock()

		j.syncing.Store(c)
		if failed == nil {
			failed = c.batch.Commit(pebble.Sync)
		}
		c.batch.Close()
		c.batch, c.err = nil, failed
		close(c.done)
	}
}

// gather lets the goroutines that are ready to run add their writes first. A sync
// costs as much as a whole call, and on an idle machine this waits for nothing.
func (j *journal) gather() {
	const most = 4
	for size, turn := uint32(0), 0; turn < most; turn++ {
		runtime.Gosched()
		j.mu.Lock()
		before := size
		size = j.filling.batch.Count()
		j.mu.Unlock()
		if size == before {
			return
		}
	}
}

// close must come after the last add.
func (j *journal) close() {
	close(j.work)
	<-j.stopped
}
