package restclient

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/liaison/liaison/shared/api"
)

// anyMethod is the method of a rule that takes them all.
const anyMethod = "*"

// maxPatternBytes bounds the work that one rule adds to every call.
const maxPatternBytes = 512

// otherPlaceholder matches /:id and /<id>, as many APIs' docs write /{id}.
var otherPlaceholder = regexp.MustCompile(`/(?::(\w+)|<([\w:-]+)>)`)

// CheckRule tidies a rule as an admin typed it, or says what is wrong with it.
func CheckRule(rule api.AccessRule) (api.AccessRule, error) {
	rule.Method, rule.Path = strings.ToUpper(strings.TrimSpace(rule.Method)), strings.TrimSpace(rule.Path)
	problem := ""
	switch {
	case rule.Method != anyMethod && !slices.Contains(methods, rule.Method):
		problem = "its method must be * or one of " + strings.Join(methods, ", ")
	case !slices.Contains(rule.Access.Values(), string(rule.Access)):
		problem = "its access must be one of " + strings.Join(rule.Access.Values(), ", ")
	case rule.Path == "" || strings.Contains(rule.Path, "://"):
		problem = "its path must be a pattern under the base URL, such as /invoices/*/void, or /** for every path"
	case len(rule.Path) > maxPatternBytes || strings.ContainsFunc(rule.Path, unicode.IsControl):
		problem = "its path must be one short line"
	case strings.ContainsAny(rule.Path, "?#"):
		problem = "a rule matches the path alone, so it cannot hold ? or #"
	case slices.ContainsFunc(split(rule.Path), func(s string) bool { return strings.Trim(s, ".") == "" }):
		problem = "its path cannot hold //, . or .."
	}
	if problem != "" {
		return rule, api.Errorf(api.CodeInvalid, "The rule for %.10s %.80q was not saved: %s.", rule.Method, rule.Path, problem)
	}
	rule.Path = otherPlaceholder.ReplaceAllString("/"+strings.TrimPrefix(rule.Path, "/"), "/{$1$2}")
	return rule, nil
}

// Rule returns the admin's rule that decides the badge of t, if any applies.
//
// In a pattern, * and {name} stand for one segment or part of one, and ** for
// any number of segments. Order does not matter: the most guarded rule wins,
// except over a narrower one that lies wholly inside it. A guard also takes
// every other spelling of its path, HEAD if it names GET, and everything below
// a final *.
func Rule(rules []api.AccessRule, t Target) (api.AccessRule, bool) {
	var hits []hit
	for _, rule := range rules {
		h := hit{AccessRule: rule}
		if !h.takesMethod(t.Method) {
			continue
		}
		h.pattern = parsePattern(rule.Path)
		if n := len(h.loose); h.guards() && n > 0 && h.loose[n-1] == "*" {
			h.loose = append(h.loose, anyDepth)
		}
		strict := matchSegments(h.strict, t.strict, matchGlob)
		h.sure = strict && t.plain
		if h.sure || h.guards() && (strict || slices.ContainsFunc(t.loose, h.takes)) {
			hits = append(hits, h)
		}
	}
	var winner api.AccessRule
	for _, h := range hits {
		excepted := slices.ContainsFunc(hits, func(inner hit) bool { return inner.sure && h.holds(inner) && !inner.holds(h) })
		if !excepted && Guardedness(h.Access) > Guardedness(winner.Access) {
			winner = h.AccessRule
		}
	}
	return winner, winner.Access != ""
}

// Guardedness orders badges: the higher, the more guarded.
func Guardedness(a api.Access) int {
	return slices.Index([]api.Access{api.ReadOnly, api.NeedsApproval, api.Off}, a)
}

// hit is a rule that a request meets; surely, if however it is read.
type hit struct {
	api.AccessRule
	pattern
	sure bool
}

func (h hit) guards() bool { return h.Access != api.ReadOnly }

func (h hit) takesMethod(method string) bool {
	return h.Method == anyMethod || h.Method == method || h.guards() && h.Method == http.MethodGet && method == http.MethodHead
}

func (h hit) takes(reading []string) bool { return matchSegments(h.loose, reading, matchGlob) }

// holds reports whether every request that inner takes is one that h takes.
func (h hit) holds(inner hit) bool {
	return h.takesMethod(inner.Method) && matchSegments(h.loose, inner.loose, func(outer, glob string) bool {
		return glob != anyDepth && matchGlob(outer, glob)
	})
}

// Sample is the target that stands for every request to a documented
// operation, so that Rule can give the operation's badge.
func Sample(method, template string) Target {
	p := parsePattern(template)
	return Target{Method: method, Path: template, spellings: spellings{p.strict, [][]string{p.loose}, true}}
}
