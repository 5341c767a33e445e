package mcpclient_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/leaves/mcpclient/mcptest"
)

func unscrubbed(raw []byte) []byte { return raw }

func TestAToolIsReadOnlyOnlyIfItSaysExactlySo(t *testing.T) {
	for annotations, want := range map[string]bool{
		`{"readOnlyHint":true}`:                        true,
		`{"readOnlyHint":true,"destructiveHint":true}`: true,
		`{"readOnlyHint":"true"}`:                      false,
		`{"readOnlyHint":1}`:                           false,
		`{"READONLYHINT":true}`:                        false,
		`{"readOnlyHint":false,"READONLYHINT":true}`:   false,
		`"readOnlyHint"`:                               false,
		`null`:                                         false,
	} {
		_, c := connected(t, mcptest.Config{Tools: []string{`{"name":"t","inputSchema":{},"annotations":` + annotations + `}`}})
		list, err := c.ListTools(t.Context(), unscrubbed)
		if err != nil || len(list.Tools) != 1 || list.Tools[0].ReadOnly != want {
			t.Errorf("%s: got %+v, %v", annotations, list, err)
		}
	}
}

func TestMalformedToolsAreNamedAndTheOthersStayIntact(t *testing.T) {
	const schema = `{"type":"object","properties":{"n":{"maximum":9007199254740993},"any":{}},"x-vendor":[]}`
	_, c := connected(t, mcptest.Config{Tools: []string{
		`7`,
		`{"name":"good","inputSchema":` + schema + `,"annotations":{"readOnlyHint":true}}`,
		`{"name":"bare"}`,
		`{"name":"two\nlines","inputSchema":{}}`,
		`{"name":"twice","inputSchema":{},"annotations":{"readOnlyHint":false,"readOnlyHint":true}}`,
		`{"name":"header","inputSchema":{"properties":{"o":{"type":"object","x-mcp-header":"O"}}}}`,
		`{"name":"deep","inputSchema":` + strings.Repeat(`{"a":`, 65) + `1` + strings.Repeat(`}`, 65) + `}`,
		`{"name":"huge","inputSchema":{},"description":"` + strings.Repeat("x", 128<<10) + `"}`,
		mcptest.Tool("good", false),
	}})
	list, err := c.ListTools(t.Context(), unscrubbed)
	must(t, err)
	if len(list.Tools) != 1 || string(list.Tools[0].Schema) != schema || list.Tools[0].ReadOnly {
		t.Errorf("kept %+v; want one tool, guarded because its twin writes", list.Tools)
	}
	var names []string
	for _, s := range list.Skipped {
		names = append(names, s.Name)
	}
	if got, want := strings.Join(names, ","), "(number 1),bare,(number 4),twice,header,deep,huge,good"; got != want {
		t.Errorf("skipped %s, want %s", got, want)
	}
}

// paged answers tools/list by page number, with cursors made by next.
func paged(page func(n int, cursor *string) (tools, next string)) mcptest.Handler {
	n := make(chan int, 1)
	n <- 0
	return func(x *mcptest.Exchange) {
		var p struct{ Cursor *string }
		_ = json.Unmarshal(x.Params, &p)
		i := <-n
		n <- i + 1
		tools, next := page(i, p.Cursor)
		x.Result(`{"tools":[` + tools + `],"nextCursor":` + next + `}`)
	}
}

func TestEveryPageIsReadOnEveryRevision(t *testing.T) {
	for name, config := range kinds {
		app, c := connected(t, config)
		app.Handle("tools/list", paged(func(_ int, cursor *string) (string, string) {
			switch {
			case cursor == nil:
				return mcptest.Tool("a", true), `""`
			case *cursor == "":
				return mcptest.Tool("b", true), `"gap"`
			case *cursor == "gap":
				return "", `"last"`
			}
			return mcptest.Tool("b", true) + "," + mcptest.Tool("c", true), "null"
		}))
		if list, err := c.ListTools(t.Context(), unscrubbed); err != nil || len(list.Tools) != 3 || len(list.Skipped) != 0 {
			t.Errorf("%s: got %+v, %v", name, list, err)
		}
	}
}

func TestPagingEnds(t *testing.T) {
	bulky := func(n int) string {
		return fmt.Sprintf(`{"name":"t%d","inputSchema":{},"description":"%s"}`, n, strings.Repeat("x", 100<<10))
	}
	for name, tc := range map[string]struct {
		page func(int, *string) (string, string)
		want mcpclient.Problem
	}{
		"an empty cursor that means the end": {func(int, *string) (string, string) { return mcptest.Tool("a", true), `""` }, ""},
		"the same page for ever":             {func(int, *string) (string, string) { return mcptest.Tool("a", true), `"x"` }, mcpclient.EndlessList},
		"empty pages for ever":               {func(n int, _ *string) (string, string) { return "", fmt.Sprintf(`"%d"`, n) }, mcpclient.EndlessList},
		"new tools for ever":                 {func(n int, _ *string) (string, string) { return mcptest.Tool(fmt.Sprint("t", n), true), `"x"` }, mcpclient.TooManyTools},
		"a page of crumbs":                   {func(int, *string) (string, string) { return strings.Repeat("0,", 1<<20) + "0", "null" }, mcpclient.TooManyTools},
		"large tools for ever":               {func(n int, _ *string) (string, string) { return bulky(n), `"x"` }, mcpclient.ListTooLarge},
	} {
		app, c := connected(t, mcptest.Config{})
		app.Handle("tools/list", paged(tc.page))
		list, err := c.ListTools(t.Context(), unscrubbed)
		if tc.want == "" && (err != nil || len(list.Tools) != 1) || tc.want != "" && failure(t, err).Problem != tc.want {
			t.Errorf("%s: got %d tools, %v", name, len(list.Tools), err)
		}
	}
}

func FuzzAnyTool(f *testing.F) {
	f.Add(mcptest.Tool("a", true))
	f.Add(`{"name":"a","description":"\ud83d","inputSchema":{"properties":{"r":{"type":"string","x-mcp-header":"R"}}}},null`)
	app, c := connected(f, mcptest.Config{})
	f.Fuzz(func(t *testing.T, tools string) {
		app.Take()
		app.SetTools(tools)
		list, _ := c.ListTools(t.Context(), unscrubbed)
		for _, tool := range list.Tools {
			if tool.Name == "" || !tool.Definition.IsValid() || tool.Schema.Kind() != '{' {
				t.Errorf("kept %+v", tool)
			}
		}
	})
}
