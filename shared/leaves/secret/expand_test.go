package secret_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
)

var variables = []secret.Variable{
	{Name: "KEY", Value: secret.New("key-value"), Allow: []api.Place{api.PlaceHeader}},
	{Name: "NESTED", Value: secret.New("<${KEY}>"), Allow: []api.Place{api.PlaceHeader, api.PlaceBody}},
}

func TestACredentialGoesOnlyWhereItIsAllowed(t *testing.T) {
	for _, c := range []struct {
		place               api.Place
		text, want, refusal string
	}{
		{api.PlaceHeader, "Bearer ${KEY}", "Bearer key-value", ""},
		{api.PlaceHeader, "${NESTED}${KEY}", "<${KEY}>key-value", ""},
		{api.PlaceHeader, "$${KEY} $${HOME} $5 ${ ${}", "${KEY} ${HOME} $5 ${ ${}", ""},
		{api.PlaceHeader, "${key}", "", "This connection has: ${KEY}, ${NESTED}."},
		{api.PlaceQuery, "${KEY}", "", "KEY may not go in the query"},
		{api.PlacePath, "/${NESTED}", "", "NESTED may not go in the path"},
		{api.PlaceBody, "see ${KEY}", "", "KEY may not go in the body"},
		{api.PlaceBody, "${HOME} $${price} $${KEY}", "${HOME} $${price} ${KEY}", ""},
	} {
		got, err := secret.NewExpander(variables).Text(c.text, c.place)
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q in the %s: got %q, %v", c.text, c.place, got, err)
		}
	}
}

func TestJSONKeepsEveryOtherByte(t *testing.T) {
	e := secret.NewExpander(variables)
	got, err := e.JSON([]byte(`{"n": 1.50, "a": ["\u0024{NESTED}", "\u0041$"]}`))
	if want := `{"n": 1.50, "a": ["<${KEY}>", "\u0041$"]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if e.Uses() != "NESTED@body" {
		t.Errorf("uses: %q", e.Uses())
	}
	for _, raw := range []string{`{"${NESTED}": 1}`, `["\u0024\u007bKEY}"]`, `["` + strings.Repeat("${NESTED}", 40000) + `"]`} {
		if _, err := secret.NewExpander(variables).JSON([]byte(raw)); err == nil {
			t.Errorf("%.40s was accepted", raw)
		}
	}
}

func TestNoValueAltersTheStructureOfJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := values.Draw(t, "value")
		e := secret.NewExpander([]secret.Variable{{Name: "V", Value: secret.New(value), Allow: []api.Place{api.PlaceBody}}})
		raw, err := e.JSON([]byte(`{"a":"<${V}>","b":"x"}`))
		var got map[string]string
		if err != nil || json.Unmarshal(raw, &got) != nil || !cmp.Equal(got, map[string]string{"a": "<" + value + ">", "b": "x"}) {
			t.Fatalf("got %s, %v", raw, err)
		}
	})
}

func TestAValueShowsOnlyWhenSealed(t *testing.T) {
	v := variables[0]
	var shown bytes.Buffer
	fmt.Fprintf(&shown, "%v %+[1]v %#[1]v %[2]s %[2]q %[2]x %+[3]v", v, v.Value, struct{ hidden secret.Value }{v.Value})
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "value", v.Value, "variable", v)
	if strings.Contains(shown.String(), "key-value") {
		t.Errorf("shown: %s", &shown)
	}
	if _, err := json.Marshal(v); err == nil {
		t.Error("a Variable was marshalled")
	}
	sealed, err := secret.MarshalForSealing(v)
	var back secret.Variable
	if err != nil || json.Unmarshal(sealed, &back) != nil || back.Value.Reveal() != "key-value" {
		t.Errorf("round trip: %s, %v", sealed, err)
	}
}

func TestPastedCredentialsAreForgivenAndBadOnesExplained(t *testing.T) {
	v, err := secret.NewVariable(" ${KEY} ", "\ufeffbearer  key-value\r\n", nil)
	if err != nil || v.Name != "KEY" || v.Value.Reveal() != "key-value" || !slices.Equal(v.Allow, []api.Place{api.PlaceHeader}) {
		t.Errorf("got %+v, %v", v, err)
	}
	for _, c := range []struct {
		name, value string
		place       api.Place
		want        string
	}{
		{"sk-live-1", "key-value", api.PlaceHeader, "letters, digits"},
		{"KEY", "sk-live", api.PlaceHeader, "shorter than 8"},
		{"KEY", "sk-live\r\nX: y", api.PlaceHeader, "line break"},
		{"KEY", "sk-live-1", "cookie", "header, query, path and body"},
	} {
		_, err := secret.NewVariable(c.name, c.value, []api.Place{c.place})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "sk-live") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func FuzzTextNeverPutsAHeaderCredentialInABody(f *testing.F) {
	f.Add("$$${KEY}${${KEY}}")
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := secret.NewExpander(variables).Text(text, api.PlaceBody)
		if strings.Count(got, "key-value") > strings.Count(text, "key-value") {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
