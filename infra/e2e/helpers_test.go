package e2e_test

import (
	"cmp"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// TestMain keeps injected faults out of the output. Liaison's own log is checked by each test.
func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

// Calls to the sample helpdesk.
var (
	search  = lt.Use("helpdesk", "search_tickets", `{"customer":"Acme"}`)
	closeT1 = lt.Use("helpdesk", "close_ticket", `{"id":"T-1"}`)
)

var helpdeskHandle = api.HandleInput{Handle: "helpdesk"}

// start starts a Liaison with the workspace acme. The test runs beside the others.
func start(t *testing.T) (*lt.Liaison, *lt.Workspace) {
	t.Helper()
	t.Parallel()
	l := lt.Start(t, lt.Options{})
	return l, l.Workspace(t, "acme")
}

func startWithHelpdesk(t *testing.T) (*lt.Liaison, *lt.Workspace, *helpdesk.Server) {
	t.Helper()
	l, w := start(t)
	return l, w, w.Helpdesk()
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func holds[T ~string | ~[]byte](t testing.TB, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%q is not in: %.2000s", part, text)
		}
	}
}

func lacks[T ~string | ~[]byte](t testing.TB, what string, text T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(string(text), part) {
			t.Errorf("%q is in %s", part, what)
		}
	}
}

// namesBen looks for the whole word, since a random id can hold its three letters.
var namesBen = regexp.MustCompile(`\bben\b`).MatchString

func jsonOf(t testing.TB, v any) string {
	t.Helper()
	return string(lt.Must(json.Marshal(v))(t))
}

func decode[T any, Text ~string | ~[]byte](t testing.TB, text Text) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v: %.500s", err, text)
	}
	return v
}

// raw sends a body exactly as written. A route is a method and a path.
func raw(t testing.TB, l *lt.Liaison, token api.Secret, route, body string, header ...string) (int, string) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r := lt.Must(http.NewRequestWithContext(t.Context(), method, l.URL+path, strings.NewReader(body)))(t)
	r.Header.Set("Authorization", "Bearer "+string(token))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return lt.Send(t, http.DefaultClient, r)
}

func with[T any](v T, change func(*T)) T {
	change(&v)
	return v
}

func named(in api.CallInput, callID string) api.CallInput {
	in.CallID = callID
	return in
}

// keysIn lists the sort keys of a workspace's rows in a table that start with the segments.
func keysIn(t testing.TB, l *lt.Liaison, table store.Table, workspace string, segments ...string) (keys []string) {
	t.Helper()
	for row, err := range store.Walk(t.Context(), l.Config.Env.Store, store.Under(store.In(table, workspace, segments...))) {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, row.SK)
	}
	return keys
}

// filesIn returns the bytes of every file under a folder.
func filesIn(t testing.TB, dir string) string {
	t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path) //nolint:gosec // the test's own folder
		all.Write(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func connectionOf(p *lt.Person, handle string) api.Connection {
	p.T.Helper()
	return lt.Do(p.T, p.Manage, api.ReadResource, api.ReadResourceInput{Handle: handle, Brief: true}).Connection
}

func toolOf(p *lt.Person, handle, name string) api.Tool {
	p.T.Helper()
	return lt.Do(p.T, p.Manage, api.ReadResource, api.ReadResourceInput{Handle: handle, Tool: name}).Tools[0]
}

func override(p *lt.Person, access api.Access, tools ...string) {
	p.T.Helper()
	lt.Do(p.T, p.Manage, api.SetToolAccess, api.SetToolAccessInput{Handle: "helpdesk", Tools: tools, Access: access})
}

// story is the statuses of audit rows, oldest first.
func story(rows []api.AuditRow) string {
	var parts []string
	for _, row := range slices.Backward(rows) {
		parts = append(parts, cmp.Or(string(row.Code), string(row.Status)))
	}
	return strings.Join(parts, " ")
}
