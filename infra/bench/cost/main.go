// Cost counts what calls ask of DynamoDB and KMS, on the embedded backend, and
// prices that at us-east-1's list prices. Nothing here has run on AWS.
package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liaison/liaison/infra/bench/internal/bench"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store/storetest"
	"github.com/liaison/liaison/shared/leaves/vault"
)

// Dollars for a million.
const (
	request, gbSecond, writeUnit, readUnit, keyRequest, transition = 0.20, 13.33, 0.625, 0.125, 3.0, 25.0
	agentCore                                                      = 5.0
)

// What Lambda's time is reckoned from.
const (
	appTime, tripTime = 300 * time.Millisecond, 8 * time.Millisecond
	// transitions are the start, the two tasks, the choice and the end.
	transitions = 5
)

type countedKeys struct {
	vault.Keys
	n *atomic.Int32
}

func (k countedKeys) Generate(ctx context.Context, workspace string) (vault.DataKey, error) {
	k.n.Add(1)
	return k.Keys.Generate(ctx, workspace)
}

func (k countedKeys) Unwrap(ctx context.Context, workspace string, wrapped []byte) ([]byte, error) {
	k.n.Add(1)
	return k.Keys.Unwrap(ctx, workspace, wrapped)
}

func main() { bench.Main(run) }

func run(t testing.TB) {
	var counter storetest.Counter
	var keys atomic.Int32
	l := lt.Start(t, lt.Options{Configure: func(c *local.Config) {
		c.Env.Store, c.Env.Keys = counter.Wrap(c.Env.Store), countedKeys{c.Env.Keys, &keys}
	}})
	w := l.Workspace(t, "acme")
	w.Helpdesk()
	read := func(turn string) func() {
		in := lt.Use("helpdesk", "search_tickets", `{"customer":"Acme"}`)
		in.Turn, in.CallID = turn, "c1"
		return func() { lt.Do(t, w.Direct, api.Call, in) }
	}
	write := func() {
		id := lt.Do(t, w.Direct, api.Call, lt.Use("helpdesk", "add_comment", `{"id":"T-1","text":"Thanks"}`)).Approval.ID
		l.Idle()
		lt.Do(t, w.Direct, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Approve})
		l.Idle()
		lt.Do(t, w.Direct, api.GetApproval, api.GetApprovalInput{ID: id, Turn: "t1"})
	}
	write()
	read("t1")()

	table := bench.NewTable("BY DIRECT INVOKE|SERIAL TRIPS|READ UNITS|WRITE UNITS|KEY REQUESTS|$ A MILLION|OF AGENTCORE'S $5")
	measure := func(name string, invokes int, fixed float64, work func()) {
		keys.Store(0)
		tally := counter.Measure(30*time.Millisecond, work)
		busy := appTime + time.Duration(tally.RoundTrips+int(keys.Load()))*tripTime
		dollars := fixed + request*float64(invokes) + gbSecond*busy.Seconds()*float64(api.Call.MemoryMB)/1024 +
			writeUnit*float64(tally.WriteUnits) + readUnit*float64(tally.ReadUnits) + keyRequest*float64(keys.Load())
		table.Row("%s|%d|%d|%d|%d|%.2f|%.2fx", name, tally.RoundTrips, tally.ReadUnits, tally.WriteUnits, keys.Load(), dollars, dollars/agentCore)
	}
	measure("a warm read, of an app that its turn has read", 1, 0, read("t1"))
	measure("a warm read, in a new turn", 1, 0, read("t2"))
	l.Advance(10 * time.Minute)
	measure("the same, with a cold key", 1, 0, read("t3"))
	l.Recycle()
	measure("the same, in a new instance", 1, 0, read("t4"))
	write()
	measure("a write: filed, approved, run and collected", 5, transitions*transition, write)
	table.Print()
	fmt.Printf("Lambda's time is taken as %v for the app and %v for each trip, at %d MB.\n", appTime, tripTime, api.Call.MemoryMB)
}
