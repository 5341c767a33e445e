package e2e_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

// The cases run at once, each in a workspace of its own, and so wait out the
// real deadline together. The test is not parallel, since it counts memory.
func TestAppsThatMisbehaveEndWithinTheLimitsAndTroubleNoOneElse(t *testing.T) {
	l := lt.Start(t, lt.Options{})
	var bomb bytes.Buffer
	zip := gzip.NewWriter(&bomb)
	for range 64 {
		lt.Must(zip.Write(bytes.Repeat([]byte(" "), 1<<20)))(t)
	}
	equal(t, "the bomb", zip.Close(), nil)
	var elsewhere atomic.Int32
	target := l.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) }))
	notice := `data: {"jsonrpc":"2.0","method":"notifications/message","params":{"data":"` + strings.Repeat("x", 4000) + `"}}`

	cases := map[string]struct {
		answer mcptest.Handler
		code   api.Code
	}{
		"silence": {func(x *mcptest.Exchange) { x.Hang() }, api.CodeTimeout},
		"a slow drip": {func(x *mcptest.Exchange) {
			for x.Event(": wait") {
				time.Sleep(100 * time.Millisecond)
			}
		}, api.CodeTimeout},
		"an endless stream": {func(x *mcptest.Exchange) {
			for i := 0; i < 1e5 && x.Event(notice); i++ {
				runtime.Gosched()
			}
		}, api.CodeTooLarge},
		"a compression bomb": {func(x *mcptest.Exchange) {
			x.ResponseWriter.Header().Set("Content-Encoding", "gzip")
			x.Send(http.StatusOK, "application/json", bomb.String())
		}, api.CodeTooLarge},
		"a wrong id": {func(x *mcptest.Exchange) {
			x.Send(http.StatusOK, "application/json", `{"jsonrpc":"2.0","id":"another","result":{"content":[]}}`)
		}, api.CodeAppError},
		"a redirect": {func(x *mcptest.Exchange) {
			http.Redirect(x.ResponseWriter, x.HTTP, target, http.StatusTemporaryRedirect)
		}, api.CodeAppError},
		"deep nesting": {func(x *mcptest.Exchange) {
			x.Result(`{"a":` + strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5) + `}`)
		}, api.CodeAppError},
	}
	var calls []func()
	for name, c := range cases {
		w := l.Workspace(t, name)
		w.Connect("App", l.Mount(mcptest.New(mcptest.Config{Tools: []string{mcptest.Tool("read", true)}, Handlers: map[string]mcptest.Handler{"tools/call": c.answer}})), "")
		calls = append(calls, func() {
			began := time.Now()
			reply, err := client.Do(t.Context(), w.Chief, api.Call, readApp)
			equal(t, name+": "+reply.Message, fmt.Sprint(reply.Status, " ", api.CodeOf(err)), "unknown "+string(c.code))
			equal(t, name+" outlasted the deadline", time.Since(began) > api.CallTimeout+5*time.Second, false)
		})
	}
	hanging := api.AddConnectionInput{Name: "Hanging", URL: api.Secret(l.Mount(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})))}
	bystander := l.Workspace(t, "bystander")
	bystander.Helpdesk()
	calls = append(calls, func() {
		equal(t, "adding an app that hangs", lt.Try(t, bystander.Manage, api.AddConnection, hanging), api.CodeTimeout)
	})

	allocated := allocation(func() {
		var all sync.WaitGroup
		for _, call := range calls {
			all.Go(call)
		}
		for range 10 {
			bystander.Call(search, api.Succeeded)
		}
		all.Wait()
	})
	if allocated > 96<<20 {
		t.Errorf("they took %d MiB", allocated>>20)
	}
	equal(t, "requests that followed the redirect", elsewhere.Load(), 0)
	equal(t, "connections saved", len(lt.Do(t, bystander.Manage, api.ListConnections, api.Empty{}).Connections), 1)
}

// allocation is all the memory that the process asks for during work.
func allocation(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestEndlessPagingSavesNothing(t *testing.T) {
	l, w := start(t)
	for name, tool := range map[string]func(page int32) string{
		"new tools":      func(page int32) string { return mcptest.Tool(fmt.Sprint("t", page), true) },
		"nothing at all": func(int32) string { return "" },
	} {
		var pages atomic.Int32
		app := mcptest.New(mcptest.Config{Handlers: map[string]mcptest.Handler{"tools/list": func(x *mcptest.Exchange) {
			n := pages.Add(1)
			x.Result(fmt.Sprintf(`{"tools":[%s],"nextCursor":"%d"}`, tool(n), n))
		}}})
		failure(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "App", URL: api.Secret(l.Mount(app))})
		equal(t, name+" went on", pages.Load() > api.MaxTools+1, false)
	}
	equal(t, "connections saved", len(lt.Do(t, w.Manage, api.ListConnections, api.Empty{}).Connections), 0)
}

func TestASchemaBuiltToBeSlowDoesNotHoldACall(t *testing.T) {
	l, w := start(t)
	definitions := `"d40":{"type":"string","pattern":"^(a+)+$"}`
	for i := range 40 {
		definitions += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	connectScripted(l, w, mcptest.Config{Tools: []string{
		`{"name":"slow","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","properties":{"a":{"$ref":"#/$defs/d0"}},"$defs":{` + definitions + `}}}`,
	}})
	w.Call(lt.Use("app", "slow", `{"a":"`+strings.Repeat("a", 50)+`!"}`), api.Succeeded)
}

// shifty gives a public address the first time, and loopback from then on.
type shifty struct{ asked atomic.Int32 }

func (s *shifty) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	if s.asked.Add(1) == 1 {
		return []netip.Addr{netip.MustParseAddr("93.184.216.34")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func TestANameThatResolvesElsewhereTheSecondTimeIsRefused(t *testing.T) {
	t.Parallel()
	resolver := &shifty{}
	l := lt.Start(t, lt.Options{Egress: egress.Options{Resolver: resolver}})
	w := l.Workspace(t, "acme")
	port := l.AppsURL[strings.LastIndex(l.AppsURL, ":"):]
	equal(t, "adding it", lt.Try(t, w.Manage, api.AddConnection, api.AddConnectionInput{Name: "App", URL: api.Secret("https://app.example" + port + "/mcp")}), api.CodeAddressRefused)
	equal(t, "look-ups: when typed, and when dialled", resolver.asked.Load(), 2)
}
