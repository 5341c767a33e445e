//go:build interop

package stack_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/infra/lambdatest"
	"github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	transport "github.com/liaison/liaison/shared/client/invoke"
)

// Planted in what must stay private. Each starts with marker.
const (
	marker         = "MARKER"
	tokenMarker    = marker + "-token-5f2c9a71"
	argumentMarker = marker + "-argument"
	replyMarker    = marker + "-reply"
)

// TestDeployed shares one rig among its parts. The last ones judge what all the
// earlier ones left behind.
func TestDeployed(t *testing.T) {
	r := deploy(t)
	for _, part := range []struct {
		promise string
		check   func(*testing.T, *rig)
	}{
		{"an approved write runs once", approvedRunsOnce},
		{"a denied write never runs", deniedNeverRuns},
		{"an unanswered write expires", unansweredExpires},
		{"an approval before the task token is stored still runs", approvedBeforeToken},
		{"a retried run step sends once", retriedRunSendsOnce},
		{"a throttled or delayed run step runs later", delayedRunRunsLater},
		{"a disconnect cancels a pending write", disconnectCancels},
		{"a write with no answer is unknown and raises the alarm", lostAnswerIsUnknown},
		{"a restore revives no token and no approval", restoreRevivesNothing},
		{"Chief's policy cannot decide", chiefCannotDecide},
		{"call runs under the runtime interface emulator", callUnderEmulator},
		{"init creates the first owner and replaces nothing", initCreatesOwner},
		{"smoke passes", smokePasses},
		{"smoke names a broken workflow and tidies up", smokeNamesFailure},
		{"exports are caught up, sealed and verified", exportsAreSealed},
		{"every function answers its sample", samplesSucceed},
		{"every request is within its function's role", requestsAreWithinRoles},
		{"no history, event, table or log holds private text", nothingPrivateLeaks},
	} {
		t.Run(part.promise, func(t *testing.T) { part.check(t, r) })
	}
}

// workspace has an owner, ana, and a helpdesk of its own.
type workspace struct {
	*rig
	t           *testing.T
	id          string
	app         *helpdesk.Server
	host, chief *client.Client
}

func (r *rig) clientOf(key, endpoint, workspace string) *client.Client {
	return r.clientAs(key, endpoint, workspace, "ana")
}

func (r *rig) clientAs(key, endpoint, workspace, user string) *client.Client {
	cfg := interop.AWS(endpoint)
	cfg.Credentials = credentials.NewStaticCredentialsProvider(key, "secret", "")
	return client.New(transport.Lambda{Client: lambda.NewFromConfig(cfg), Prefix: r.prefix, Workspace: workspace, User: user})
}

func (r *rig) workspace(t *testing.T, id string) *workspace {
	t.Helper()
	w := &workspace{
		rig: r, t: t, id: id, app: helpdesk.New(helpdesk.Options{Token: tokenMarker}),
		host: r.clientOf(hostKey, r.lambda.URL, id), chief: r.clientOf(chiefKey, r.lambda.URL, id),
	}
	w.app.SetTool(mcp.NewTool("send"), helpdesk.Reply(replyMarker))
	w.app.SetTool(mcp.NewTool("hang_up"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		r.apps.CloseClientConnections()
		return mcp.NewToolResultText(replyMarker), nil
	})
	r.appPaths.Handle("/"+id, w.app)
	do(t, w.host, api.PutWorkspace, api.PutWorkspaceInput{Plan: api.PlanPro, Enabled: true})
	do(t, w.host, api.PutMember, api.Member{ID: "ana", Role: api.RoleOwner})
	do(t, w.host, api.AddConnection, api.AddConnectionInput{
		Name: "Helpdesk", URL: api.Secret(r.apps.URL + "/" + id), SignInInput: api.SignInInput{Token: tokenMarker},
	})
	return w
}

func do[In, Out any](t *testing.T, c *client.Client, op api.Op[In, Out], in In) Out {
	t.Helper()
	out, err := client.Do(t.Context(), c, op, in)
	if err != nil {
		t.Fatalf("%s: %v", op.Name, err)
	}
	return out
}

func use(tool, arguments string) api.CallInput {
	return api.CallInput{Turn: "t1", Step: api.Step{Type: api.UseMCPTool, Connection: "helpdesk", Tool: tool, Arguments: []byte(arguments)}}
}

func chiefCannotDecide(t *testing.T, r *rig) {
	w := r.workspace(t, "chief")
	id := w.file("send")
	_, err := client.Do(t.Context(), w.chief, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Approve})
	if err == nil || !strings.Contains(err.Error(), "not authorized") {
		t.Errorf("got %v", err)
	}
	if got := w.approval(id).Status; got != api.PendingApproval {
		t.Errorf("the approval is %s", got)
	}
}

func callUnderEmulator(t *testing.T, r *rig) {
	w := r.workspace(t, "emulator")
	port := interop.FreePort(t)
	emulator := interop.Command(t, "aws-lambda-rie", "--runtime-interface-emulator-address", "127.0.0.1:"+port,
		"--runtime-api-address", "127.0.0.1:"+interop.FreePort(t), filepath.Join(r.binaries, api.Call.Name))
	emulator.Env = append(emulator.Env, append(r.environment(api.Call.Name), "AWS_LAMBDA_FUNCTION_NAME=liaison-call")...)
	// The emulator has one function, which it calls "function".
	target := must(url.Parse(interop.Serve(t, emulator, port) + "/2015-03-31/functions/function/invocations"))
	w.chief = r.clientOf(chiefKey, r.serve(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL = target }}).URL, w.id)

	reply := do(t, w.chief, api.Call, use("search_tickets", `{"customer":"Acme"}`))
	if reply.Status != api.Succeeded || !bytes.Contains(reply.Outside.Result, []byte("Acme")) {
		t.Errorf("a read got %+v", reply)
	}
	id := w.file("send")
	w.decide(id, api.Approve)
	w.ends(id, api.Succeeded, "send", 1)
}

// liaison runs the command with the host's rights.
func (r *rig) liaison(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := interop.Command(t, filepath.Join(r.binaries, "liaison"), args...)
	cmd.Env = append(cmd.Env, "AWS_ACCESS_KEY_ID="+hostKey, "AWS_ENDPOINT_URL_LAMBDA="+r.lambda.URL, "AWS_ENDPOINT_URL_S3="+r.moto)
	out, err := cmd.CombinedOutput()
	t.Logf("liaison %s\n%s", strings.Join(args, " "), out)
	return string(out), err
}

func initCreatesOwner(t *testing.T, r *rig) {
	for _, name := range []string{"First", "Second"} {
		out, err := r.liaison(t, "init", "--workspace", "first", "--user", "ana", "--name", name)
		if err != nil || !strings.Contains(out, r.gateway.URL+api.SignInLinkPath) {
			t.Fatalf("init printed no link: %v", err)
		}
	}
	me := do(t, r.clientOf(chiefKey, r.lambda.URL, "first"), api.GetMe, api.Empty{})
	if me.Workspace.Name != "First" || me.Member.Role != api.RoleOwner || me.Unavailable != nil {
		t.Errorf("got %+v", me)
	}
}

func smokePasses(t *testing.T, r *rig) {
	if out, err := r.liaison(t, "smoke"); err != nil || !strings.Contains(out, "ok    once approved") {
		t.Errorf("smoke: %v", err)
	}
}

func smokeNamesFailure(t *testing.T, r *rig) {
	r.intercept(api.RunApproval.Name, anyWorkspace, func(func() lambdatest.Reply) lambdatest.Reply {
		return lambdatest.Reply{Payload: []byte(`{"done":true,"retry_after_s":0,"status":"approved"}`)}
	})
	defer r.intercept(api.RunApproval.Name, anyWorkspace, nil)
	out, err := r.liaison(t, "smoke", "--wait", "10s")
	if err == nil || !strings.Contains(out, "FAIL  once approved") || !strings.Contains(out, "ok    the workspace smoke-") {
		t.Errorf("smoke: %v", err)
	}
}

// samplesSucceed also makes each function use its role.
func samplesSucceed(t *testing.T, r *rig) {
	stage := liaisontest.Stage{URL: r.gateway.URL, Apps: r.appPaths, AppsURL: r.apps.URL, Host: func(workspace, user string) *client.Client {
		return r.clientAs(hostKey, r.lambda.URL, workspace, user)
	}}
	cast := stage.Cast(t)
	// One scene serves them all, so those that take something away go last.
	last := []string{"decide-approval", "delete-credential", "disconnect", "remove-connection", "remove-identity-provider", "remove-member", "remove-workspace"}
	actions := api.Actions()
	slices.SortStableFunc(actions, func(a, b *api.Action) int { return slices.Index(last, a.Name) - slices.Index(last, b.Name) })
	scene := cast.Scene(t, "samples")
	for _, a := range actions {
		switch a {
		case api.AwaitDecision.Action:
			continue // its sample's task token is not one of moto's; every approval above ran it
		case api.DecideApproval.Action:
			scene.Pending = scene.File(liaisontest.Use("helpdesk", "close_ticket", `{"id":"T-1"}`))
		case api.DeleteCredential.Action:
			do(t, scene.Manage, api.UpdateAPI, api.UpdateAPIInput{Handle: "billing", Auth: &api.APIAuth{Kind: "none"}})
		}
		reply := r.run(a.Name, scene.Event(a))
		if problem := liaisontest.Problem(reply.Payload); reply.Failed || problem != "" {
			t.Errorf("%s: %s", a.Name, reply.Payload)
		}
	}
}

func requestsAreWithinRoles(t *testing.T, r *rig) {
	callers, refused := map[string]bool{}, map[string]bool{}
	for _, req := range r.recorded() {
		callers[req.caller] = true
		if !req.allowed {
			refused[fmt.Sprintf("%s: %s on %s", req.caller, req.action, req.resource)] = true
		}
	}
	for request := range refused {
		t.Errorf("no grant for %s", request)
	}
	for _, a := range api.Actions() {
		if a.Needs&^api.CallAPI != 0 && !callers[a.Name] {
			t.Errorf("%s made no request, so its role is untested", a.Name)
		}
	}
	t.Logf("%d requests by %d functions", len(r.recorded()), len(callers))

	// The check itself must be able to fail.
	cfg := interop.AWS(r.checks.URL)
	cfg.Credentials = credentials.NewStaticCredentialsProvider(api.Call.Name, "secret", "")
	_, err := dynamodb.NewFromConfig(cfg).Scan(t.Context(), &dynamodb.ScanInput{TableName: new(r.output("AuditTable"))})
	if err == nil || !strings.Contains(err.Error(), "not authorized") {
		t.Errorf("call's role could scan the audit table: %v", err)
	}
}

func nothingPrivateLeaks(t *testing.T, r *rig) {
	places := map[string]string{"the log": r.logged()}
	executions := must(r.workflows().ListExecutions(t.Context(), &sfn.ListExecutionsInput{StateMachineArn: new(r.output("StateMachine"))}))
	for _, e := range executions.Executions {
		history := must(r.workflows().GetExecutionHistory(t.Context(), &sfn.GetExecutionHistoryInput{ExecutionArn: e.ExecutionArn, MaxResults: 1000}))
		places["the histories"] += string(must(json.Marshal(history.Events)))
	}
	for _, req := range r.recorded() {
		places["requests to "+req.action] += string(req.body)
	}
	for _, table := range []string{"MainTable", "SecretsTable", "AuditTable"} {
		for _, item := range r.scan(table) {
			if data, ok := item["data"].(*types.AttributeValueMemberB); ok {
				places["the tables"] += string(data.Value)
			}
		}
	}
	for place, text := range places {
		if strings.Contains(text, marker) {
			t.Errorf("private text is in %s", place)
		}
	}
	for _, place := range []string{"the log", "the histories", "the tables", "requests to events:PutEvents"} {
		if !strings.Contains(places[place], "approve") {
			t.Errorf("the search of %s saw nothing of the tests", place)
		}
	}
}

// published lists the types and statuses of the workspace's events, without repeats.
func (w *workspace) published() []string {
	var list []string
	for _, req := range w.recorded() {
		if req.action != "events:PutEvents" {
			continue
		}
		for _, entry := range decode[struct {
			Entries []struct{ DetailType, Detail string }
		}](req.body).Entries {
			if e := decode[struct{ Workspace, Status string }]([]byte(entry.Detail)); e.Workspace == w.id {
				list = append(list, entry.DetailType+" "+e.Status)
			}
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}
