// Package extsort sorts more records than fit in memory.
package extsort

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// Sorter collects records, and spills each full buffer to a temporary file as a
// sorted run. It is not safe for concurrent use: give each goroutine its own,
// and Merge them.
type Sorter struct {
	budget  int
	buffer  []byte
	records [][]byte
	spill   *os.File
	runs    []*io.SectionReader
	spilled int64
}

// New returns a Sorter that holds about budget bytes of records.
func New(budget int) *Sorter { return &Sorter{budget: budget} }

// Add copies a record in.
func (s *Sorter) Add(record []byte) error {
	if s.buffer == nil {
		s.buffer = make([]byte, 0, s.budget)
	}
	if len(s.buffer)+len(record) > s.budget {
		if err := s.flush(); err != nil {
			return err
		}
	}
	s.buffer = append(s.buffer, record...)
	s.records = append(s.records, s.buffer[len(s.buffer)-len(record):])
	return nil
}

func (s *Sorter) flush() (err error) {
	if s.spill == nil {
		if s.spill, err = os.CreateTemp("", "liaison-sort-"); err != nil {
			return err
		}
	}
	slices.SortFunc(s.records, bytes.Compare)
	w := bufio.NewWriterSize(s.spill, 256<<10)
	var size int64
	for _, record := range s.records {
		n, err := w.Write(append(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(record))), record...))
		if err != nil {
			return err
		}
		size += int64(n)
	}
	s.runs = append(s.runs, io.NewSectionReader(s.spill, s.spilled, size))
	s.spilled += size
	s.buffer, s.records = s.buffer[:0], s.records[:0]
	return w.Flush()
}

// Close deletes the temporary file.
func (s *Sorter) Close() error {
	if s.spill == nil {
		return nil
	}
	return errors.Join(s.spill.Close(), os.Remove(s.spill.Name()))
}

// Merge calls visit with every record of the sorters, in byte order. A record is
// valid until visit returns.
func Merge(sorters []*Sorter, visit func(record []byte) error) error {
	var all, live runs
	for _, s := range sorters {
		slices.SortFunc(s.records, bytes.Compare)
		all = append(all, &run{held: s.records})
		for _, section := range s.runs {
			all = append(all, &run{file: bufio.NewReaderSize(section, 32<<10)})
		}
	}
	for _, r := range all {
		if err := r.next(); err == nil {
			heap.Push(&live, r)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	for len(live) > 0 {
		if err := visit(live[0].head); err != nil {
			return err
		}
		switch err := live[0].next(); {
		case err == nil:
			heap.Fix(&live, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&live)
		default:
			return err
		}
	}
	return nil
}

// A run is sorted records, in a file or else still held in memory.
type run struct {
	head []byte
	file *bufio.Reader
	held [][]byte
}

func (r *run) next() error {
	if r.file == nil {
		if len(r.held) == 0 {
			return io.EOF
		}
		r.head, r.held = r.held[0], r.held[1:]
		return nil
	}
	size, err := binary.ReadUvarint(r.file)
	if err != nil {
		return err
	}
	r.head = append(r.head[:0], make([]byte, size)...)
	_, err = io.ReadFull(r.file, r.head)
	return err
}

// runs is a heap, with the least head first.
type runs []*run

func (h *runs) Len() int           { return len(*h) }
func (h *runs) Less(i, j int) bool { return bytes.Compare((*h)[i].head, (*h)[j].head) < 0 }
func (h *runs) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *runs) Push(r any)         { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
