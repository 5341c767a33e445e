package ledger

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/auditrow"
	"github.com/liaison/liaison/shared/leaves/extsort"
)

// Each parser sorts in a buffer of its own, and these bound their memory.
const (
	maxParsers = 4
	sortBuffer = 16 << 20
)

// Filter selects rows.
type Filter struct {
	// Equal holds the value that a column must have, where it is not empty.
	Equal auditrow.Record
	// Since is inclusive and Until exclusive. Either may be zero.
	Since, Until time.Time
}

// Rows gives visit one record for each event in a bucket's exports, oldest
// first, as it was first written. It verifies nothing.
//
// A start and its outcome may lie in any two files, so the items are sorted on
// disk, in memory that does not grow with their number.
func Rows(ctx context.Context, b archive.Bucket, f Filter, now time.Time, visit func(*auditrow.Record) error) error {
	files, err := dataFiles(ctx, b, now)
	if err != nil {
		return err
	}
	sorters := make([]*extsort.Sorter, min(runtime.GOMAXPROCS(0), maxParsers, len(files)))
	var taken atomic.Uint32
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range sorters {
		sorters[i] = extsort.New(sortBuffer)
		defer sorters[i].Close()
		group.Go(func() error {
			for n := taken.Add(1); int(n) <= len(files); n = taken.Add(1) {
				file := files[n-1]
				err := collect(groupCtx, b, file.name, n, f, sorters[i])
				if err != nil && (!file.expired || !errors.Is(err, fs.ErrNotExist)) {
					return fmt.Errorf("reading %s: %w", file.name, err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var last []byte
	var record auditrow.Record
	return extsort.Merge(sorters, func(item []byte) error {
		event, values := cut(item)
		if bytes.Equal(event, last) {
			return nil
		}
		last = append(last[:0], event...)
		unpack(values, &record)
		if record[auditrow.Status] == string(api.Running) {
			record[auditrow.Status] = string(api.Unknown) // No outcome has been exported.
		}
		for c, want := range f.Equal {
			if want != "" && record[c] != want {
				return nil
			}
		}
		return errors.Join(ctx.Err(), visit(&record))
	})
}

// collect adds a file's inserts to s. It applies the filters on which a start
// and its outcome must agree; the others have to wait until they are folded.
func collect(ctx context.Context, b archive.Bucket, name string, rank uint32, f Filter, s *extsort.Sorter) error {
	since, until, workspace := auditrow.Time(f.Since), auditrow.Time(f.Until), f.Equal[auditrow.Workspace]
	var parser exportfile.Parser
	var line exportfile.Line
	var item []byte
	return eachLine(ctx, b, name, func(_ int, text []byte) error {
		if err := parser.Parse(text, &line); err != nil {
			return err
		}
		if !line.New.Exists() || line.Old.Exists() {
			return nil
		}
		at := line.New.Record[auditrow.At]
		if at == "" {
			return errors.New("it is not an item of the audit table")
		}
		if at < since || !f.Until.IsZero() && at >= until || workspace != "" && line.New.Record[auditrow.Workspace] != workspace {
			return nil
		}
		item = pack(item[:0], &line.New, rank)
		return s.Add(item)
	})
}

// An item is packed so that in byte order each event's first item is the one to
// show: the outcome before the start, and the earliest export's before another's.
//
//	sort key but its last byte | partition key | 0xFF | that byte, inverted | rank (4) | values
//
// The separator also ends each value. UTF-8 text never holds it.
const (
	separator = 0xFF
	orderSize = 1 + 4
)

func pack(dst []byte, im *exportfile.Image, rank uint32) []byte {
	phase := len(im.SK) - 1
	dst = append(append(append(dst, im.SK[:phase]...), im.PK...), separator, ^im.SK[phase])
	dst = binary.BigEndian.AppendUint32(dst, rank)
	for _, value := range &im.Record {
		dst = append(append(dst, value...), separator)
	}
	return dst
}

func cut(item []byte) (event, values []byte) {
	end := bytes.IndexByte(item, separator)
	return item[:end], item[end+1+orderSize:]
}

func unpack(values []byte, record *auditrow.Record) {
	rest := string(values)
	for c := range record {
		end := strings.IndexByte(rest, separator)
		record[c], rest = rest[:end], rest[end+1:]
	}
}

type dataFile struct {
	name    string
	expired bool
}

// dataFiles lists the files to read, oldest export first: those that the digests
// list, as Verify vouches for no others. Exports that nobody sealed are read
// through their manifests, and with no manifests every data file counts.
func dataFiles(ctx context.Context, b archive.Bucket, now time.Time) ([]dataFile, error) {
	numbers, err := digestNumbers(ctx, b)
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 {
		return unsealedFiles(ctx, b)
	}
	var files []dataFile
	for _, number := range numbers {
		d, err := readDigest(ctx, b, number)
		if err != nil {
			return nil, err
		}
		for _, file := range d.Data {
			files = append(files, dataFile{file.Name, d.expired(now)})
		}
	}
	return files, nil
}

func unsealedFiles(ctx context.Context, b archive.Bucket) ([]dataFile, error) {
	names, err := exportFiles(ctx, b)
	if err != nil {
		return nil, err
	}
	slices.Sort(names) // An export's id starts with its time.
	var listed, all []dataFile
	for _, name := range names {
		if path.Ext(name) == ".gz" {
			all = append(all, dataFile{name: name})
		} else if path.Base(name) == exportfile.ManifestName {
			entries, err := exportfile.ReadManifest(ctx, b, name)
			if err != nil {
				return nil, err
			}
			for _, e := range entries {
				listed = append(listed, dataFile{name: e.Name})
			}
		}
	}
	switch {
	case len(listed) > 0:
		return listed, nil
	case len(all) > 0:
		return all, nil
	}
	return nil, fmt.Errorf("%s holds no export: it should have the folder %s", b.Location(), exportfile.Root)
}
