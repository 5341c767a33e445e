package restclient_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a seed on the command line wins
	_ = flag.Set("rapid.checks", "3000")
	os.Exit(m.Run())
}

const base = "https://api.example/v1"

// build takes a step as far as the request that would be sent.
func build(a restclient.API, step api.Step) (*http.Request, error) {
	if a.Base == nil {
		a.Base, _ = url.Parse(base)
	}
	target, err := restclient.Resolve(a.Base.String(), step.Method, step.Path)
	if err != nil {
		return nil, err
	}
	req, err := a.Build(target, step)
	if err != nil {
		return nil, err
	}
	return req.HTTP(context.Background())
}

func TestPathsGoUnderTheBase(t *testing.T) {
	for path, want := range map[string]string{
		"/invoices":                          "/v1/invoices",
		" invoices/ \n":                      "/v1/invoices/",
		"":                                   "/v1",
		"/files/a b/é.txt":                   "/v1/files/a%20b/%C3%A9.txt",
		"/projects/a%2Fb":                    "/v1/projects/a%2Fb",
		"/compare/a...b":                     "/v1/compare/a...b",
		"/jobs/1:cancel":                     "/v1/jobs/1:cancel",
		"/go?to=https://a.example/../b":      "/v1/go?to=https://a.example/../b",
		"HTTPS://API.example:443/v1/x?z=1&a": "/v1/x?z=1&a",
	} {
		req, err := build(restclient.API{}, api.Step{Method: "get", Path: path})
		if err != nil || req.URL.String() != "https://api.example"+want {
			t.Errorf("%q: got %v, %v", path, req, err)
		}
	}
}

func TestPathsThatLeaveTheBaseOrHideTheirMeaningAreRefused(t *testing.T) {
	for _, path := range []string{
		"/../admin", "/a/../../admin", "/%2e%2e/admin", "/%252e%252e/admin", `/..\admin`, "/..%2fadmin", "/..;/admin", "/..%00/admin",
		"/．．/admin", "/%c0%ae%c0%ae/admin", "/.. /admin", "//other.example/v1", "https://other.example/v1/x", "http://api.example/v1/x",
		"https://api.example/v10/x", "https://api.example/", "https://api.example@other.example/v1", "https://u@api.example/v1",
		"https://api.example/v1/../admin", "/a#b", "/a\r\nHost: b", "/100%", "/invoices/{id}", strings.Repeat("/a", 200),
	} {
		if req, err := build(restclient.API{}, api.Step{Method: "GET", Path: path}); err == nil {
			t.Errorf("%q gave %s", path, req.URL)
		}
	}
}

func TestANextPageFitsABaseWithAMaskedSegment(t *testing.T) {
	target, err := restclient.Resolve("https://api.example/***/v1?key=***", "GET", "https://api.example/[redacted]/v1/x?page=2")
	if err != nil || target.Path != "/x" {
		t.Errorf("got %q, %v", target.Path, err)
	}
}

// readings are what servers of various leniency make of a request's path.
func readings(escaped string) []string {
	all := []string{path.Clean(escaped)}
	for range 3 {
		escaped, _ = url.PathUnescape(escaped)
		if escaped == "" {
			break
		}
		segments := strings.Split(strings.NewReplacer(`\`, "/", "．", ".", "／", "/").Replace(escaped), "/")
		for i := range segments {
			segments[i], _, _ = strings.Cut(segments[i], ";")
		}
		all = append(all, path.Clean(escaped), path.Clean(strings.Join(segments, "/")))
	}
	return all
}

func checkStaysUnderBase(t interface{ Fatalf(string, ...any) }, path string) {
	req, err := build(restclient.API{}, api.Step{Method: "GET", Path: path})
	if err != nil {
		return
	}
	for _, reading := range readings(req.URL.EscapedPath()) {
		if req.URL.Scheme != "https" || req.Host != "api.example" || req.URL.User != nil || !strings.HasPrefix(reading+"/", "/v1/") {
			t.Fatalf("%q gave %s, read as %s", path, req.URL, reading)
		}
	}
}

func TestNoPathLeavesTheBase(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"/", "/", "/", ".", "..", "a", "v1", "%2e", "%2E", "%2f", "%5c", "%25", "2e", `\`, ";", "?", "@", ":", " ", "．", "／",
		base, "https://", "other.example",
	})
	rapid.Check(t, func(t *rapid.T) {
		checkStaysUnderBase(t, strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "path"), ""))
	})
}

func FuzzNoPathLeavesTheBase(f *testing.F) {
	f.Add("/a/%2e%2e;/b?c")
	f.Add(base + "/a")
	f.Fuzz(func(t *testing.T, path string) { checkStaysUnderBase(t, path) })
}

func resolve(t interface{ Fatal(...any) }, request string) restclient.Target {
	method, path, _ := strings.Cut(request, " ")
	target, err := restclient.Resolve(base, method, path)
	if err != nil {
		t.Fatal(request, err)
	}
	return target
}

func TestNoSpellingSlipsPastAGuard(t *testing.T) {
	rules := []api.AccessRule{{Method: "*", Path: "/**", Access: api.ReadOnly}, {Method: "GET", Path: "/jobs/*/run", Access: api.Off}}
	var routes restclient.Routes
	routes.Add(7, "GET", "/jobs/{id}/run")
	rapid.Check(t, func(t *rapid.T) {
		spelled := rapid.SampledFrom([]string{"GET ", "HEAD ", "get " + base}).Draw(t, "start")
		for i, segment := range []string{"jobs", "12", "run"} {
			spelled += rapid.SampledFrom([]string{"/", "//", "%2F", "%252f", `\`, "/;x/"}[:min(6, 1+5*i)]).Draw(t, "slash")
			for _, c := range segment {
				spelled += rapid.SampledFrom([]string{
					string(c), strings.ToUpper(string(c)), fmt.Sprintf("%%%02x", c), fmt.Sprintf("%%25%02X", c), string(c + 0xFEE0),
				}).Draw(t, "letter")
			}
			spelled += rapid.SampledFrom([]string{"", "", ";v=1", "%20", "."}).Draw(t, "tail")
		}
		target := resolve(t, spelled+rapid.SampledFrom([]string{"", "/", ".json", "?a=b", "%00", "%3F/x"}).Draw(t, "end"))
		if rule, _ := restclient.Rule(rules, target); rule.Access != api.Off {
			t.Fatalf("%s is %s", target.Path, rule.Access)
		}
		if m := routes.Match(target); !m.Found && !slices.Contains(m.Maybe, 7) {
			t.Fatalf("%s is not taken for the operation", target.Path)
		}
	})
}

func TestTheMostGuardedRuleWinsExceptOverANarrowerOne(t *testing.T) {
	rules := []api.AccessRule{
		{Method: "*", Path: "/admin/*", Access: api.Off},
		{Method: "GET", Path: "/admin/status", Access: api.ReadOnly},
		{Method: "POST", Path: "/{kind}/search", Access: api.ReadOnly},
		{Method: "GET", Path: "/**/send-*", Access: api.NeedsApproval},
	}
	for request, want := range map[string]api.Access{
		"GET /admin/users/1":       api.Off,
		"GET /admin/status":        api.ReadOnly,
		"GET /admin/STATUS":        api.Off,
		"DELETE /admin/status":     api.Off,
		"POST /invoices/search":    api.ReadOnly,
		"POST /admin/search":       api.Off,
		"POST /invoices/Search":    "",
		"POST /void%2F1/search":    "",
		"POST /void;/search":       "",
		"POST /invoices/search/x":  "",
		"GET /a/b/send-reminder":   api.NeedsApproval,
		"GET /a/b/resend-reminder": "",
	} {
		for range 2 {
			if rule, _ := restclient.Rule(rules, resolve(t, request)); rule.Access != want {
				t.Errorf("%s is %q, want %q", request, rule.Access, want)
			}
			slices.Reverse(rules)
		}
	}
}

func TestARequestMatchesItsMostSpecificOperation(t *testing.T) {
	var routes restclient.Routes
	for id, template := range []string{"/users/{id}", "/users/me", "/users/{id}:undelete", "/files/{path}"} {
		routes.Add(id, "GET", template)
	}
	for request, want := range map[string]string{
		"GET /users/7":          "{0 true true []}",
		"GET /users/me":         "{1 true true []}",
		"GET /users/ME":         "{0 true true [1]}",
		"GET /users/7:undelete": "{2 true true []}",
		"GET /users/a%2Fb":      "{0 true false []}",
		"GET /files/a/b":        "{0 false false [3]}",
		"POST /users/7":         "{0 false false []}",
	} {
		if got := fmt.Sprint(routes.Match(resolve(t, request))); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func TestARuleThatCouldNotWorkIsRefused(t *testing.T) {
	if rule, err := restclient.CheckRule(api.AccessRule{Method: " post", Path: "search ", Access: api.ReadOnly}); err != nil || rule.Method+rule.Path != "POST/search" {
		t.Errorf("got %v, %v", rule, err)
	}
	for _, path := range []string{"", base + "/x", "/x?action=delete", "/a/../b", "/a//b"} {
		if _, err := restclient.CheckRule(api.AccessRule{Method: "GET", Path: path, Access: api.Off}); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}
