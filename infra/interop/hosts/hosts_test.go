//go:build interop

// Package hosts_test reaches Liaison as hosts do: by official MCP clients, and by the examples in the docs.
package hosts_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

type host struct {
	*lt.Workspace
	l    *lt.Liaison
	desk *helpdesk.Server
}

// start starts a Liaison in which ana approves whatever is filed.
func start(t *testing.T) host {
	l := lt.Start(t, lt.Options{})
	h := host{l.Workspace(t, "acme"), l, helpdesk.New(helpdesk.Options{})}
	h.desk.SetTool(mcpgo.NewTool("send"), helpdesk.Reply("It was sent."))
	h.Connect("Helpdesk", l.Mount(h.desk), "")
	ctx, stop := context.WithCancel(t.Context())
	var approver sync.WaitGroup
	t.Cleanup(func() { stop(); approver.Wait() })
	approver.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			list, _ := client.Do(context.WithoutCancel(ctx), h.Manage, api.ListApprovals, api.ListApprovalsInput{Status: api.PendingApproval})
			for _, a := range list.Approvals {
				lt.Try(t, h.Manage, api.DecideApproval, api.DecideApprovalInput{ID: a.ID, Decision: api.Approve})
			}
		}
	})
	return h
}

func (h host) output(cmd *exec.Cmd) string {
	h.T.Helper()
	cmd.Env = append(cmd.Env, "LIAISON_URL="+h.l.URL, "LIAISON_TOKEN="+string(h.ChiefToken), "AWS_ENDPOINT_URL_LAMBDA="+h.l.URL,
		"AWS_ACCESS_KEY_ID="+h.l.Config.Host.ID, "AWS_SECRET_ACCESS_KEY="+string(h.l.Config.Host.Secret))
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.T.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func (h host) toldTheStory(transcript string) {
	h.T.Helper()
	holds(h.T, transcript, "tools: 6", "Invoices export as empty files", "pending_approval", "It was sent.")
	if runs := h.desk.Runs("send"); runs != 1 {
		h.T.Errorf("the write ran %d times", runs)
	}
}

func TestTheOfficialTypeScriptClientsCanBeChief(t *testing.T) {
	for _, era := range []string{"handshake", "modern"} {
		t.Run(era, func(t *testing.T) {
			h := start(t)
			h.toldTheStory(h.output(interop.Node(t, "client.mjs", era)))
		})
	}
}

func TestTheOfficialGoClientCanBeChief(t *testing.T) {
	h := start(t)
	bearer := &http.Client{Transport: &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: string(h.ChiefToken)})}}
	session := lt.Must(mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: h.l.URL + "/mcp", HTTPClient: bearer}, nil))(t)
	defer session.Close()
	transcript := fmt.Sprintln("tools:", len(lt.Must(session.ListTools(t.Context(), nil))(t).Tools))
	use := func(name string, arguments map[string]string) {
		for _, block := range lt.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments}))(t).Content {
			transcript += string(lt.Must(block.MarshalJSON())(t))
		}
	}
	use("use_mcp_tool", map[string]string{"connection": "helpdesk", "tool": "search_tickets"})
	use("use_mcp_tool", map[string]string{"connection": "helpdesk", "tool": "send"})
	id := regexp.MustCompile(`approvals/(\w+)`).FindStringSubmatch(transcript)[1]
	h.Ends(id, api.Succeeded)
	use("get_approval", map[string]string{"id": id})
	h.toldTheStory(transcript)
}

func TestTheExamplesInTheDocsRun(t *testing.T) {
	page := lt.Must(os.ReadFile(filepath.Join(interop.Root(), "docs", "integrating.md")))(t)
	for language, command := range map[string][]string{"python": {"python"}, "go": {"go", "run"}, "sh": {"sh"}} {
		t.Run(language, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "example."+language)
			if err := os.WriteFile(file, regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1], 0o600); err != nil {
				t.Fatal(err)
			}
			holds(t, start(t).output(interop.Command(t, command[0], append(command[1:], file)...)), "succeeded", "Invoices export as empty files")
		})
	}
}
