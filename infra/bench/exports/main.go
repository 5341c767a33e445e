// Exports times `liaison audit verify` and `rows` on a million rows, beside zcat.
// A row is two lines, its start and its outcome, in ten incremental exports.
package main

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/liaison/liaison/infra/bench/internal/bench"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/archive/snapshot"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/audit"
)

const exports, rowsEach = 10, 100_000

// table is an audit table of made-up calls.
type table struct{ rows int }

func (m *table) Scan(context.Context, store.Table) iter.Seq2[store.Item, error] {
	began := time.Now().Truncate(24 * time.Hour)
	return func(yield func(store.Item, error) bool) {
		for i := range m.rows {
			id := fmt.Sprintf("%016x", uint64(i)*0x9e3779b97f4a7c15)
			for _, it := range audit.Items(api.AuditRow{
				ID: id, At: began.Add(time.Duration(i) * time.Millisecond), Workspace: "acme", Action: "call", User: fmt.Sprint("user", i%97), Connection: "helpdesk",
				Tool: "search_tickets", Access: api.ReadOnly, Status: api.Succeeded, DurationMS: int64(i % 900), Turn: id[:8], CallID: id[4:],
			}) {
				if it.Rev = id; !yield(it, nil) {
					return
				}
			}
		}
	}
}

func main() { bench.Main(run) }

func run(t testing.TB) {
	dir, rows := t.TempDir(), &table{}
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) { c.Env.Archive = snapshot.New(rows, archive.Folder(dir), t.TempDir(), time.Now) }})
	var sealed api.SealAuditReply
	for ; rows.rows <= exports*rowsEach; rows.rows += rowsEach {
		lt.Do(t, l.Host("", ""), api.ExportAudit, api.ExportAuditInput{Now: true})
		sealed = lt.Do(t, l.Host("", ""), api.SealAudit, api.Empty{})
	}
	key := filepath.Join(t.TempDir(), "key.pem")
	if err := os.WriteFile(key, []byte(sealed.PublicKey), 0o600); err != nil {
		t.Fatal(err)
	}
	liaison := bench.Liaison(t)
	names := []string{"zcat", "audit verify", "audit rows, CSV", "audit rows, JSON Lines"}
	peaks, rivals := make([]int, len(names)), []func(){}
	for i, args := range [][]string{
		append([]string{"gzip", "-dc"}, lt.Must(filepath.Glob(dir+"/AWSDynamoDB/data/*.gz"))(t)...),
		{liaison, "audit", "verify", dir, "--key", key}, {liaison, "audit", "rows", dir}, {liaison, "audit", "rows", dir, "--json"},
	} {
		rivals = append(rivals, func() { peaks[i] = watch(t, exec.CommandContext(t.Context(), args[0], args[1:]...)) })
	}
	ms, out := bench.Race(3, rivals...), bench.NewTable("A MILLION ROWS|SECONDS|OF ZCAT|MiB")
	for i, name := range names {
		out.Row("%s|%.2f|%.2fx|%d", name, ms[i]/1000, ms[i]/ms[0], peaks[i])
	}
	out.Print()
}

// watch runs a command, and returns its peak memory. The figure that comes with
// its exit would include this process's own.
func watch(t testing.TB, cmd *exec.Cmd) (mib int) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return lt.Must(mib, err)(t)
		case <-time.After(20 * time.Millisecond):
			mib = max(mib, bench.PeakMiB(cmd.Process))
		}
	}
}
