// Package store is the narrow interface to Liaison's three tables. Every rule
// lives above it, so DynamoDB and the embedded store behave alike.
//
// There are no transactions. Callers order their writes so that a crash
// between any two is safe and a repeat finishes the job.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// Table names one of the three tables.
type Table string

// The tables differ in what may be copied: Secrets has no backup, stream or
// export, because a copy would undo "deleted"; Audit is insert-only.
const (
	Main    Table = "main"
	Secrets Table = "secrets"
	Audit   Table = "audit"
)

// Format is the version of the stored data that this code writes. A backend
// stamps it on every item and refuses to read a later one.
const Format = 1

// MaxData is the most that one item's Data may hold, which leaves room for its
// key within DynamoDB's 400 KB, even in emulators that count it as base64. Split
// stores larger values.
const MaxData = 288 << 10

// Errors that callers tell apart. After any other error, a write may or may
// not have been applied.
var (
	ErrNotFound = errors.New("store: no such item")
	ErrConflict = errors.New("store: the item changed")
	ErrTooLarge = errors.New("store: the item is too large")
)

// Key addresses an item. Build PK and SK with Path.
type Key struct {
	Table  Table
	PK, SK string
}

// Item is one row.
type Item struct {
	Key
	// Rev is a nonce that the writer picks anew for each write, with NewRev.
	// Conditions compare it. It is empty only on an item that does not exist.
	Rev string
	// Data is opaque to the store.
	Data []byte
	// Attrs are stored as native attributes, for rows that others query.
	Attrs []Attr
	// Parts is how many further items hold the value; see Split.
	Parts int
	// Expires, if set, lets the backend delete the item some time after it.
	// That can take days, so readers check expiry themselves.
	Expires time.Time
}

// Exists reports whether the item was found.
func (it Item) Exists() bool { return it.Rev != "" }

// Attr is a named string, or a number in decimal. Its name is none of the
// backend's own: pk, sk, rev, data, parts, ttl and v.
type Attr struct {
	Name, Value string
	Number      bool
}

// NewRev returns a fresh revision.
func NewRev() string { return rand.Text()[:16] }

// Cond is a condition on a write. The zero value always holds.
type Cond struct {
	// Checked says that the stored revision must equal Rev, where an empty Rev
	// means that the item must not exist.
	Checked bool
	Rev     string
}

// The conditions that need no revision.
var (
	Always   = Cond{}
	IfAbsent = Cond{Checked: true}
)

// IfRev holds while the item is as it was read, which may be absent.
func IfRev(rev string) Cond { return Cond{Checked: true, Rev: rev} }

// Query selects items of one partition, in the byte order of SK.
type Query struct {
	Table Table
	PK    string
	// Prefix keeps the keys that start with it.
	Prefix string
	// After and Before are exclusive bounds, whichever way the query runs.
	After, Before string
	Descending    bool
	// Limit caps the page. A page also ends at about 1 MB.
	Limit int
}

// Page is part of a query's answer. While More is set, go on from the last
// item's SK. A page with More is never empty, but the one after it may be.
type Page struct {
	Items []Item
	More  bool
}

// Admission asks for one slot in each of several sliding windows that are kept
// on one item.
type Admission struct {
	Key    Key
	Now    time.Time
	Window time.Duration
	Quotas []Quota
}

// Quota allows Limit admissions under Name in any window.
type Quota struct {
	Name  string
	Limit int
}

// Verdict is the answer to an Admission.
type Verdict struct {
	Admitted bool
	// Full names the quota that refused, and RetryAfter is when every quota
	// will have room.
	Full       string
	RetryAfter time.Duration
}

// Store is safe for concurrent use. Reads are strongly consistent, and a write
// is durable when it returns.
type Store interface {
	// Get returns ErrNotFound for a missing item.
	Get(ctx context.Context, key Key) (Item, error)
	// BatchGet reads keys of any tables in one round trip. The result lines up
	// with keys; a missing item has only its Key. Keys may repeat.
	BatchGet(ctx context.Context, keys []Key) ([]Item, error)
	// Put returns ErrConflict if cond fails. Finding item.Rev already stored
	// counts as success, so a retry cannot lose against its own first attempt.
	Put(ctx context.Context, item Item, cond Cond) error
	// Delete returns ErrConflict if cond fails, which IfRev does on a missing
	// item: of two callers, at most one succeeds.
	Delete(ctx context.Context, key Key, cond Cond) error
	// BatchWrite applies any number of unconditional writes to distinct keys,
	// in no order and not atomically.
	BatchWrite(ctx context.Context, puts []Item, deletes []Key) error
	// Query reads one page.
	Query(ctx context.Context, q Query) (Page, error)
	// Admit takes a slot in every quota or in none, atomically. It never
	// admits too many, though a retry may waste a slot.
	Admit(ctx context.Context, a Admission) (Verdict, error)
	// Usage counts the slots taken in each of a's quotas, and takes none.
	Usage(ctx context.Context, a Admission) ([]int, error)
}
