package main

import (
	"time"

	"github.com/liaison/liaison/shared/api"
)

// pageFlags are the flags of a list that can grow without bound.
type pageFlags struct {
	Limit int    `default:"50" help:"Most rows to print; 0 for all."`
	Next  string `placeholder:"CURSOR" help:"Go on from where an earlier list stopped."`
}

// pageSize is a page that every list action will give.
const pageSize = 100

// collect follows a list's pages until it has want.Limit items, or all of them
// if that is zero. A filtered page can be short, or empty, and not be the last.
func collect[T any](want api.PageInput, fetch func(api.PageInput) ([]T, string, error)) (items []T, next string, err error) {
	if want.Limit < 0 {
		return nil, "", usageError("--limit must be 0 or more")
	}
	for next = want.Next; ; {
		ask := api.PageInput{Next: next, Limit: pageSize}
		if want.Limit > 0 {
			ask.Limit = min(pageSize, want.Limit-len(items))
		}
		var page []T
		if page, next, err = fetch(ask); err != nil {
			return nil, "", err
		}
		if items = append(items, page...); next == "" || want.Limit > 0 && len(items) >= want.Limit {
			return items, next, nil
		}
	}
}

// more says how to go on with a list that was cut short.
func (p *page) more(next string) {
	if next != "" {
		p.line("There may be more: add --next=%s", next)
	}
}

func rows[T any](items []T, cells func(T) []string) [][]string {
	table := make([][]string, len(items))
	for i, item := range items {
		table[i] = cells(item)
	}
	return table
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// when prints a time in UTC, in the form that --since and --until take.
func when(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// excerpt shortens a description to fit a table.
func excerpt(text string) string {
	const width = 70
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
