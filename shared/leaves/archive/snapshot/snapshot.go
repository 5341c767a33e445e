// Package snapshot exports the embedded store's audit table as DynamoDB would.
//
// The store keeps no history, so an incremental export is the difference
// between the table and a private copy made by the export before. That costs a
// call nothing, and also catches edits made while the server was stopped.
package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/store"
)

// Scanner is a store that can be read whole.
type Scanner interface {
	// Scan yields a table as it is at one moment, ordered by PK and then SK.
	Scan(ctx context.Context, table store.Table) iter.Seq2[store.Item, error]
}

// Backend implements archive.Backend.
type Backend struct {
	archive.Bucket
	store  Scanner
	copies archive.Folder
	now    func() time.Time

	exporting sync.Mutex
}

// New returns a backend that exports s to bucket, and keeps its copies in dir.
func New(s Scanner, bucket archive.Bucket, dir string, now func() time.Time) *Backend {
	return &Backend{Bucket: bucket, store: s, copies: archive.Folder(dir), now: now}
}

// Retention implements archive.Backend. Nothing deletes local exports.
func (*Backend) Retention() time.Duration { return 0 }

// Reach implements archive.Backend. A window may have any length.
func (b *Backend) Reach(ctx context.Context, from time.Time) (time.Time, error) {
	if !from.IsZero() {
		before, err := b.copies.Open(ctx, copyName(from))
		if errors.Is(err, fs.ErrNotExist) {
			err = archive.ErrTooOld
		}
		if err != nil {
			return time.Time{}, err
		}
		defer before.Close()
	}
	if to := b.now().UTC().Truncate(time.Microsecond); to.After(from) {
		return to, nil
	}
	return time.Time{}, nil
}

// Describe implements archive.Backend.
func (b *Backend) Describe(ctx context.Context, id string) (archive.Export, error) {
	name := path.Join(exportfile.Root, id, exportfile.SummaryName)
	s, err := exportfile.ReadSummary(ctx, b, name)
	if errors.Is(err, fs.ErrNotExist) {
		return archive.Export{Failure: "its files are gone"}, nil
	}
	return archive.Export{Window: archive.Window{From: s.From, To: cmp.Or(s.To, s.ExportTime)}, Manifest: name}, err
}

// Start implements archive.Backend. The export is complete when it returns.
func (b *Backend) Start(ctx context.Context, w archive.Window, token string) (string, error) {
	b.exporting.Lock()
	defer b.exporting.Unlock()
	id := fmt.Sprintf("%014d-%.8s", w.To.UnixMilli(), token)
	if done, err := b.Describe(ctx, id); err != nil || done.Manifest != "" {
		return id, err
	}
	out := exportfile.NewWriter(b, id, w)
	pipe, after := io.Pipe()
	defer pipe.Close()
	go func() { after.CloseWithError(b.compare(ctx, w.From, out, after)) }()
	if err := b.copies.Put(ctx, copyName(w.To), pipe); err != nil {
		return "", err
	}
	if err := out.Close(ctx); err != nil {
		return "", err
	}
	for name, err := range b.copies.List(ctx, ".") {
		if err == nil && name != copyName(w.From) && name != copyName(w.To) {
			_ = os.Remove(filepath.Join(b.copies.Location(), name)) // The next export tries again.
		}
	}
	return id, nil
}

func copyName(t time.Time) string { return strconv.FormatInt(t.UnixMicro(), 10) }

// entry is an item in a copy.
type entry struct {
	PK, SK string
	Image  []byte
}

// compare adds to out how the table differs from the copy made at from, and
// writes the next copy to after.
func (b *Backend) compare(ctx context.Context, from time.Time, out *exportfile.Writer, after io.Writer) error {
	var before reader
	if !from.IsZero() {
		file, err := b.copies.Open(ctx, copyName(from))
		if err != nil {
			return err
		}
		defer file.Close()
		before.dec = gob.NewDecoder(s2.NewReader(file))
		before.next()
	}
	// deleteUpTo reports the copy's entries before e as deleted, or all if e is nil.
	deleteUpTo := func(e *entry) error {
		for ; before.head != nil && (e == nil || order(before.head, e) < 0); before.next() {
			if err := out.Add(ctx, before.head.PK, before.head.SK, before.head.Image, nil); err != nil {
				return err
			}
		}
		return before.err
	}
	zip := s2.NewWriter(after, s2.WriterConcurrency(1))
	enc := gob.NewEncoder(zip)
	var image []byte
	for it, err := range b.store.Scan(ctx, store.Audit) {
		if err != nil {
			return err
		}
		image = exportfile.AppendImage(image[:0], it)
		e := &entry{it.PK, it.SK, image}
		if err := errors.Join(deleteUpTo(e), enc.Encode(e)); err != nil {
			return err
		}
		var old []byte
		if before.head != nil && order(before.head, e) == 0 {
			old = before.head.Image
			before.next()
		}
		if !bytes.Equal(old, image) {
			if err := out.Add(ctx, e.PK, e.SK, old, image); err != nil {
				return err
			}
		}
	}
	return errors.Join(deleteUpTo(nil), zip.Close())
}

func order(a, b *entry) int { return cmp.Or(cmp.Compare(a.PK, b.PK), cmp.Compare(a.SK, b.SK)) }

// reader reads a copy. Its head is nil at the end, and after an error.
type reader struct {
	dec  *gob.Decoder
	head *entry
	err  error
}

func (r *reader) next() {
	r.head = new(entry)
	if err := r.dec.Decode(r.head); err != nil {
		r.head = nil
		if !errors.Is(err, io.EOF) {
			r.err = fmt.Errorf("reading the last export's copy of the table: %w", err)
		}
	}
}
