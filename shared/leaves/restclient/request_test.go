package restclient_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// post reads the fields of a step that is a POST to /x unless they say otherwise.
func post(t interface{ Fatal(...any) }, fields string) api.Step {
	step := api.Step{Method: "POST", Path: "/x"}
	if err := json.Unmarshal([]byte("{"+fields+"}"), &step); err != nil {
		t.Fatal(fields, err)
	}
	return step
}

func connected() restclient.API {
	address, _ := url.Parse(base + "?v=2")
	return restclient.API{
		Base:      address,
		Headers:   http.Header{"X-Tenant": {"acme"}, "Authorization": {"Bearer own-token"}},
		Query:     url.Values{"key": {"own-key"}},
		Variables: []secret.Variable{{Name: "KEY", Value: secret.New("key-value"), Allow: []api.Place{api.PlaceHeader}}},
	}
}

func TestStepsAreEncodedAsServersExpect(t *testing.T) {
	for fields, want := range map[string]string{
		`"query":{"tag":["a b",2],"n":1.50,"none":null}`:                                   `n=1.50&tag=a%20b&tag=2&v=2&key=own-key  `,
		`"path":"/x?page=2&key=[redacted]&v=2&n=1","query":{"n":3}`:                        `page=2&n=3&v=2&key=own-key  `,
		`"body":{"id": 12345678901234567890, "cmd":"${HOME}"}`:                             `v=2&key=own-key application/json {"id": 12345678901234567890, "cmd":"${HOME}"}`,
		`"body_type":"form","body":{"a":{"b":"c d","e":[1,{"f":null}]},"g[]":[1,2]}`:       `v=2&key=own-key application/x-www-form-urlencoded a%5Bb%5D=c+d&a%5Be%5D%5B0%5D=1&a%5Be%5D%5B1%5D%5Bf%5D=&g%5B%5D=1&g%5B%5D=2`,
		`"headers":{"content-type":"application/x-www-form-urlencoded"},"body":{"a":true}`: `v=2&key=own-key application/x-www-form-urlencoded a=true`,
		`"headers":{"Content-Type":"text/csv"},"body":"a,b"`:                               `v=2&key=own-key text/csv a,b`,
		`"body_type":"text","body":"hi"`:                                                   `v=2&key=own-key text/plain; charset=utf-8 hi`,
		`"method":"GET","body":null,"headers":{"Authorization":"Bearer ${KEY}"}`:           `v=2&key=own-key  `,
	} {
		req, err := build(connected(), post(t, fields))
		if err != nil {
			t.Errorf("%s: %v", fields, err)
			continue
		}
		body, _ := io.ReadAll(req.Body)
		if got := fmt.Sprintf("%s %s %s", req.URL.RawQuery, req.Header.Get("Content-Type"), body); got != want || req.Header.Get("X-Tenant") != "acme" {
			t.Errorf("%s:\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestAStepCannotOverrideItsMethodItsHostOrTheConnection(t *testing.T) {
	for fields, want := range map[string]string{
		`"method":"TRACE"`:                              "method must be",
		`"headers":{"Host":"other.example"}`:            "cannot be set",
		`"headers":{"X_Forwarded_Host":"a"}`:            "cannot be set",
		`"headers":{"X-Original-URL":"/admin"}`:         "cannot be set",
		`"headers":{"Accept-Encoding":"br"}`:            "cannot be set",
		`"headers":{"X-HTTP-Method-Override":"DELETE"}`: "override the request's method",
		`"query":{"_method":"DELETE"}`:                  "override the request's method",
		`"path":"/x?%5Fmethod=DELETE"`:                  "override the request's method",
		`"body":{"a":1,"_method":"DELETE"}`:             "override the request's method",
		`"body_type":"form","body":{"_method":"PUT"}`:   "override the request's method",
		`"headers":{"Content-Type":"application/x-www-form-urlencoded"},"body":"a=1&_method=PUT"`:                  "override the request's method",
		`"headers":{"Content-Type":"application/x-www-form-urlencoded"},"body_type":"json","body":"&_method=PUT&"`: "says otherwise",
		`"headers":{"x-tenant":"globex"}`:               "sets the header X-Tenant",
		`"query":{"key":"mine"}`:                        "sets the query key",
		`"headers":{"A":"1","a":"2"}`:                   "twice",
		`"headers":{"A":"1\r\nB: 2"}`:                   "line break",
		`"path":"/x?token=[redacted]"`:                  "Give that key again",
		`"path":"/x?q=${KEY}"`:                          "may not go in the query",
		`"path":"/${KEY}"`:                              "may not go in the path",
		`"body_type":"form","body":{"a":["${KEY}"]}`:    "may not go in the body",
		`"method":"GET","body":{}`:                      "has no body",
		`"body":"` + strings.Repeat("a", 256<<10) + `"`: "256 KiB",
		`"body_type":"form","body":{"` + strings.Repeat("a", 100<<10) + `":[1,2,3,4]}`: "256 KiB",
	} {
		if _, err := build(connected(), post(t, fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %q", fields, err, want)
		}
	}
}

// received is a request as a server parses it from the wire.
type received struct {
	Method, Host string
	Segments     []string
	Query        url.Values
	Headers      http.Header
	Fields       url.Values
}

func receive(t *rapid.T, req *http.Request) received {
	var wire bytes.Buffer
	if err := req.Write(&wire); err != nil {
		t.Fatal(err)
	}
	reader := bufio.NewReader(&wire)
	r, err := http.ReadRequest(reader)
	if err != nil {
		t.Fatal(err)
	}
	got := received{Method: r.Method, Host: r.Host, Query: r.URL.Query(), Headers: r.Header, Fields: url.Values{}}
	for segment := range strings.SplitSeq(r.URL.EscapedPath(), "/") {
		segment, _ = url.PathUnescape(segment)
		got.Segments = append(got.Segments, segment)
	}
	body, _ := io.ReadAll(r.Body)
	switch r.Header.Get("Content-Type") {
	case "application/json":
		err = json.Unmarshal(body, &got.Fields)
	case "text/xml":
		var element struct {
			A []string `xml:"a"`
		}
		err = xml.Unmarshal(body, &element)
		got.Fields["a"] = element.A
	default:
		got.Fields, err = url.ParseQuery(string(body))
	}
	if err != nil || reader.Buffered() > 0 {
		t.Fatalf("the body %q does not parse: %v", body, err)
	}
	for _, name := range []string{"Accept", "User-Agent", "Content-Type", "Content-Length"} {
		got.Headers.Del(name)
	}
	return got
}

func TestNoCredentialValueAltersTheStructureOfARequest(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "/", "..", "?", "#", "&", "=", ";", "+", "%", "%2F", " ", `"`, `\`, "<", "</a>", "\r\n", "${V}", "[", ":", "@"})
	bodies := rapid.SampledFrom([]string{
		`"body":{"a":["${V}"]}`,
		`"body_type":"form","body":{"a":"${V}"}`,
		`"body_type":"text","body":"{\"a\":[\"${V}\"]}","headers":{"Content-Type":"application/json"}`,
		`"body":"a=${V}","headers":{"Content-Type":"application/x-www-form-urlencoded"}`,
		`"body":"<r><a>${V}</a></r>","headers":{"Content-Type":"text/xml"}`,
	})
	rapid.Check(t, func(t *rapid.T) {
		value := "k" + strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "value"), "") + "k"
		step := post(t, `"path":"/a/${V}/b?p=${V}","query":{"q":"${V}"},"headers":{"X-Key":"${V}"},`+bodies.Draw(t, "body"))
		everywhere := []api.Place{api.PlaceHeader, api.PlaceQuery, api.PlacePath, api.PlaceBody}
		req, err := build(restclient.API{Variables: []secret.Variable{{Name: "V", Value: secret.New(value), Allow: everywhere}}}, step)
		if err != nil {
			if !strings.Contains(value, "\r\n") && !strings.Contains(value, "..") || strings.Contains(err.Error(), value) {
				t.Fatalf("%q: %v", value, err)
			}
			return
		}
		want := received{
			Method: "POST", Host: "api.example", Segments: []string{"", "v1", "a", value, "b"},
			Query: url.Values{"p": {value}, "q": {value}}, Headers: http.Header{"X-Key": {value}}, Fields: url.Values{"a": {value}},
		}
		if diff := cmp.Diff(want, receive(t, req)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestRepliesKeepTheirContentAndLoseTheirSecrets(t *testing.T) {
	scrub := secret.NewScrubber(secret.New("key-value"))
	deep := strings.Repeat("[", 65) + strings.Repeat("]", 65)
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "\ufeff" + `{"n":1e400,"k":"key\u002dvalue"}` + "\n", `{"n":1e400,"k":"[redacted]"}`},
		{"application/problem+json", `12`, `12`},
		{"text/plain", `[1]`, `[1]`},
		{"text/plain", `12`, `"12"`},
		{"application/json", `{"a":1,"a":2}`, `"{\"a\":1,\"a\":2}"`},
		{"application/json", deep, `"` + deep + `"`},
		{"text/html; charset=iso-8859-1", "caf\xe9 key-value", `"café [redacted]"`},
		{"text/plain", "\xff\xfek\x00e\x00y\x00-\x00v\x00a\x00l\x00u\x00e\x00", `"[redacted]"`},
		{"application/pdf", "\x00\xffkey-value", `"AP9bcmVkYWN0ZWRd","encoding":"base64"`},
		{"application/json", "", `null`},
	} {
		header := http.Header{
			"Content-Type": {c.contentType}, "Link": {"<?key=key-value>", "<b>"}, "Retry-After": {"3"}, "X-Next-Page": {"2"},
			"Set-Cookie": {"a=b"}, "X-Next-Cookie": {"a"}, "Server": {"x"},
		}
		want := fmt.Sprintf(`{"status":200,"headers":{"Content-Type":%q,"Link":"<?key=[redacted]>, <b>","Retry-After":"3","X-Next-Page":"2"},"body":%s}`, c.contentType, c.want)
		if got := restclient.Result(200, header, []byte(c.body), scrub); string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestQueryValuesTakeTheirDeclaredTypesForChecking(t *testing.T) {
	const schema = `{"properties":{"query":{"properties":{"n":{"type":"integer"},"ids":{"type":"array","items":{"type":"integer"}},"s":{"type":"string"}}}}}`
	for fields, want := range map[string]string{
		`"query":{"n":"5"}`:                     `{"query":{"n":5}}`,
		`"path":"/x?n=five"`:                    `{"query":{"n":"five"}}`,
		`"query":{"ids":1}`:                     `{"query":{"ids":[1]}}`,
		`"query":{"s":5},"body":{"a":1}`:        `{"query":{"s":"5"},"body":{"a":1},"body_type":"json"}`,
		`"path":"` + base + `/x?cursor=opaque"`: ``,
		`"body_type":"text","body":"hi"`:        ``,
	} {
		step := post(t, fields)
		if got, _ := restclient.Arguments(step, resolve(t, "POST "+step.Path), []byte(schema)); string(got) != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}
