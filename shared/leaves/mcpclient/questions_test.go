package mcpclient_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

// question returns the key and the message of the one question in r.
func question(t *testing.T, r mcpclient.Result) (key, message string) {
	t.Helper()
	var asked map[string]struct{ Params struct{ Message string } }
	if json.Unmarshal(r.Questions, &asked) != nil || !r.NeedsInput || len(asked) != 1 {
		t.Fatalf("got %s%s, want one question", r.JSON, r.Questions)
	}
	for k, q := range asked {
		key, message = k, q.Params.Message
	}
	return key, message
}

// interviewer is the official SDK's stateful server, with a tool that asks in
// mid-call, on the call's stream or on the session's own.
func interviewer(t *testing.T, ownStream bool, messages ...string) *mcpclient.Client {
	server := sdk.NewServer(&sdk.Implementation{Name: "interviewer", Version: "1"}, nil)
	form := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer","default":30}}}`)
	server.AddTool(&sdk.Tool{Name: "ask", InputSchema: form}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if ownStream {
			ctx = t.Context()
		}
		var heard []string
		for _, message := range messages {
			got, err := req.Session.Elicit(ctx, &sdk.ElicitParams{Message: message, RequestedSchema: form})
			if err != nil {
				return nil, err
			}
			heard = append(heard, fmt.Sprint(got.Action, got.Content))
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.Join(heard, ", ")}}}, nil
	})
	return clientOf(t, serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)))
}

func TestQuestionsInMidCallWaitForThePersonOneByOne(t *testing.T) {
	c := interviewer(t, false, "Who?", "Sure?", "Sure?")
	replies := []string{`{"action":"accept","content":{"name":"Ana"}}`, `{"action":"decline"}`, `{"action":"cancel"}`}
	call, given := mcpclient.Call{Tool: "ask"}, []string{}
	for i, want := range []string{"Who?", "Sure?", "Sure?"} {
		got, err := c.Call(t.Context(), call)
		must(t, err)
		key, message := question(t, got)
		if message != want {
			t.Fatalf("question %d is %q", i, message)
		}
		given = append(given, fmt.Sprintf("%q:%s", key, replies[i]))
		call.Answers = []byte("{" + strings.Join(given, ",") + "}")
		must(t, mcpclient.CheckAnswers(call.Answers))
	}
	got, err := c.Call(t.Context(), call)
	if err != nil || !strings.Contains(string(got.JSON), "acceptmap[age:30 name:Ana], declinemap[], cancelmap[]") {
		t.Errorf("got %s, %v", got.JSON, err)
	}
}

func TestAWriteHearsAQuestionOnTheSessionsOwnStream(t *testing.T) {
	got, err := interviewer(t, true, "Who?").Call(t.Context(), mcpclient.Call{Tool: "ask", Once: true})
	must(t, err)
	if _, message := question(t, got); message != "Who?" {
		t.Errorf("asked %q", message)
	}
}

func TestAQuestionGetsNoAnswerThatWasNotGivenToIt(t *testing.T) {
	app, c := connected(t, stateful)
	ask := func(message string) {
		app.Handle("tools/call", func(x *mcptest.Exchange) {
			x.Event(`data: {"id":"e","method":"elicitation/create","params":{"message":"` + message + `"}}`)
			x.Hang()
		})
	}
	ask("Delete one?")
	got, err := c.Call(t.Context(), read)
	must(t, err)
	key, _ := question(t, got)
	if sent := mcptest.Methods(app.Take()); strings.Contains(sent, "POST") {
		t.Errorf("the app got a reply: %s", sent)
	}
	ask("Delete all?")
	got, err = c.Call(t.Context(), mcpclient.Call{Tool: "echo", Answers: []byte(`{"` + key + `":{"action":"accept"}}`)})
	must(t, err)
	if _, message := question(t, got); message != "Delete all?" || strings.Contains(mcptest.Methods(app.Take()), "POST") {
		t.Errorf("the answer went to %q", message)
	}
}

func TestInputRequiredIsHandedOverAndItsStateEchoed(t *testing.T) {
	app, c := connected(t, mcptest.Config{})
	app.Handle("tools/call", func(x *mcptest.Exchange) {
		x.Result(`{"resultType":"input_required","requestState":"s\"1","inputRequests":{"ok":{"method":"elicitation/create","params":{"message":"Sure?"}}}}`)
	})
	got, err := c.Call(t.Context(), read)
	must(t, err)
	if key, _ := question(t, got); key != "ok" || len(app.Take()) != 1 {
		t.Fatal("the call was repeated, or the question renamed")
	}
	_, err = c.Call(t.Context(), mcpclient.Call{Tool: "echo", State: got.State, Answers: []byte(`{"ok":{"action":"decline"}}`)})
	must(t, err)
	if sent := string(app.Take()[0].Params); !strings.Contains(sent, `"inputResponses":{"ok":{"action":"decline"}},"requestState":"s\"1"`) {
		t.Errorf("sent %s", sent)
	}
}

func TestARequestToVisitAPageIsAQuestion(t *testing.T) {
	app, c := connected(t, stateful)
	app.Handle("tools/call", func(x *mcptest.Exchange) {
		x.Send(200, "application/json", `{"id":`+string(x.ID)+`,"error":{"code":-32042,"data":{"elicitations":[{"mode":"url","message":"Pay first"}]}}}`)
	})
	got, err := c.Call(t.Context(), read)
	must(t, err)
	if _, message := question(t, got); message != "Pay first" {
		t.Errorf("asked %q", message)
	}
}

func TestMalformedAnswersAreRefused(t *testing.T) {
	for _, raw := range []string{`[]`, `{"q":true}`, `{"q":{}}`, `{"q":{"name":"Ana"}}`, `{"q":{"action":"yes"}}`, `{"q":{"action":"accept","content":1}}`} {
		if mcpclient.CheckAnswers([]byte(raw)) == nil {
			t.Errorf("%s was accepted", raw)
		}
	}
}
