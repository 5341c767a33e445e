package mcpclient_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

// kinds has an app for each way of speaking MCP.
var kinds = map[string]mcptest.Config{
	"2026-07-28":           {Revision: mcptest.Newest},
	"2025-11-25":           {Revision: mcptest.Middle, Sessions: true},
	"2025-06-18 stateless": {Revision: "2025-06-18"},
	"2025-03-26":           {Revision: "2025-03-26", Sessions: true},
	"2024-11-05":           {Revision: mcptest.Oldest},
}

var stateful = kinds["2025-11-25"]

func clientOf(t testing.TB, address string) *mcpclient.Client {
	t.Helper()
	u, err := url.Parse(address)
	must(t, err)
	guard, err := egress.New(egress.Options{Trusted: []string{egress.Origin(u)}})
	must(t, err)
	t.Cleanup(guard.CloseIdle)
	return &mcpclient.Client{Guard: guard, URL: address}
}

// connected returns an app and a client that has negotiated with it.
func connected(t testing.TB, config mcptest.Config) (*mcptest.App, *mcpclient.Client) {
	t.Helper()
	app := mcptest.Start(t, config)
	c := clientOf(t, app.URL)
	must(t, c.Prove(t.Context()))
	app.Take()
	return app, c
}

func serve(t testing.TB, h http.Handler) string {
	s := httptest.NewServer(h)
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s.URL
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failure(t testing.TB, err error) *mcpclient.Error {
	t.Helper()
	e, ok := errors.AsType[*mcpclient.Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	return e
}

func TestEveryRevisionIsFoundAndThenCostsOneRequestFromANewProcess(t *testing.T) {
	for name, config := range kinds {
		t.Run(name, func(t *testing.T) {
			app, first := connected(t, config)
			if s := first.Session; s.Revision != config.Revision || s.Stateful != config.Sessions || s.SSE != (s.Revision == mcptest.Oldest) {
				t.Fatalf("negotiated %+v", s)
			}
			second := clientOf(t, app.URL)
			second.Session = first.Session
			result, err := second.Call(t.Context(), mcpclient.Call{Tool: "echo", Arguments: []byte(`{"n":12345678901234567890}`)})
			must(t, err)
			if !strings.Contains(string(result.JSON), `{"n":12345678901234567890}`) {
				t.Errorf("the arguments came back as %s", result.JSON)
			}
			want := "tools/call"
			if second.Session.SSE {
				want = "GET initialize notifications/initialized tools/call"
			}
			if got := mcptest.Methods(app.Take()); got != want {
				t.Errorf("the app got %q, want %q", got, want)
			}
		})
	}
}

func TestAnOlderServerIsFoundHoweverItRejectsTheProbe(t *testing.T) {
	for name, reject := range map[string]mcptest.Handler{
		"404":           func(x *mcptest.Exchange) { x.Send(404, "text/html", "<h1>no</h1>") },
		"403":           func(x *mcptest.Exchange) { x.WriteHeader(http.StatusForbidden) },
		"500":           func(x *mcptest.Exchange) { x.Send(500, "text/plain", "panic") },
		"202":           func(x *mcptest.Exchange) { x.WriteHeader(http.StatusAccepted) },
		"no method":     func(x *mcptest.Exchange) { x.Send(200, "application/json", `{"error":{"code":-32601,"message":""}}`) },
		"empty result":  func(x *mcptest.Exchange) { x.Result(`{}`) },
		"older only":    func(x *mcptest.Exchange) { x.Result(`{"supportedVersions":["2025-11-25"]}`) },
		"dropped":       (*mcptest.Exchange).Drop,
		"never answers": (*mcptest.Exchange).Hang,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			older := mcptest.New(stateful)
			probed := mcptest.New(mcptest.Config{Handlers: map[string]mcptest.Handler{"server/discover": reject}})
			c := clientOf(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Mcp-Method") != "" {
					probed.ServeHTTP(w, r)
				} else {
					older.ServeHTTP(w, r)
				}
			})))
			must(t, c.Prove(t.Context()))
			if c.Session.Revision != mcptest.Middle || c.Session.ID == "" {
				t.Errorf("negotiated %+v", c.Session)
			}
		})
	}
}

func TestAnAppThatChangesItsRevisionIsNegotiatedWithAgain(t *testing.T) {
	for from, before := range kinds {
		for to, after := range kinds {
			if before.Revision != mcptest.Newest && after.Revision != mcptest.Newest {
				continue
			}
			t.Run(from+" to "+to, func(t *testing.T) {
				app, c := connected(t, before)
				app.Change(func(c *mcptest.Config) { *c = after })
				_, err := c.Call(t.Context(), mcpclient.Call{Tool: "echo"})
				must(t, err)
				if c.Session.Revision != after.Revision {
					t.Errorf("the session is %+v", c.Session)
				}
			})
		}
	}
}

func TestADeadSessionIsRenewedButAWriteIsResentOnlyAfterA404(t *testing.T) {
	for _, tc := range []struct {
		name          string
		status, sends int
		once, fails   bool
	}{
		{"read after 404", 404, 2, false, false},
		{"read after 400", 400, 2, false, false},
		{"write after 404", 404, 2, true, false},
		{"write after 400", 400, 1, true, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			app, c := connected(t, mcptest.Config{Revision: mcptest.Middle, Sessions: true, DeadSession: tc.status})
			app.Restart()
			call := mcpclient.Call{Tool: "echo", Once: tc.once}
			_, err := c.Call(t.Context(), call)
			if sends := len(mcptest.Only("tools/call", app.Take())); (err != nil) != tc.fails || sends != tc.sends {
				t.Fatalf("got %v after %d sends", err, sends)
			}
			_, err = c.Call(t.Context(), call)
			if sends := len(mcptest.Only("tools/call", app.Take())); err != nil || sends != 1 {
				t.Errorf("the next call got %v after %d sends", err, sends)
			}
		})
	}
}

func TestProveRenewsADeadSession(t *testing.T) {
	app, c := connected(t, mcptest.Config{Revision: mcptest.Middle, Sessions: true, DeadSession: 400})
	first := c.Session.ID
	must(t, c.Prove(t.Context()))
	if got := mcptest.Methods(app.Take()); got != "ping" || c.Session.ID != first {
		t.Fatalf("proving a live session took %q", got)
	}
	app.Restart()
	must(t, c.Prove(t.Context()))
	_, err := c.Call(t.Context(), mcpclient.Call{Tool: "echo", Once: true})
	must(t, err)
}

func TestRedirectsAreSettledWithinTheOriginOnly(t *testing.T) {
	elsewhere := mcptest.Start(t, mcptest.Config{})
	app, mux := mcptest.New(stateful), http.NewServeMux()
	mux.Handle("/mcp/", app)
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	mux.Handle("/circle", http.RedirectHandler("/circle", http.StatusPermanentRedirect))
	origin := serve(t, mux)

	c := clientOf(t, origin+"/mcp")
	must(t, c.Prove(t.Context()))
	if c.Session.Moved != origin+"/mcp/" {
		t.Errorf("settled on %q", c.Session.Moved)
	}
	for path, want := range map[string]mcpclient.Problem{"/away": mcpclient.Elsewhere, "/circle": mcpclient.RedirectLoop} {
		if got := failure(t, clientOf(t, origin+path).Prove(t.Context())); got.Problem != want {
			t.Errorf("%s: %v", path, got)
		}
	}
	if got := elsewhere.Take(); len(got) > 0 {
		t.Errorf("the other server got %s", mcptest.Methods(got))
	}
}

func TestWhatIsNotAnMCPServerIsNamed(t *testing.T) {
	reply := func(status int, contentType, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			(&mcptest.Exchange{ResponseWriter: w}).Send(status, contentType, body)
		}
	}
	for want, h := range map[string]http.Handler{
		"web page":           reply(200, "text/html", "<html>MARKER</html>"),
		"not an MCP message": reply(200, "application/json", `{"hello":"MARKER"}`),
		"HTTP 404":           reply(404, "text/plain", "MARKER"),
		"HTTP 401":           reply(401, "text/plain", "MARKER"),
		"HTTP 503":           reply(503, "text/plain", "MARKER"),
		"another server":     reply(200, "text/event-stream", "event: endpoint\ndata: https://other.example/MARKER\n\n"),
		"no MCP revision":    mcptest.New(mcptest.Config{Revision: "2023-01-01"}),
	} {
		e := failure(t, clientOf(t, serve(t, h)+"/mcp?key=MARKER").Prove(t.Context()))
		if !strings.Contains(e.Error(), want) || strings.Contains(e.Error(), "MARKER") || e.Sent {
			t.Errorf("got %q (sent: %t), want %q", e, e.Sent, want)
		}
	}
}

func TestCallsShareAConnectionWhetherRepliesAreJSONOrStreams(t *testing.T) {
	for name, h := range map[string]mcptest.Handler{
		"json":   func(x *mcptest.Exchange) { x.Result(`{"text":"` + strings.Repeat("x", 9000) + `"}`) },
		"stream": func(x *mcptest.Exchange) { x.Event("data: " + x.Response(`{}`)) },
	} {
		var opened atomic.Int32
		s := httptest.NewUnstartedServer(mcptest.New(mcptest.Config{Handlers: map[string]mcptest.Handler{"tools/call": h}}))
		s.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { opened.Add(1); return ctx }
		s.Start()
		t.Cleanup(s.Close)
		c := clientOf(t, s.URL)
		const calls = 40
		for range calls {
			_, err := c.Call(t.Context(), mcpclient.Call{Tool: "echo"})
			must(t, err)
		}
		// On a busy machine a stream's end is sometimes not waited for.
		if n := opened.Load(); n > calls/2 {
			t.Errorf("%s: %d calls opened %d connections", name, calls, n)
		}
	}
}

func TestEndDeletesTheSession(t *testing.T) {
	app, c := connected(t, stateful)
	id := c.Session.ID
	c.End(t.Context())
	if got := await(t, app, "DELETE"); got.Session() != id {
		t.Errorf("deleted %q, want %q", got.Session(), id)
	}
}

// await returns the app's next request with a method.
func await(t *testing.T, app *mcptest.App, method string) mcptest.Request {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got := mcptest.Only(method, app.Take()); len(got) > 0 {
			return got[0]
		}
	}
	t.Fatalf("the app got no %s", method)
	return mcptest.Request{}
}
