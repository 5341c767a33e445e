package mcpclient_test

import (
	"context"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

var read = mcpclient.Call{Tool: "echo"}

func TestAResultPassesThroughByteForByte(t *testing.T) {
	const result = `{"content":[{"type":"hologram","z":1e400,"a":"<\u00e9>"},{"type":"audio","data":"AA=="}],"big":9007199254740993,"ISERROR":true,"x":{}}`
	for name, config := range kinds {
		app, c := connected(t, config)
		app.Handle("tools/call", func(x *mcptest.Exchange) { x.Result(result) })
		got, err := c.Call(t.Context(), read)
		if err != nil || string(got.JSON) != result || got.IsError {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnAnswerIsFoundInAnyWellFormedStream(t *testing.T) {
	for name, stream := range map[string]string{
		"CRLF and a BOM":    "\ufeffdata: ANSWER\r\n\r\n",
		"no space or end":   "data:ANSWER",
		"several lines":     "data: {\"jsonrpc\":\"2.0\",\ndata: \"id\":ID,\"result\":{\"ok\":true}}\n\n",
		"after other talk":  ": ping\n\nid: 1\ndata: \n\ndata: junk\n\ndata: {\"method\":\"notifications/progress\"}\n\ndata: ANSWER\n\n",
		"after a stray one": "data: {\"id\":0,\"result\":{\"ok\":false}}\n\ndata: ANSWER\n\n",
	} {
		app, c := connected(t, stateful)
		app.Handle("tools/call", func(x *mcptest.Exchange) {
			x.Send(200, "text/event-stream; charset=utf-8", strings.NewReplacer("ANSWER", x.Response(`{"ok":true}`), "ID", string(x.ID)).Replace(stream))
		})
		if got, err := c.Call(t.Context(), read); err != nil || string(got.JSON) != `{"ok":true}` {
			t.Errorf("%s: got %s, %v", name, got.JSON, err)
		}
	}
}

func TestHalfAnEmojiDoesNotLoseTheResult(t *testing.T) {
	app, c := connected(t, stateful)
	app.Handle("tools/call", func(x *mcptest.Exchange) { x.Result(`{"text":"cut \ud83d","n":1.10}`) })
	got, err := c.Call(t.Context(), read)
	if want := "{\"text\":\"cut \ufffd\",\"n\":1.10}"; err != nil || string(got.JSON) != want {
		t.Errorf("got %s, %v", got.JSON, err)
	}
}

func TestAnErrorKeepsWhatTheAppSaidApartFromItsText(t *testing.T) {
	const said = `{"code":-32602,"message":"MARKER","data":{"n":9007199254740993}}`
	for _, status := range []int{200, 400, 500} {
		app, c := connected(t, mcptest.Config{})
		app.Handle("tools/call", func(x *mcptest.Exchange) {
			x.Send(status, "application/json", `{"id":`+string(x.ID)+`,"error":`+said+`}`)
		})
		_, err := c.Call(t.Context(), read)
		e := failure(t, err)
		if string(e.Said) != said || strings.Contains(e.Error(), "MARKER") || !e.Sent || e.Refused() != (status < 500) || len(app.Take()) != 1 {
			t.Errorf("HTTP %d: got %#v", status, e)
		}
	}
}

func TestAWriteIsSentOnceAndMayHaveRunWhateverGoesWrong(t *testing.T) {
	flood := strings.Repeat("x", 1<<16)
	for name, tc := range map[string]struct {
		handler mcptest.Handler
		want    string
	}{
		"dropped": {(*mcptest.Exchange).Drop, "broke off"},
		"502":     {func(x *mcptest.Exchange) { x.WriteHeader(http.StatusBadGateway) }, "HTTP 502"},
		"202":     {func(x *mcptest.Exchange) { x.WriteHeader(http.StatusAccepted) }, "without an answer"},
		"redirect": {func(x *mcptest.Exchange) {
			http.Redirect(x.ResponseWriter, x.HTTP, "/mcp/", http.StatusTemporaryRedirect)
		}, "redirect"},
		"wrong id":      {func(x *mcptest.Exchange) { x.Send(200, "application/json", `{"id":0,"result":{}}`) }, "different request"},
		"wrong id, SSE": {func(x *mcptest.Exchange) { x.Event(`data: {"id":0,"result":{}}`) }, "different request"},
		"not an object": {func(x *mcptest.Exchange) { x.Result(`"done"`) }, "not in a form"},
		"repeated key":  {func(x *mcptest.Exchange) { x.Result(`{"isError":true,"isError":false}`) }, "not in a form"},
		"too large":     {func(x *mcptest.Exchange) { x.Result(`{"a":"` + strings.Repeat(flood, 16) + `"}`) }, "limit of 1 MiB"},
		"endless": {func(x *mcptest.Exchange) {
			for x.Event(": " + flood) {
				continue
			}
		}, "limit of 1 MiB"},
		"pings": {func(x *mcptest.Exchange) {
			for x.Event(`data: {"id":1,"method":"ping"}`) {
				continue
			}
		}, "request after request"},
	} {
		t.Run(name, func(t *testing.T) {
			app, c := connected(t, stateful)
			app.Handle("tools/call", tc.handler)
			_, err := c.Call(t.Context(), mcpclient.Call{Tool: "pay", Once: true})
			e := failure(t, err)
			if sends := len(mcptest.Only("tools/call", app.Take())); !e.Sent || e.Refused() || sends != 1 || !strings.Contains(e.Error(), tc.want) {
				t.Errorf("after %d sends got %q: %#v", sends, e, e)
			}
		})
	}
}

func TestACallThatNeverLeftIsNotSent(t *testing.T) {
	for name, config := range kinds {
		app, c := connected(t, config)
		app.Stop()
		_, err := c.Call(t.Context(), mcpclient.Call{Tool: "pay", Once: true})
		if e := failure(t, err); e.Sent || e.Network.Reason != egress.NoConnect {
			t.Errorf("%s: got %#v", name, e)
		}
	}
	app, c := connected(t, stateful)
	c.Session.ID = ""
	app.Handle("initialize", (*mcptest.Exchange).Drop)
	if _, err := c.Call(t.Context(), read); failure(t, err).Sent {
		t.Error("a failed handshake counts as the call being sent")
	}
}

func TestABrokenStreamIsResumedAndTheCallNotRepeated(t *testing.T) {
	for name, end := range map[string]mcptest.Handler{"closed": func(*mcptest.Exchange) {}, "cut": (*mcptest.Exchange).Drop} {
		app, c := connected(t, stateful)
		answer := make(chan string, 1)
		app.Change(func(c *mcptest.Config) {
			c.Handlers = map[string]mcptest.Handler{
				"tools/call": func(x *mcptest.Exchange) {
					answer <- x.Response(`{"ok":true}`)
					x.Event("id: e7\nretry: 10\ndata:")
					end(x)
				},
				"GET": func(x *mcptest.Exchange) {
					if x.HTTP.Header.Get("Last-Event-ID") == "e7" {
						x.Event("id: e8\ndata: " + <-answer)
						x.Hang()
					}
				},
			}
		})
		got, err := c.Call(t.Context(), read)
		if sent := mcptest.Methods(app.Take()); err != nil || string(got.JSON) != `{"ok":true}` || sent != "tools/call GET" {
			t.Errorf("%s: got %s, %v after %q", name, got.JSON, err, sent)
		}
	}
}

func TestTheCapCoversAllTheStreamsOfACall(t *testing.T) {
	app, c := connected(t, stateful)
	part := func(x *mcptest.Exchange) { x.Event("id: 1\nretry: 10\ndata: " + strings.Repeat("x", 300<<10)) }
	app.Change(func(c *mcptest.Config) { c.Handlers = map[string]mcptest.Handler{"tools/call": part, "GET": part} })
	if _, err := c.Call(t.Context(), read); failure(t, err).Problem != mcpclient.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestACallThatRunsOutOfTimeIsCancelledAtTheApp(t *testing.T) {
	for _, name := range []string{"2025-11-25", "2024-11-05"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, c := connected(t, kinds[name])
			id := make(chan string, 1)
			app.Handle("tools/call", func(x *mcptest.Exchange) { id <- string(x.ID); x.Hang() })
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			_, err := c.Call(ctx, read)
			if e := failure(t, err); !e.Sent || e.Network.Reason != egress.Timeout {
				t.Fatalf("got %#v", e)
			}
			if got := await(t, app, "notifications/cancelled"); string(got.Params) != `{"requestId":`+<-id+`}` {
				t.Errorf("cancelled %s", got.Params)
			}
		})
	}
}

func TestSurplusResponsesLeaveNoGoroutineBehind(t *testing.T) {
	app, c := connected(t, stateful)
	app.Handle("tools/call", func(x *mcptest.Exchange) { x.Event(strings.Repeat("data: "+x.Response(`{}`)+"\n\n", 5)) })
	for range 20 {
		_, err := c.Call(t.Context(), read)
		must(t, err)
	}
	stacks := make([]byte, 4<<20)
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		left := strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "handleSSEResponse")
		if left == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d frames of stream readers are left", left)
		}
	}
}

func TestTheNewestRevisionMirrorsTheCallInHeaders(t *testing.T) {
	app, c := connected(t, mcptest.Config{})
	_, err := c.Call(t.Context(), mcpclient.Call{
		Tool:      "größe",
		Schema:    []byte(`{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`),
		Arguments: []byte(`{"region":"a\r\nHost: b"}`),
	})
	must(t, err)
	got := app.Take()[0].Header
	for name, want := range map[string]string{
		"Mcp-Method": "tools/call", "Mcp-Name": "=?base64?Z3LDtsOfZQ==?=", "Mcp-Param-Region": "=?base64?YQ0KSG9zdDogYg==?=",
	} {
		if got.Get(name) != want {
			t.Errorf("%s is %q, want %q", name, got.Get(name), want)
		}
	}
}

// FuzzAnyReply feeds the readers of JSON bodies and of event streams.
func FuzzAnyReply(f *testing.F) {
	f.Add(`{"id":ID,"result":{"content":[]}}`, false)
	f.Add(`{"id":ID,"error":"no"}`, false)
	f.Add("data: {\"id\":ID,\ndata: \"result\":{\"resultType\":\"input_required\"}}\n\n", true)
	f.Add("data: {\"id\":\"a\",\"method\":\"elicitation/create\",\"params\":{}}\r\n\r\nevent: endpoint\ndata: /\n", true)
	app, c := connected(f, mcptest.Config{})
	f.Fuzz(func(t *testing.T, body string, stream bool) {
		app.Take()
		app.Handle("tools/call", func(x *mcptest.Exchange) {
			x.Send(200, map[bool]string{false: "application/json", true: "text/event-stream"}[stream], strings.ReplaceAll(body, "ID", string(x.ID)))
		})
		got, err := c.Call(t.Context(), read)
		if err != nil {
			if e := failure(t, err); !e.Sent || e.Said != nil && !e.Said.IsValid() {
				t.Errorf("got %#v", e)
			}
		} else if !got.NeedsInput && !got.JSON.IsValid() {
			t.Errorf("the result %q is not JSON", got.JSON)
		}
	})
}

func BenchmarkWarmCall(b *testing.B) {
	app, c := connected(b, mcptest.Config{})
	call := mcpclient.Call{Tool: "echo", Arguments: []byte(`{"text":"hello"}`)}
	b.ReportAllocs()
	for b.Loop() {
		_, err := c.Call(b.Context(), call)
		must(b, err)
		app.Take()
	}
}
