// Actions times every action on its sample from events/, by Invoke and by HTTP;
// Chief's tools through /mcp; the everyday commands; and an import of GitHub's API.
// Each action's ratio is to get-me, which only proves the caller.
package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/infra/bench/internal/bench"
	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
)

const rounds = 9

func main() { bench.Main(run) }

func run(t testing.TB) {
	l := lt.Start(t, lt.Options{})
	cast, scenes := l.Cast(t), 0
	fresh := func() *lt.Scene { scenes++; return cast.Scene(t, fmt.Sprint("w", scenes)) }
	everyAction(t, l, fresh)
	otherWays(t, l, fresh())
	gitHub(t, l)
}

// everyAction gives each run a new workspace, as many actions work only once.
func everyAction(t testing.TB, l *lt.Liaison, fresh func() *lt.Scene) {
	median := func(a *api.Action, send func(*lt.Scene, []byte)) float64 {
		var ms []float64
		for range rounds {
			scene := fresh()
			event := scene.Event(a)
			l.Idle()
			ms = append(ms, bench.Time(func() { send(scene, event) }))
		}
		return bench.Median(ms)
	}
	by := func(a *api.Action, way func(*lt.Scene) *lt.Client) float64 {
		return median(a, func(scene *lt.Scene, event []byte) {
			var in api.Invocation[jsontext.Value]
			_ = json.Unmarshal(event, &in) // a test checks every sample
			lt.Do(t, way(scene), api.Op[jsontext.Value, jsontext.Value]{Action: a}, in.Input)
		})
	}
	invoke, web := func(s *lt.Scene) *lt.Client { return s.Direct }, func(s *lt.Scene) *lt.Client { return s.Manage }
	table, least := bench.NewTable("ACTION|MS AS AN EVENT|MS BY INVOKE|MS BY HTTP|OF GET-ME"), by(api.GetMe.Action, invoke)
	for _, a := range api.Actions() {
		slowest := median(a, func(_ *lt.Scene, event []byte) { lt.Must(l.Server().Run(t.Context(), a, event))(t) })
		cells := fmt.Sprintf("%.2f|-|-", slowest)
		if a.Caller != api.System && api.Host.MayInvoke(a) {
			ms, overHTTP := by(a, invoke), "-"
			if a.Path != "" {
				overHTTP = fmt.Sprintf("%.2f", by(a, web))
			}
			cells, slowest = fmt.Sprintf("%.2f|%.2f|%s", slowest, ms, overHTTP), ms
		}
		table.Row("%s|%s|%.1fx", a.Name, cells, slowest/least)
	}
	table.Print()
}

func otherWays(t testing.TB, l *lt.Liaison, scene *lt.Scene) {
	table := bench.NewTable("THROUGH|MS|OF THE FIRST OF ITS KIND")
	race := func(kind string, work func(string), lines ...string) {
		var rivals []func()
		for _, line := range lines {
			rivals = append(rivals, func() { work(line) })
		}
		l.Advance(api.RateWindow)
		ms := bench.Race(rounds, rivals...)
		for i, line := range lines {
			table.Row("%s %s|%.2f|%.1fx", kind, strings.Fields(line)[0], ms[i], ms[i]/ms[0])
		}
	}
	race("/mcp", func(line string) {
		name, arguments, _ := strings.Cut(line, " ")
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
		r := lt.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, l.URL+api.MCP.Path, strings.NewReader(body)))(t)
		r.Header = http.Header{"Authorization": {"Bearer " + string(scene.ChiefToken)}, "Content-Type": {"application/json"}}
		if status, reply := lt.Send(t, http.DefaultClient, r); status != http.StatusOK || strings.Contains(reply, `"isError":true`) {
			t.Fatal(reply)
		}
	}, "list_connections {}", `search_tools {"q":"close a ticket"}`, `read_resource {"connection":"helpdesk"}`, `get_approval {"id":"`+scene.Pending+`"}`,
		`use_mcp_tool {"connection":"helpdesk","tool":"search_tickets"}`,
		`call_api_endpoint {"connection":"billing","method":"GET","path":"/invoices","headers":{"Authorization":"Bearer ${BILLING_KEY}"}}`)

	liaison := bench.Liaison(t)
	race("liaison", func(line string) {
		cmd := exec.CommandContext(t.Context(), liaison, strings.Fields(line)...)
		cmd.Env = []string{"LIAISON_URL=" + l.URL, "LIAISON_TOKEN=" + string(scene.ManageToken)}
		lt.Must(cmd.Output())(t)
	}, "version", "list", "tools helpdesk", "search close ticket", "call helpdesk search_tickets", "approvals", "audit")
	table.Print()
}

// gitHub imports in a process of its own, to see its memory.
func gitHub(t testing.TB, l *lt.Liaison) {
	file := interop.Module(t, "@octokit/openapi/generated/api.github.com.json")
	address := l.Mount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) }))
	stage, process := bench.Start(t, l.AppsURL)
	w := stage.Workspace(t, "acme")
	var made api.Connection
	ms := bench.Time(func() {
		made = lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{
			Name: "GitHub", Type: api.TypeAPI, URL: api.Secret(address), APISettings: api.APISettings{OpenAPI: []byte(strconv.Quote(address + "/openapi.json"))},
		}).Connection
	})
	fmt.Printf("add-connection imported GitHub's %d operations in %.0f ms and %d MiB, of the function's %d.\n", made.Tools, ms, bench.PeakMiB(process), api.AddConnection.MemoryMB)
}
