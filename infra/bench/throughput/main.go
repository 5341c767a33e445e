// Throughput compares reads through `liaison serve` with the same reads made
// straight to an mcp-go echo server. Every guard is on, with default limits and
// fsync, so the calls are spread over many workspaces. Any call that fails ends the run.
//
// To add another gateway, see docs/performance.md.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/liaison/liaison/infra/bench/internal/bench"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/store/embedded"
)

var (
	echoURL    = flag.String("echo", "", "the address of an echo server that is already running")
	gateway    = flag.String("gateway", "", "the MCP address of another gateway in front of the echo server; $GATEWAY_TOKEN is its bearer token")
	toolPrefix = flag.String("prefix", "", "what that gateway puts before a tool's name")
	asProxy    = flag.String("serve-proxy", "", "be a bare proxy to this address, with its log in the folder that follows")
	asEcho     = flag.String("serve-echo", "", "be the echo server on this host and port, and nothing else")
)

const (
	callers, rounds, callsPerRound, slowCalls = 16, 7, 6000, 101
	connections                               = api.CallsPerWorkspace / api.CallsPerConnection
	text                                      = "The quick brown fox"
)

func main() { bench.Main(run) }

// way makes one call to a tool.
type way struct {
	name string
	call func(tool string)
}

func run(t testing.TB) {
	if *asEcho != "" {
		log.Fatal(serve(*asEcho, echoApp()))
	}
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = callers
	if *asProxy != "" {
		log.Fatal(serve("127.0.0.1:0", bareProxy(lt.Must(url.Parse(*asProxy))(t), lt.Must(embedded.Open(flag.Arg(0)))(t))))
	}
	self := lt.Must(os.Executable())(t)
	echo := *echoURL
	if echo == "" {
		echo = bench.Serve(t, exec.CommandContext(t.Context(), self, "-serve-echo", "127.0.0.1:0"))
	}
	proxy := bench.Serve(t, exec.CommandContext(t.Context(), self, "-serve-proxy", echo, t.TempDir()))
	liaison, process := bench.Start(t, echo)

	ways := append([]way{
		{"direct", overMCP(t, echo, "", "")},
		{"a proxy that does nothing", overMCP(t, proxy, "", "")},
		{"the same, with two durable writes", overMCP(t, proxy+"/logged", "", "")},
	}, throughLiaison(t, liaison, echo)...)
	if *gateway != "" {
		ways = append(ways, way{"other gateway", overMCP(t, *gateway, os.Getenv("GATEWAY_TOKEN"), *toolPrefix)})
	}
	report(ways, func() float64 {
		_, count := lt.Get(t, http.DefaultClient, echo+"/count")
		return lt.Must(strconv.ParseFloat(count, 64))(t)
	})
	fmt.Printf("liaison serve held %d MiB at most.\n", bench.PeakMiB(process))
}

func report(ways []way, appRequests func() float64) {
	var busy, slow, alone []func()
	requests := make([]float64, len(ways))
	for i, w := range ways {
		busy = append(busy, func() {
			before := appRequests()
			spread(callsPerRound, func(int) { w.call("echo") })
			requests[i] += appRequests() - before
		})
		slow, alone = append(slow, func() { w.call("slow") }), append(alone, func() { w.call("echo") })
	}
	busyMS, slowMS, aloneMS := bench.Race(rounds, busy...), bench.Race(slowCalls, slow...), bench.Race(slowCalls, alone...)
	table := bench.NewTable(fmt.Sprintf("WAY|CALLS/S AT %d|OF DIRECT|MS ADDED ALONE|MEDIAN WITH A %v APP|APP REQUESTS A CALL", callers, appDelay))
	for i, w := range ways {
		table.Row("%s|%.0f|%.2fx|%.2f|%.3fx|%.2f", w.name, 1000*callsPerRound/busyMS[i], busyMS[0]/busyMS[i], aloneMS[i]-aloneMS[0],
			slowMS[i]/slowMS[0], requests[i]/(rounds*callsPerRound))
	}
	table.Print()
}

// spread shares n pieces of work among the callers.
func spread(n int, work func(i int)) {
	var taken atomic.Int64
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for i := int(taken.Add(1)); i <= n; i = int(taken.Add(1)) {
				work(i - 1)
			}
		})
	}
	all.Wait()
}

// post is the one client of every way but Invoke. The reply must hold want.
func post(t testing.TB, address string, header http.Header, body, want string) http.Header {
	r := lt.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body)))(t)
	r.Header = header
	reply := lt.Must(http.DefaultTransport.RoundTrip(r))(t) //nolint:bodyclose // on the next line
	defer reply.Body.Close()
	if got := lt.Must(io.ReadAll(reply.Body))(t); !bytes.Contains(got, []byte(want)) {
		t.Fatalf("%s answered: %s", address, got)
	}
	return reply.Header
}

func headers(token string) http.Header {
	return http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + token}}
}

const toolsCall = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`

var arguments = `{"text":"` + text + `"}`

func overMCP(t testing.TB, address, token, prefix string) func(string) {
	header := headers(token)
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	header["Mcp-Session-Id"] = post(t, address, header, initialize, "protocolVersion")["Mcp-Session-Id"]
	header.Set("Mcp-Protocol-Version", revision)
	post(t, address, header, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "")
	var id atomic.Int64
	return func(tool string) {
		post(t, address, header, fmt.Sprintf(toolsCall, id.Add(1), prefix+tool, arguments), text)
	}
}

// tenant is one workspace.
type tenant struct {
	header http.Header
	invoke *client.Client
}

// throughLiaison sets up enough workspaces that no limit is reached. They are
// used a hundred at a time, and each for all of its allowance.
func throughLiaison(t testing.TB, liaison lt.Stage, echo string) []way {
	const ways, atOnce = 3, 100
	tenants := make([]tenant, (ways*(rounds*callsPerRound+2*slowCalls)/api.CallsPerWorkspace/atOnce+1)*atOnce)
	spread(len(tenants), func(i int) {
		w := liaison.Workspace(t, fmt.Sprint("w", i))
		for c := range connections {
			w.Connect(fmt.Sprint("app", c), echo, lt.AppKey)
		}
		tenants[i] = tenant{headers(string(w.ChiefToken)), w.Direct}
	})
	var calls atomic.Int64
	next := func() (tenant, string) {
		n := int(calls.Add(1) - 1)
		return tenants[n/(atOnce*api.CallsPerWorkspace)*atOnce+n%atOnce], "app" + strconv.Itoa(n/atOnce%connections)
	}
	return []way{
		{"Liaison, HTTP", func(tool string) {
			w, handle := next()
			post(t, liaison.URL+api.Call.Path, w.header, fmt.Sprintf(`{"type":"use_mcp_tool","turn":"t1","connection":%q,"tool":%q,"arguments":%s}`, handle, tool, arguments), text)
		}},
		{"Liaison, /mcp", func(tool string) {
			w, handle := next()
			post(t, liaison.URL+api.MCP.Path, w.header, fmt.Sprintf(toolsCall, 1, "use_mcp_tool", fmt.Sprintf(`{"connection":%q,"tool":%q,"arguments":%s}`, handle, tool, arguments)), text)
		}},
		{"Liaison, Invoke by the AWS SDK", func(tool string) {
			w, handle := next()
			lt.Do(t, w.invoke, api.Call, lt.Use(handle, tool, arguments))
		}},
	}
}
