package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/leaves/archive"
)

// Copy adds to one bucket the sealed exports of another that it lacks, and
// returns how many those were.
//
// It replaces nothing, since an earlier copy is evidence, and it judges nothing:
// a file that is missing at the source is missing in the copy, for Verify to name.
func Copy(ctx context.Context, from, to archive.Bucket) (int, error) {
	numbers, err := digestNumbers(ctx, from)
	if err != nil {
		return 0, err
	}
	if len(numbers) == 0 {
		return 0, noDigests(from)
	}
	// The first goes alone, so that a folder of another ledger gets nothing mixed in.
	var copied atomic.Int64
	for _, batch := range [][]int{numbers[:1], numbers[1:]} {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(workers)
		for _, number := range batch {
			group.Go(func() error {
				fresh, err := copyExport(ctx, from, to, number)
				if fresh {
					copied.Add(1)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
	}
	return int(copied.Load()), nil
}

// copyExport writes the digest last, so an interrupted copy is finished by the next.
func copyExport(ctx context.Context, from, to archive.Bucket, number int) (fresh bool, err error) {
	d, err := readDigest(ctx, from, number)
	if err != nil && !errors.Is(err, errMalformed) {
		return false, err
	}
	held, err := archive.ReadFile(ctx, to, digestName(number), maxDigest)
	fresh = errors.Is(err, fs.ErrNotExist)
	if err == nil && !bytes.Equal(held, d.text) {
		err = fmt.Errorf("%s differs between %s and %s: one was rewritten, or they belong to different servers", digestName(number), from.Location(), to.Location())
	}
	if err != nil && !fresh {
		return false, err
	}
	for _, file := range append(d.files(), File{Name: signatureName(number)}, File{Name: digestName(number)}) {
		if !fs.ValidPath(file.Name) {
			continue // Only a forged digest lists such a name.
		}
		if err := copyFile(ctx, from, to, file.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, fmt.Errorf("copying %s: %w", file.Name, err)
		}
	}
	return fresh, nil
}

func copyFile(ctx context.Context, from, to archive.Bucket, name string) error {
	if held, err := to.Open(ctx, name); err == nil {
		return held.Close()
	}
	file, err := from.Open(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return to.Create(ctx, name, file)
}
