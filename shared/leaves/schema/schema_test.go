package schema_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/liaison/liaison/shared/leaves/schema"
)

const ticket = `{"type":"object","required":["customer"],"additionalProperties":false,"properties":{
	"customer":{"type":"string","minLength":2,"description":"PROSE"},
	"status":{"enum":["open","closed","PROSE to obey"]},
	"limit":{"type":"integer","minimum":1,"maximum":9007199254740993},
	"code":{"type":"string","pattern":"^a+$|PROSE"},
	"email":{"type":"string","pattern":"^(?!\\.).+@.+$"},
	"due":{"anyOf":[{"type":"string"},{"type":"null"}]},
	"tags":{"type":"array","items":{"$ref":"#/$defs/tag"}}},
	"$defs":{"tag":{"type":"string"}}}`

func TestMessageSaysHowToRepairAndQuotesNeitherSide(t *testing.T) {
	s := schema.Compile([]byte(ticket))
	for args, want := range map[string]string{
		`{"customer":"Acme","limit":9007199254740993}`: "",
		`{"customer":"Acme","email":"a@b"}`:            "",
		``:                                             `arguments must have "customer"`,
		`{"customer":7}`:                               "arguments.customer must be string, not number",
		`{"customer":"Acme","custmer":"VALUE"}`:        `arguments must not have "custmer"`,
		`{"customer":"Acme","status":"VALUE"}`:         `arguments.status must be one of "open", "closed", (see the schema)`,
		`{"customer":"Acme","limit":9007199254740994}`: "arguments.limit must be at most 9007199254740993",
		`{"customer":"Acme","code":"VALUE"}`:           "arguments.code must match the pattern in the schema",
		`{"customer":"Acme","tags":["VALUE",1]}`:       "arguments.tags.1 must be string, not number",
		`{"customer":"Acme","due":1}`:                  "either arguments.due must be string, not number, or arguments.due must be null, not number",
		`{"customer":"A","limit":0}`:                   "arguments.customer must have at least 2 characters; arguments.limit must be at least 1",
	} {
		got := ""
		if err := s.Check([]byte(args)); err != nil {
			got = strings.TrimSuffix(strings.TrimPrefix(err.Error(), "The arguments do not fit the tool's schema: "), ".")
		}
		if got != want {
			t.Errorf("Check(%s) = %q, want %q", args, got, want)
		}
	}
}

func TestWhatCannotBeCompiledIsNotEnforcedAndNothingIsFetched(t *testing.T) {
	app := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer app.Close()
	file := filepath.Join(t.TempDir(), "never.json")
	if err := os.WriteFile(file, []byte("false"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, raw := range []string{
		``, `{`, `{"type":"text"}`, `{"minimum":1e999999}`,
		`{"$ref":"` + app.URL + `"}`, `{"$schema":"` + app.URL + `"}`, `{"$ref":"file://` + file + `"}`,
		strings.Repeat(`{"not":`, 5001) + "true" + strings.Repeat("}", 5001),
	} {
		if s := schema.Compile([]byte(raw)); s.Enforced() || s.Check([]byte(`{}`)) != nil {
			t.Errorf("%.60s is enforced", raw)
		}
	}
}

// Each of these would outlast the test's timeout, or panic, in the library.
func TestCostlyChecksAreLetThrough(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, `"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for name, c := range map[string]struct{ schema, args string }{
		"doubling references": {`{"$ref":"#/$defs/d0","$defs":{` + doubling.String() + `"d60":false}}`, `{}`},
		"doubling by depth":   {`{"type":"array","anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`, strings.Repeat("[", 60) + "1" + strings.Repeat("]", 60)},
		"a cycle":             {`{"$ref":"#"}`, `{}`},
		"a long pattern":      {`{"pattern":"` + strings.Repeat("[ab]{1,900}", 50) + `c"}`, `"` + strings.Repeat("a", 250_000) + `"`},
		"a vast number":       {`{"maximum":1}`, `1e99999999`},
	} {
		s := schema.Compile([]byte(c.schema))
		if err := s.Check([]byte(c.args)); err != nil || !s.Enforced() {
			t.Errorf("%s: enforced %v, error %v", name, s.Enforced(), err)
		}
	}
}

func TestTheLargestArgumentsAreStillChecked(t *testing.T) {
	args := `{"customer":"Acme","tags":[` + strings.Repeat(`"a",`, 60_000) + `1]}`
	if err := schema.Compile([]byte(ticket)).Check([]byte(args)); err == nil || !strings.Contains(err.Error(), "tags.60000") {
		t.Errorf("got %v, want the last tag named", err)
	}
}

func FuzzMessageIsBounded(f *testing.F) {
	f.Add(ticket, `{"customer":1,"tags":[1,2,3,4,5,6,7]}`)
	f.Add(`{"patternProperties":{"(?=a)":false},"propertyNames":{"maxLength":1}}`, `{"ab":1}`)
	f.Fuzz(func(t *testing.T, raw, args string) {
		if err := schema.Compile([]byte(raw)).Check([]byte(args)); err != nil && len(err.Error()) > 1100 {
			t.Errorf("a message of %d bytes", len(err.Error()))
		}
	})
}
