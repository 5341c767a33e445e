// Package due is the list of work that waits for a time, across workspaces, so
// that nothing has to scan.
//
// A job is written before the thing that it looks after, and says only what to
// look at. Whoever takes it reads the truth and does what is left, so a job that
// is needless, early or repeated does no harm.
package due

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/leaves/store"
)

// Kind says what a job looks after.
type Kind string

// The kinds that the sweep takes.
const (
	// Approval moves on or tidies the approval ID.
	Approval Kind = "approval"
	// Connection deletes the stale secrets and approvals of the handle ID.
	Connection Kind = "connection"
	// Version deletes the stored version Ref unless the handle ID still uses it.
	Version Kind = "version"
	// Member and Workspace finish a removal.
	Member    Kind = "member"
	Workspace Kind = "workspace"
	// Secret deletes the secrets-table row whose SK is ID, if it has expired.
	Secret Kind = "secret"
)

// Check is the daily check of the handle ID, whose connection id is Ref.
const Check Kind = "check"

// Queue is a list with a worker of its own.
type Queue string

// The queues.
const (
	Sweep  Queue = "sweep"
	Checks Queue = "checks"
)

// Settled is how long after a request starts it must have ended, with room for
// clocks that differ. A job that cleans up after work in flight waits this long.
const Settled = 2 * time.Minute

const (
	// shards spreads the writes of all workspaces over partitions.
	shards = 4
	// workers is how many jobs of a shard run at once.
	workers = 4
	// retryAfter puts a failed job behind the others, so it cannot block them.
	retryAfter = time.Minute
)

// Job is one piece of waiting work.
type Job struct {
	At time.Time `json:"at"`
	// Queue is Sweep if left empty.
	Queue     Queue  `json:"queue,omitzero"`
	Kind      Kind   `json:"kind"`
	Workspace string `json:"workspace"`
	ID        string `json:"id,omitzero"`
	Ref       string `json:"ref,omitzero"`
}

func partition(q Queue, shard int) string {
	if q == "" {
		q = Sweep
	}
	return store.Path("due", string(q), strconv.Itoa(shard))
}

func stamp(t time.Time) string { return fmt.Sprintf("%013d", t.UnixMilli()) }

// Item is the job's row, for a caller that writes it in a batch of its own.
func (j Job) Item() (store.Item, error) {
	shard := int(crc32.ChecksumIEEE([]byte(j.Workspace)) % shards)
	sk := store.Path(stamp(j.At), string(j.Kind), j.Workspace, j.ID, j.Ref)
	return store.Encode(store.Key{Table: store.Main, PK: partition(j.Queue, shard), SK: sk}, j)
}

// Add puts jobs on their queues.
func Add(ctx context.Context, s store.Store, jobs ...Job) error {
	if len(jobs) == 0 {
		return nil
	}
	rows := make([]store.Item, len(jobs))
	for i, j := range jobs {
		var err error
		if rows[i], err = j.Item(); err != nil {
			return err
		}
	}
	return s.BatchWrite(ctx, rows, nil)
}

// Work does a job. It returns when to look again, or the zero time when done.
type Work func(ctx context.Context, j Job) (again time.Time, err error)

// Drain does the jobs of a queue that are due at now, several at once, until
// none is left or ctx ends. A failed job is kept for later and its error returned.
func Drain(ctx context.Context, s store.Store, q Queue, now time.Time, work Work) error {
	var all errgroup.Group
	for shard := range shards {
		all.Go(func() error {
			var jobs errgroup.Group
			jobs.SetLimit(workers)
			query := store.Query{Table: store.Main, PK: partition(q, shard), Before: stamp(now.Add(time.Millisecond)), Limit: 100}
			for row, err := range store.Walk(ctx, s, query) {
				if err != nil || ctx.Err() != nil {
					return errors.Join(jobs.Wait(), err)
				}
				jobs.Go(func() error { return do(ctx, s, row, now, work) })
			}
			return jobs.Wait()
		})
	}
	return all.Wait()
}

func do(ctx context.Context, s store.Store, row store.Item, now time.Time, work Work) error {
	j, err := store.Decode[Job](row)
	if err != nil {
		return err
	}
	again, failure := work(ctx, j)
	if failure != nil {
		again, failure = now.Add(retryAfter), fmt.Errorf("%s job of workspace %q: %w", j.Kind, j.Workspace, failure)
	}
	if !again.IsZero() {
		// Strictly later than now, so that it is a new row and this run ends.
		if j.At = again; !again.After(now.Add(time.Second)) {
			j.At = now.Add(time.Second)
		}
		if err := Add(ctx, s, j); err != nil {
			return errors.Join(failure, err)
		}
	}
	return errors.Join(failure, s.Delete(ctx, row.Key, store.Always))
}
