package ledger

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/exportfile"
)

const (
	checksumSize = 4
	// maxAddedLines bounds the memory that a padded file can take.
	maxAddedLines = 1 << 20
)

// locate names the rows in which a data file differs from what was sealed. The
// file's hash has already condemned it, so locate gives up with no faults when
// it cannot tell more.
func locate(ctx context.Context, b archive.Bucket, d *Digest, index int) []Fault {
	file := d.Data[index]
	sealed := sealedChecksums(ctx, b, d, index)
	var found []uint32
	err := eachLine(ctx, b, file.Name, func(n int, line []byte) error {
		if found = append(found, checksum(line)); n > file.Lines+maxAddedLines {
			return errors.New("too many lines")
		}
		return nil
	})
	if err != nil || len(sealed) != file.Lines {
		return nil
	}
	edits := compare(sealed, found)
	faults := fileFaults{name: file.Name}
	var parser exportfile.Parser
	var parsed exportfile.Line
	row := func(line []byte) string {
		if parser.Parse(line, &parsed) != nil || !parsed.New.Exists() {
			return "a line that is not a row"
		}
		return describe(&parsed.New)
	}
	err = eachLine(ctx, b, file.Name, func(n int, line []byte) error {
		for ; len(edits) > 0 && edits[0].line == n; edits = edits[1:] {
			faults.add(n, "%s %s", edits[0].what, row(line))
		}
		return nil
	})
	if err != nil {
		return nil
	}
	for _, e := range edits {
		faults.add(e.line, "%s the end of the file", e.what)
	}
	return faults.list()
}

// sealedChecksums returns nothing if the checksums too were tampered with.
func sealedChecksums(ctx context.Context, b archive.Bucket, d *Digest, index int) []uint32 {
	var before, total int
	for i, file := range d.Data {
		if i == index {
			before = total
		}
		total += file.Lines
	}
	all, err := archive.ReadFile(ctx, b, d.Checksums.Name, int64(total*checksumSize))
	if err != nil || hashOf(all) != d.Checksums.SHA256 {
		return nil
	}
	sums := make([]uint32, d.Data[index].Lines)
	for i := range sums {
		sums[i] = binary.BigEndian.Uint32(all[(before+i)*checksumSize:])
	}
	return sums
}

// An edit is at a line of the file as it is now.
type edit struct {
	line int
	what string
}

// compare lines up two lists of checksums. No two sealed lines are alike, as each
// holds a key, so one pass is enough.
func compare(sealed, found []uint32) []edit {
	wasSealed, isFound := setOf(sealed), setOf(found)
	var edits []edit
	for i, j := 0, 0; i < len(sealed) || j < len(found); {
		gone := i < len(sealed) && (j == len(found) || !isFound(sealed[i]))
		added := j < len(found) && (i == len(sealed) || !wasSealed(found[j]))
		switch {
		case gone && added:
			edits = append(edits, edit{j + 1, "edited row: it now reads as"})
			i, j = i+1, j+1
		case gone:
			edits = append(edits, edit{j + 1, "removed row: it stood before"})
			i++
		case added:
			edits = append(edits, edit{j + 1, "added row:"})
			j++
		case sealed[i] != found[j]:
			return append(edits, edit{j + 1, "rows are moved or repeated, starting with"})
		default:
			i, j = i+1, j+1
		}
	}
	return edits
}

func setOf(sums []uint32) func(uint32) bool {
	sorted := slices.Sorted(slices.Values(sums))
	return func(sum uint32) bool {
		_, ok := slices.BinarySearch(sorted, sum)
		return ok
	}
}

func eachLine(ctx context.Context, b archive.Bucket, name string, visit func(int, []byte) error) error {
	file, err := b.Open(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return exportfile.Lines(file, func(n int, line []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(n, line)
	})
}
