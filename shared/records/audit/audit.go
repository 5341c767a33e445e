// Package audit writes and reads the log of calls, decisions and changes.
//
// The table is insert-only, so an event that takes time is two items: a start,
// durable before anything happens, and an outcome. Their keys differ only in
// the last byte, and readers fold them into one row.
package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/store"
)

// Row is one event. It has no field that could hold arguments.
type Row = api.AuditRow

// Lifetime is how long a row stays in the table: a year, and time to audit
// that year. Exports have their own retention.
const Lifetime = 400 * 24 * time.Hour

// The last byte of an item's sort key. Newest first, an outcome comes before
// its start.
const (
	start   = "0"
	outcome = "1"
)

// writeTimeout bounds an outcome's write, which its caller cannot cancel.
const writeTimeout = 5 * time.Second

// Log is the audit table. It is safe for concurrent use.
type Log struct {
	store store.Store
	now   func() time.Time
}

// New returns the log in s.
func New(s store.Store, now func() time.Time) *Log { return &Log{store: s, now: now} }

// Stamp gives row the ID and At that it lacks. Together they are the row's
// identity: a writer that may repeat itself derives both from what it records,
// and then only the first write counts.
func (l *Log) Stamp(row Row) Row {
	if row.ID == "" {
		row.ID = strings.ToLower(rand.Text()[:16])
	}
	if row.At.IsZero() {
		row.At = l.now()
	}
	return row
}

// Start records that a stamped row's event is about to happen. If it fails,
// the event must not happen.
func (l *Log) Start(ctx context.Context, row Row) error {
	if row.ID == "" || row.At.IsZero() {
		return errors.New("audit: a start needs the ID and At that its outcome will have")
	}
	row.Status = api.Running
	return l.put(ctx, &row, start)
}

// Write records the outcome of a started row, or an event that needs no start.
// What happened has happened, so it goes on after ctx has ended.
func (l *Log) Write(ctx context.Context, row Row) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	row = l.Stamp(row)
	return l.put(ctx, &row, outcome)
}

// Change runs change between a start and an outcome, and returns its error. On
// success the status is row's own, or else succeeded. If only the outcome is
// lost, the change still stands and its row reads as unknown.
func (l *Log) Change(ctx context.Context, row Row, change func() error) error {
	row = l.Stamp(row)
	if err := l.Start(ctx, row); err != nil {
		return err
	}
	began := l.now()
	err := change()
	row.DurationMS = l.now().Sub(began).Milliseconds()
	if err != nil || row.Status == "" {
		row.Code = api.CodeOf(err)
		row.Status = statusOf(row.Code)
	}
	if err := l.Write(ctx, row); err != nil {
		slog.ErrorContext(ctx, "a change has no outcome row", "action", row.Action, "row", row.ID, "error", err)
	}
	return err
}

func statusOf(code api.Code) api.Status {
	switch {
	case code == "":
		return api.Succeeded
	case code == api.CodeUnavailable: // A write that failed may still have been applied.
		return api.Unknown
	case code.HTTPStatus() == http.StatusFailedDependency:
		return api.Failed
	default:
		return api.Refused
	}
}

func (l *Log) put(ctx context.Context, row *Row, phase string) error {
	err := l.store.Put(ctx, item(row, phase), store.IfAbsent)
	if err != nil && !errors.Is(err, store.ErrConflict) {
		return fmt.Errorf("audit: writing a row: %w", err)
	}
	return nil
}

// Items returns the start and the outcome of a stamped row as they are stored,
// for filling a log in bulk.
func Items(row Row) []store.Item {
	started := row
	started.Status, started.Code, started.DurationMS = api.Running, "", 0
	return []store.Item{item(&started, start), item(&row, outcome)}
}

func item(row *Row, phase string) store.Item {
	record := auditrow.Of(row)
	attrs := make([]store.Attr, 0, len(record))
	for c, value := range record {
		if value != "" {
			attrs = append(attrs, store.Attr{Name: auditrow.Names[c], Value: clip(value), Number: auditrow.Column(c) == auditrow.Duration})
		}
	}
	key := store.In(store.Audit, row.Workspace)
	key.SK = store.Path(record[auditrow.At], row.ID) + phase
	return store.Item{Key: key, Rev: store.NewRev(), Attrs: attrs, Expires: row.At.Add(Lifetime)}
}

// clip keeps any valid id whole, and a refused one from filling the table. A
// row with ordinary ids stays within one write unit, 1 KB.
func clip(value string) string {
	if len(value) > api.MaxIDBytes {
		value = value[:api.MaxIDBytes] + "…"
	}
	return strings.ToValidUTF8(value, "\uFFFD")
}
