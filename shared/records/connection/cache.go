package connection

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// cacheBytes counts values as they are stored; in memory they take about twice that.
	cacheBytes = 32 << 20
	// entryBytes is what even the smallest entry costs.
	entryBytes = 256
)

// cache holds what was read from versions, which never change. It is bounded by
// size, since one app's tools can be a thousand times another's.
type cache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[cacheKey, cacheEntry]
	bytes   int
}

// cacheKey needs no workspace, as a ref is random and is known only from a
// connection's own row.
type cacheKey struct{ ref, tool, with string }

type cacheEntry struct {
	value any
	bytes int
}

func newCache() *cache {
	c := &cache{}
	// NewLRU fails only on a size below one.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ cacheKey, e cacheEntry) { c.bytes -= e.bytes })
	return c
}

func (c *cache) get(key cacheKey) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, _ := c.entries.Get(key)
	return e.value
}

func (c *cache) add(key cacheKey, value any, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, cacheEntry{value, bytes + entryBytes})
	for c.bytes += bytes + entryBytes; c.bytes > cacheBytes; {
		c.entries.RemoveOldest()
	}
}

func cached[T any](c *cache, key cacheKey, load func() (value *T, bytes int, err error)) (*T, error) {
	if v, ok := c.get(key).(*T); ok {
		return v, nil
	}
	v, bytes, err := load()
	if err == nil {
		c.add(key, v, bytes)
	}
	return v, err
}
