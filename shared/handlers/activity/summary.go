package activity

import (
	"cmp"
	"context"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/audit"
)

const (
	day = 24 * time.Hour
	// hourlyUpTo is the longest span that is counted by the hour.
	hourlyUpTo = 3 * day
	// summaryBudget is how many rows a summary reads: about eight of DynamoDB's pages.
	summaryBudget = 10_000
)

// Summarize counts calls by outcome, or the rows of another action if one is named.
func (s *Service) Summarize(ctx context.Context, c access.Caller, in api.SummarizeAuditInput) (api.AuditSummary, error) {
	span, err := s.span(ctx, c, in.AuditFilter)
	if err != nil {
		return api.AuditSummary{}, err
	}
	now := s.env.Now()
	if span.Until.IsZero() || span.Until.After(now) {
		span.Until = now.Add(time.Microsecond)
	}
	if span.Since.IsZero() {
		span.Since = span.Until.Add(-day)
	}
	if oldest := now.Add(-audit.Lifetime); span.Since.Before(oldest) {
		span.Since = oldest
	}
	step := time.Hour
	if span.Until.Sub(span.Since) > hourlyUpTo {
		step = day
	}
	summary := api.AuditSummary{StepS: int(step.Seconds()), Buckets: []api.AuditBucket{}}
	first := span.Since.UTC().Truncate(step)
	for start := first; start.Before(span.Until); start = start.Add(step) {
		summary.Buckets = append(summary.Buckets, api.AuditBucket{Start: start, Calls: map[api.Status]int{}})
	}

	filter := in.AuditFilter
	filter.Action = cmp.Or(filter.Action, api.Call.Name)
	read, counted := 0, map[string]bool{}
	_, err = s.env.Audit().Read(ctx, span, func(row *audit.Row) bool {
		if read++; read > summaryBudget {
			summary.CountedSince = row.At.Add(time.Microsecond)
			return false
		}
		if row.Action != filter.Action || counted[row.Approval] {
			return true
		}
		counted[row.Approval] = row.Approval != "" // Its latest row comes first.
		if matches(filter, row) {
			summary.Buckets[max(0, row.At.Sub(first)/step)].Calls[row.Status]++
		}
		return true
	})
	return summary, err
}
