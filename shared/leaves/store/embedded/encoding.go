package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/store/internal/rules"
)

// On disk, with numbers as varints and text after its length:
//
//	key:     first letter of the table | PK, each byte plus one | 0 | SK, to the end
//	value:   format | Rev | Expires | Parts | count | (Name | Value | Number)... | Data, to the end
//	windows: (quota | count | the time before the last...)..., as an item's Data

const auditTable = 'a'

var errDamaged = errors.New("store: an item on disk is damaged")

// encodeKey sorts as the pair of PK and SK does. UTF-8 has no byte 0xff, so
// adding one frees the zero byte to end PK.
func encodeKey(k store.Key) []byte {
	key := append(make([]byte, 0, 2+len(k.PK)+len(k.SK)), k.Table[0])
	for i := range len(k.PK) {
		key = append(key, k.PK[i]+1)
	}
	return append(append(key, 0), k.SK...)
}

// partitionOf is the start of a key, up to its SK.
func partitionOf(key []byte) []byte { return key[:bytes.IndexByte(key, 0)+1] }

func decodeKey(table store.Table, key []byte) store.Key {
	shifted, sk, _ := bytes.Cut(key[1:], []byte{0})
	pk := make([]byte, len(shifted))
	for i, b := range shifted {
		pk[i] = b - 1
	}
	return store.Key{Table: table, PK: string(pk), SK: string(sk)}
}

func encodeItem(it store.Item) []byte {
	var expires int64
	if !it.Expires.IsZero() {
		expires = it.Expires.Unix()
	}
	out := make([]byte, 0, rules.Size(it)-len(it.PK)-len(it.SK)+4*len(it.Attrs))
	out = appendText(binary.AppendVarint(out, store.Format), it.Rev)
	for _, n := range [...]int64{expires, int64(it.Parts), int64(len(it.Attrs))} {
		out = binary.AppendVarint(out, n)
	}
	for _, a := range it.Attrs {
		var number int64
		if a.Number {
			number = 1
		}
		out = binary.AppendVarint(appendText(appendText(out, a.Name), a.Value), number)
	}
	return append(out, it.Data...)
}

// decodeItem copies what it returns. For a nil value it returns the key alone.
func decodeItem(k store.Key, value []byte) (store.Item, error) {
	it := store.Item{Key: k}
	if value == nil {
		return it, nil
	}
	r := reader{rest: value}
	if err := rules.CheckFormat(int(r.number())); err != nil {
		return it, err
	}
	it.Rev = string(r.text())
	if expires := r.number(); expires != 0 {
		it.Expires = time.Unix(expires, 0)
	}
	it.Parts = int(r.number())
	count := r.length()
	it.Attrs = slices.Grow(it.Attrs, count)
	for range count {
		it.Attrs = append(it.Attrs, store.Attr{Name: string(r.text()), Value: string(r.text()), Number: r.number() != 0})
	}
	if len(r.rest) > 0 {
		it.Data = bytes.Clone(r.rest)
	}
	return it, r.err
}

// revision is empty for a nil value.
func revision(value []byte) []byte {
	r := reader{rest: value}
	r.number()
	return r.text()
}

func encodeWindows(w rules.Windows) []byte {
	out := make([]byte, 0, 512)
	for name, times := range w {
		out = binary.AppendVarint(appendText(out, name), int64(len(times)))
		var last int64
		for _, at := range times {
			out, last = binary.AppendVarint(out, last-at), at
		}
	}
	return out
}

func decodeWindows(k store.Key, value []byte) (rules.Windows, error) {
	it, err := decodeItem(k, value)
	w, r := rules.Windows{}, reader{rest: it.Data, err: err}
	for len(r.rest) > 0 && r.err == nil {
		name, count := string(r.text()), r.length()
		times := make([]int64, count, count+1) // with room for the next admission
		var last int64
		for i := range times {
			last -= r.number()
			times[i] = last
		}
		w[name] = times
	}
	return w, r.err
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendVarint(out, int64(len(text))), text...)
}

// reader returns zero values past the end of its input, and notes the fault.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.err = errDamaged
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// length reads a count of things that take at least a byte each.
func (r *reader) length() int {
	n := r.number()
	if n < 0 || n > int64(len(r.rest)) {
		r.err = errDamaged
		return 0
	}
	return int(n)
}

func (r *reader) text() (text []byte) {
	n := r.length()
	text, r.rest = r.rest[:n], r.rest[n:]
	return text
}
