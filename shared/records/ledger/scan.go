package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
	"github.com/liaison/liaison/shared/leaves/auditrow"
)

// Fault is one reason why the record cannot be trusted.
type Fault struct {
	// Place is a file, with a line number if there is one.
	Place   string `json:"place"`
	Problem string `json:"problem"`
}

// maxFileFaults keeps a file that is wrong throughout from hiding the others.
const maxFileFaults = 20

// fileFaults are the faults of one file.
type fileFaults struct {
	name  string
	count int
	kept  []Fault
}

// add notes a fault at a line, or in the whole file if line is 0.
func (f *fileFaults) add(line int, format string, args ...any) {
	if f.count++; f.count > maxFileFaults {
		return
	}
	place := f.name
	if line > 0 {
		place = fmt.Sprintf("%s:%d", f.name, line)
	}
	f.kept = append(f.kept, Fault{place, fmt.Sprintf(format, args...)})
}

func (f *fileFaults) list() []Fault {
	if more := f.count - len(f.kept); more > 0 {
		return append(f.kept, Fault{f.name, fmt.Sprintf("and %d more faults", more)})
	}
	return f.kept
}

// hashFile returns a file's SHA-256. If read is not nil, it gets the content too.
func hashFile(ctx context.Context, b archive.Bucket, name string, read func(io.Reader)) (string, error) {
	file, err := b.Open(ctx, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if read != nil {
		read(io.TeeReader(file, hash))
	}
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func checksum(line []byte) uint32 { return crc32.ChecksumIEEE(line) }

// inspector finds the lines that no insert-only table would have exported.
type inspector struct {
	fileFaults
	window archive.Window
	parser exportfile.Parser
	line   exportfile.Line
}

func (in *inspector) inspect(number int, text []byte) {
	if exportfile.Inserts(text) {
		return
	}
	l := &in.line
	if err := in.parser.Parse(text, l); err != nil {
		in.add(number, "the line cannot be read: %v", err)
		return
	}
	when := l.WrittenAt
	if when.IsZero() {
		when = in.window.To
	}
	switch {
	case l.New.Exists() && (!l.Old.Exists() || l.Old == l.New): // A retried write stores the same item again.
	case l.New.Exists():
		in.add(number, "%s was changed in the table by %s%s", describe(&l.Old), stamp(when), differences(&l.Old, &l.New))
	case !l.Old.Exists():
		in.add(number, "the item %s%s was deleted from the table by %s", l.Keys.PK, l.Keys.SK, stamp(when))
	case l.Old.Expires == 0 || when.Unix() < l.Old.Expires:
		in.add(number, "%s was deleted from the table by %s, before its expiry", describe(&l.Old), stamp(when))
	}
}

func describe(im *exportfile.Image) string {
	return fmt.Sprintf("row %s (workspace %q, %s)", im.Record[auditrow.ID], im.Record[auditrow.Workspace], im.Record[auditrow.At])
}

func differences(before, after *exportfile.Image) (text string) {
	for c, was := range before.Record {
		if is := after.Record[c]; is != was {
			text += fmt.Sprintf("; %s was %q and became %q", auditrow.Names[c], was, is)
		}
	}
	if before.Expires != after.Expires {
		text += "; its expiry was moved"
	}
	return text
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
