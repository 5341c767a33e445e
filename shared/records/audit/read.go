package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/store"
)

// runningFor is how long a start may wait for its outcome: longer than any
// function that writes one can live.
const runningFor = time.Minute

// Span is a stretch of one workspace's log.
type Span struct {
	Workspace string
	// Since is inclusive and Until exclusive. Either may be zero.
	Since, Until time.Time
	// After is a place that Read returned, from which to go on.
	After string
	// Batch is how many rows to ask the store for at a time.
	Batch int
}

// Read gives visit a span's rows, newest first, until it declines one after the
// first. It returns the place from which that row is next, or "" if the span
// ended first.
func (l *Log) Read(ctx context.Context, span Span, visit func(*Row) bool) (string, error) {
	now := l.now()
	q := span.query(now)
	if q.Before != "" && q.Before <= q.After {
		return "", nil
	}
	var place string
	for it, err := range store.Walk(ctx, l.store, q) {
		if err != nil {
			return "", fmt.Errorf("audit: reading the log: %w", err)
		}
		previous := place
		if place = it.SK[:len(it.SK)-len(start)]; place == previous {
			continue // The start of the outcome just seen.
		}
		row, err := decode(it)
		if err != nil {
			return "", fmt.Errorf("audit: row %s is damaged: %w", it.SK, err)
		}
		if row.Status == api.Running && now.Sub(row.At) > runningFor {
			row.Status = api.Unknown
		}
		if !visit(&row) {
			return previous, nil
		}
	}
	return "", nil
}

func (s Span) query(now time.Time) store.Query {
	q := store.Under(store.In(store.Audit, s.Workspace))
	q.Descending, q.Limit, q.Before = true, 2*s.Batch, s.After
	// Expired rows can linger in the table for days.
	q.After = max(auditrow.Time(s.Since), auditrow.Time(now.Add(-Lifetime)))
	if until := auditrow.Time(s.Until); !s.Until.IsZero() && (q.Before == "" || until < q.Before) {
		q.Before = until
	}
	return q
}

func decode(it store.Item) (Row, error) {
	var record auditrow.Record
	for _, attr := range it.Attrs {
		if c, ok := auditrow.Named(attr.Name); ok {
			record[c] = attr.Value
		}
	}
	return record.Row()
}
