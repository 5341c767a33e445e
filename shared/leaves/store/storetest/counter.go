package storetest

import (
	"context"
	"sync"
	"time"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

// DynamoDB bills a consistent read by 4 KB and a write by 1 KB, rounded up.
const (
	readUnit  = 4 << 10
	writeUnit = 1 << 10
	// entrySize is one time in a limiter's list, and deadEntries the most that
	// such an item holds beyond the live ones.
	entrySize   = 10
	deadEntries = 40
)

// Tally is what some work asked of the store.
type Tally struct {
	// Ops names each call, in the order in which they began.
	Ops []string
	// RoundTrips is the longest chain of calls that each began after the one
	// before had ended.
	RoundTrips int
	// ReadUnits and WriteUnits are what DynamoDB would bill, worked out from
	// its published rules. The limiter's occasional trimming is left out.
	ReadUnits, WriteUnits int
}

// Counter measures the use of the stores that it wraps. The zero value is ready.
type Counter struct {
	mu      sync.Mutex
	on      bool
	latency time.Duration
	tally   Tally
}

// Measure returns the cost of work, one measurement at a time. Each call is
// held for latency. RoundTrips needs that, and plenty of it on a busy machine:
// calls made side by side count as serial if one ends before the next begins.
func (c *Counter) Measure(latency time.Duration, work func()) Tally {
	c.mu.Lock()
	c.on, c.latency, c.tally = true, latency, Tally{}
	c.mu.Unlock()
	work()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.on = false
	return c.tally
}

// Wrap counts the calls to s.
func (c *Counter) Wrap(s store.Store) store.Store {
	return Intercept(s, func(ctx context.Context, op *Op, run func() error) error {
		c.mu.Lock()
		on, latency, depth := c.on, c.latency, c.tally.RoundTrips+1
		if on {
			c.tally.Ops = append(c.tally.Ops, op.Name)
		}
		c.mu.Unlock()
		if !on {
			return run()
		}

		writes := writeUnits(ctx, s, op)
		time.Sleep(latency)
		err := run()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.tally.RoundTrips = max(c.tally.RoundTrips, depth)
		c.tally.ReadUnits += readUnits(op)
		c.tally.WriteUnits += writes
		return err
	})
}

// units is at least one: missing items and failed conditions are billed too.
func units(size, unit int) int { return max(1, (size+unit-1)/unit) }

func readUnits(op *Op) (total int) {
	switch op.Name {
	case "Get", "BatchGet":
		for _, it := range op.Items {
			total += units(rules.Size(it), readUnit)
		}
	case "Query":
		for _, it := range op.Items {
			total += rules.Size(it)
		}
		total = units(total, readUnit)
	case "Usage":
		total = 1
	}
	return total
}

// writeUnits runs before op, as a write is billed on the larger of the old item
// and the new. Where a look-up fails, so will op.
func writeUnits(ctx context.Context, s store.Store, op *Op) (total int) {
	switch op.Name {
	case "Put", "Delete", "BatchWrite":
		old, _ := s.BatchGet(ctx, op.Keys)
		for i, it := range old {
			size := rules.Size(it)
			if i < len(op.Items) {
				size = max(size, rules.Size(op.Items[i]))
			}
			total += units(size, writeUnit)
		}
	case "Admit":
		size := rules.Size(store.Item{Key: op.Admission.Key, Rev: store.NewRev()}) + deadEntries*entrySize
		used, _ := s.Usage(ctx, op.Admission)
		for i, n := range used {
			size += len(op.Admission.Quotas[i].Name) + (n+1)*entrySize
		}
		total = units(size, writeUnit)
	}
	return total
}
