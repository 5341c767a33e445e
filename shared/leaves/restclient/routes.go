package restclient

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Routes finds the documented operation that a request is for. The zero value
// has none. Once filled, it is safe for concurrent use and worth keeping.
type Routes struct {
	byMethod map[string][]route
}

type route struct {
	id int
	pattern
}

// Add adds an operation under an id of the caller's, such as its index in a list.
func (r *Routes) Add(id int, method, template string) {
	if r.byMethod == nil {
		r.byMethod = map[string][]route{}
	}
	r.byMethod[method] = append(r.byMethod[method], route{id, parsePattern(template)})
}

// Match is what a request may be, among the documented operations.
type Match struct {
	// ID is the operation that the request is, if Found.
	ID    int
	Found bool
	// Sure says that every server splits the path in the same way. Only then
	// may the operation's badge loosen the request.
	Sure bool
	// Maybe lists the others that the app could take it for. The request must
	// be at least as guarded as each of them.
	Maybe []int
}

// Match finds the operation for t. As in OpenAPI, /users/me goes before /users/{id}.
func (r *Routes) Match(t Target) Match {
	var m Match
	routes := r.byMethod[t.Method]
	if exact := best(routes, func(rt route) bool { return fits(rt.strict, t.strict) }); len(exact) > 0 {
		m = Match{ID: exact[0], Found: true, Sure: t.plain, Maybe: exact[1:]}
	}
	if t.Method == http.MethodHead {
		routes = slices.Concat(routes, r.byMethod[http.MethodGet])
	}
	for _, reading := range t.loose {
		ids := best(routes, func(rt route) bool { return fits(rt.loose, reading) })
		if len(ids) == 0 && !m.Found {
			// A last parameter often takes slashes, as in /contents/{path}.
			ids = best(routes, func(rt route) bool {
				n := len(rt.loose)
				return n > 0 && n < len(reading) && rt.loose[n-1] == "*" && fits(rt.loose, reading[:n])
			})
		}
		for _, id := range ids {
			if (!m.Found || id != m.ID) && !slices.Contains(m.Maybe, id) {
				m.Maybe = append(m.Maybe, id)
			}
		}
	}
	return m
}

func fits(globs, segments []string) bool { return slices.EqualFunc(globs, segments, matchGlob) }

// best returns the most specific of the routes that fit; several if they tie.
func best(routes []route, fit func(route) bool) []int {
	var ids []int
	var top route
	for _, rt := range routes {
		if !fit(rt) {
			continue
		}
		switch order := slices.CompareFunc(rt.strict, top.strict, bySpecificity); {
		case ids == nil || order > 0:
			ids, top = []int{rt.id}, rt
		case order == 0:
			ids = append(ids, rt.id)
		}
	}
	return ids
}

// bySpecificity puts a literal above a glob, and {id}:cancel above {id}.
func bySpecificity(a, b string) int {
	rank := func(glob string) int {
		if !strings.Contains(glob, "*") {
			return maxPathBytes
		}
		return len(glob) - strings.Count(glob, "*")
	}
	return cmp.Compare(rank(a), rank(b))
}
