// Payload shows how a read's time and memory grow with its arguments and its reply.
// Memory is all that is allocated, less what the same exchange costs without Liaison.
package main

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/liaison/liaison/infra/bench/internal/bench"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

const rounds = 9

// records is about n bytes of JSON, in many small values.
func records(n int) string {
	const one = `{"id":1234567,"title":"Café \"Zoë\" & 100% more","tags":["a","b"],"url":"https://example.com/a%20b"}`
	return `{"items":[` + strings.Repeat(one+",", n/(len(one)+1)-2) + one + `]}`
}

func main() { bench.Main(run) }

func run(t testing.TB) {
	l := lt.Start(t, lt.Options{})
	w := l.Workspace(t, "acme")
	replies := make(chan string, 1)
	app := mcptest.New(mcptest.Config{
		Tools:    []string{`{"name":"read","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"items":{"type":"array","items":{"required":["id"]}}}}}`},
		Handlers: map[string]mcptest.Handler{"tools/call": func(x *mcptest.Exchange) { x.Result(<-replies) }},
	})
	address := l.Mount(app)
	w.Connect("App", address, lt.AppKey)
	post := func(url, body, reply string) func() {
		return func() {
			replies <- reply
			r := lt.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body)))(t)
			r.Header = http.Header{"Authorization": {"Bearer " + string(w.ChiefToken)}, "Mcp-Protocol-Version": {mcptest.Newest}}
			answer := lt.Must(http.DefaultClient.Do(r))(t) //nolint:bodyclose // on the next line
			defer answer.Body.Close()
			if n := lt.Must(io.Copy(io.Discard, answer.Body))(t); answer.StatusCode != http.StatusOK || n < int64(len(reply)) {
				t.Fatalf("%s answered %s", url, answer.Status)
			}
			app.Take()
		}
	}
	table := bench.NewTable("PAYLOAD|KiB|MS ADDED|MS A MiB|MEMORY, OF THE PAYLOAD")
	measure := func(name, arguments, reply string) {
		l.Advance(api.RateWindow)
		direct := post(address, `{"id":1,"method":"tools/call","params":`+arguments+`}`, reply)
		through := post(l.URL+api.Call.Path, fmt.Sprintf(`{"type":"use_mcp_tool","turn":"t1","connection":"app","tool":"read","arguments":%s}`, arguments), reply)
		ms, size := bench.Race(rounds, direct, through), float64(len(arguments)+len(reply))
		table.Row("%s|%.0f|%.1f|%.1f|%.1fx", name, size/1024, ms[1]-ms[0], (ms[1]-ms[0])/size*(1<<20), (allocated(through)-allocated(direct))/size)
	}
	for _, part := range []int{16, 4, 1} {
		measure("reply", "{}", records(api.MaxReplyBytes/part))
	}
	for _, part := range []int{16, 4, 1} {
		measure("arguments, of many values", records(api.MaxRequestBytes/part), "{}")
	}
	measure("arguments, of one text", `{"text":"`+strings.Repeat("word ", api.MaxRequestBytes/5-10)+`"}`, "{}")
	table.Print()
}

func allocated(work func()) float64 {
	var bytes []float64
	for range 3 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		bytes = append(bytes, float64(after.TotalAlloc-before.TotalAlloc))
	}
	return bench.Median(bytes)
}
