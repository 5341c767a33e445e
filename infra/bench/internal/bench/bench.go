// Package bench is what the benchmarks share. It lets them use package liaisontest,
// and times rivals in turn, so that a ratio holds even on a noisy machine.
package bench

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// run is the part of a test that liaisontest uses.
type run struct {
	testing.TB
	ctx      context.Context
	stop     context.CancelFunc
	cleanups []func()
}

// Main parses the flags, runs a benchmark and tidies up. Any failure ends the program.
func Main(benchmark func(testing.TB)) {
	flag.Parse()
	r := &run{}
	r.ctx, r.stop = context.WithCancel(context.Background())
	benchmark(r)
	r.end()
}

func (r *run) end() {
	r.stop()
	cleanups := r.cleanups
	r.cleanups = nil
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

func (*run) Helper()                           {}
func (r *run) Context() context.Context        { return r.ctx }
func (r *run) Cleanup(f func())                { r.cleanups = append(r.cleanups, f) }
func (r *run) Error(args ...any)               { r.Fatal(args...) }
func (r *run) Fatalf(form string, args ...any) { r.Fatal(fmt.Sprintf(form, args...)) }

func (r *run) Fatal(args ...any) {
	log.Print(args...)
	r.end()
	os.Exit(1)
}

func (r *run) TempDir() string {
	dir, err := os.MkdirTemp("", "liaison-bench")
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Time is how long work takes, in milliseconds.
func Time(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}

// Median sorts values and returns the middle one.
func Median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// Race runs each rival once in every round, and returns each one's median in milliseconds.
func Race(rounds int, rivals ...func()) []float64 {
	times := make([][]float64, len(rivals))
	for range rounds {
		for i, rival := range rivals {
			times[i] = append(times[i], Time(rival))
		}
	}
	medians := make([]float64, len(rivals))
	for i := range times {
		medians[i] = Median(times[i])
	}
	return medians
}

// Table prints aligned columns.
type Table struct{ w *tabwriter.Writer }

// NewTable starts a table. Here and in Row, "|" ends a cell.
func NewTable(header string) Table {
	t := Table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	t.Row("%s", header)
	return t
}

// Row adds a row.
func (t Table) Row(format string, args ...any) {
	_, _ = fmt.Fprintln(t.w, strings.ReplaceAll(fmt.Sprintf(format, args...), "|", "\t"))
}

// Print ends the table.
func (t Table) Print() {
	_ = t.w.Flush()
	fmt.Println()
}
