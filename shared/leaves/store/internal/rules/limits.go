// Package rules holds what both backends must agree on, so that nothing works
// on one and fails on the other: DynamoDB's limits, the range of a query, and
// the arithmetic of admission.
package rules

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/liaison/liaison/shared/leaves/store"
)

// DynamoDB's limits, in bytes.
const (
	MaxItem = 400 << 10
	MaxPage = 1 << 20
	maxPK   = 2048
	maxSK   = 1024
)

// Reserved reports whether an attribute's name is one of the backend's own.
func Reserved(name string) bool {
	switch name {
	case "pk", "sk", "rev", "data", "parts", "ttl", "v":
		return true
	}
	return false
}

// CheckKey refuses a key that DynamoDB would refuse.
func CheckKey(k store.Key) error {
	switch {
	case k.Table != store.Main && k.Table != store.Secrets && k.Table != store.Audit:
		return fmt.Errorf("store: there is no table %q", k.Table)
	case len(k.PK) > maxPK || len(k.SK) > maxSK:
		return store.ErrTooLarge
	case k.PK == "" || k.SK == "" || !utf8.ValidString(k.PK) || !utf8.ValidString(k.SK):
		return errors.New("store: a key must be UTF-8 and not empty")
	}
	return nil
}

// CheckItem refuses an item that DynamoDB would refuse or alter.
func CheckItem(it store.Item) error {
	if err := CheckKey(it.Key); err != nil {
		return err
	}
	if it.Rev == "" {
		return errors.New("store: an item needs a revision")
	}
	for _, a := range it.Attrs {
		if a.Name == "" || Reserved(a.Name) || !utf8.ValidString(a.Value) || a.Number && !isNumber(a.Value) {
			return fmt.Errorf("store: attribute %q cannot be stored", a.Name)
		}
	}
	if len(it.Data) > store.MaxData || Size(it) > MaxItem {
		return store.ErrTooLarge
	}
	return nil
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// CheckBatch refuses a batch before any of it is written.
func CheckBatch(puts []store.Item, deletes []store.Key) error {
	keys := make(map[store.Key]struct{}, len(puts)+len(deletes))
	for _, it := range puts {
		if err := CheckItem(it); err != nil {
			return err
		}
		keys[it.Key] = struct{}{}
	}
	for _, k := range deletes {
		if err := CheckKey(k); err != nil {
			return err
		}
		keys[k] = struct{}{}
	}
	if len(keys) < len(puts)+len(deletes) {
		return errors.New("store: a batch names a key twice")
	}
	return nil
}

// CheckFormat refuses an item that a later version wrote.
func CheckFormat(format int) error {
	if format > store.Format {
		return fmt.Errorf("the data has format %d and this version of Liaison reads up to %d: upgrade Liaison", format, store.Format)
	}
	return nil
}

// Size is what DynamoDB counts for an item, to within a few bytes over: every
// attribute's name and value.
func Size(it store.Item) int {
	const own = len("pk" + "sk" + "rev" + "data" + "parts" + "ttl" + "v")
	const ownNumbers = 3 + 6 + 2
	size := own + ownNumbers + len(it.PK) + len(it.SK) + len(it.Rev) + len(it.Data)
	for _, a := range it.Attrs {
		size += len(a.Name) + len(a.Value)
	}
	return size
}

// Range is the sort keys from From up to but not including To. An empty end is
// open.
type Range struct{ From, To string }

// RangeOf joins a query's prefix and bounds into one range.
func RangeOf(q store.Query) Range {
	r := Range{From: q.Prefix, To: successor(q.Prefix)}
	if q.After != "" {
		r.From = max(r.From, q.After+"\x00")
	}
	if q.Before != "" && (r.To == "" || q.Before < r.To) {
		r.To = q.Before
	}
	return r
}

// Empty reports whether no key can be in the range.
func (r Range) Empty() bool { return r.To != "" && r.From >= r.To }

// successor returns the first text after all that start with prefix. It steps
// by rune, as DynamoDB takes only UTF-8.
func successor(prefix string) string {
	for prefix != "" {
		last, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		for next := last + 1; next <= utf8.MaxRune; next++ {
			if utf8.ValidRune(next) {
				return prefix + string(next)
			}
		}
	}
	return ""
}
