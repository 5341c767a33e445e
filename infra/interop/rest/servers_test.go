//go:build interop

package rest_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
)

func TestJSONServerIsReadAndAfterApprovalWritten(t *testing.T) {
	data, port := filepath.Join(t.TempDir(), "db.json"), interop.FreePort(t)
	if err := os.WriteFile(data, []byte(`{"posts":[{"id":1,"title":"One"},{"id":2,"title":"Two"},{"id":3,"title":"Three"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	origin := interop.Serve(t, interop.Node(t, interop.Module(t, "json-server/lib/cli/bin.js"), "--host", "127.0.0.1", "--port", port, data), port)
	w := lt.Start(t, lt.Options{Egress: egress.Options{Trusted: []string{origin}}}).Workspace(t, "acme")
	lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "Blog", Type: api.TypeAPI, URL: api.Secret(origin)})
	get := func(path string, parts ...string) {
		t.Helper()
		result := string(w.Call(lt.Request("blog", "GET", path), api.Succeeded).Outside.Result)
		for _, part := range parts {
			if !strings.Contains(result, part) {
				t.Errorf("%s is not in %s", part, result)
			}
		}
	}
	next := origin + "/posts?_limit=2&_page=2"
	get("/posts?_limit=2&_page=1", "Two", next)
	get(next, "Three")

	write := lt.Request("blog", "POST", "/posts")
	write.Body = []byte(`{"title":"Four"}`)
	id := w.File(write)
	get("/posts?_page=1", `"X-Total-Count":"3"`)
	w.Decide(id, api.Approve)
	w.Ends(id, api.Succeeded)
	get("/posts?_page=1", `"X-Total-Count":"4"`, "Four")
}

func TestGitHubIsConnectedInOneRequestAndSearched(t *testing.T) {
	l := lt.Start(t, lt.Options{})
	w, file := l.Workspace(t, "acme"), interop.Module(t, "@octokit/openapi/generated/api.github.com.json")
	address := l.Mount(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) }))
	made := lt.Do(t, w.Manage, api.AddConnection, api.AddConnectionInput{
		Name: "GitHub", Type: api.TypeAPI, URL: api.Secret(address), APISettings: api.APISettings{OpenAPI: []byte(strconv.Quote(address + "/openapi.json"))},
	}).Connection
	const onAnotherHost = 1
	if want := countOperations(t, read(t, file)) - onAnotherHost; made.Tools != want || want < 1000 {
		t.Fatalf("%d of %d operations", made.Tools, want)
	}
	found := lt.Do(t, w.Chief, api.SearchTools, api.SearchToolsInput{Q: "merge a pull request", Turn: "t1", Limit: 5}).Tools
	if !strings.Contains(fmt.Sprint(found), "/pulls/{pull_number}/merge") {
		t.Errorf("the search found %.300v", found)
	}
	w.Refused(lt.Request("github", "POST", "/repos/acme/site/issues"), api.CodeInvalidArguments)
}
