package openapi

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// mount says where a document's paths lie relative to the base URL.
//
// A document's paths follow its server's, and admins give as the base URL that
// server, its bare host, something deeper, or a server of their own.
type mount struct {
	server server
	// strip is what to take off the front of a path. It is empty where the base
	// URL simply stands in for the server.
	strip []string
	// whole says that the server's path goes in front first.
	whole bool
}

type server struct {
	host string // empty for a relative address
	path []string
}

func (r *reader) mount(paths []member) mount {
	m := mount{server: server{strings.ToLower(asText(r.root.get("host"))), segments(asText(r.root.get("basePath")))}}
	base := segments(r.Base.Path)
	if listed := servers(r.root.get("servers")); len(listed) > 0 {
		m.server = listed[0]
		for _, s := range slices.Backward(listed) {
			if r.isBaseHost(s) && (!r.isBaseHost(m.server) || !slices.Equal(m.server.path, base)) {
				m.server = s
			}
		}
	}
	startsLikeBase := func(front []string) bool {
		return slices.ContainsFunc(paths, func(p member) bool {
			full := slices.Concat(front, segments(p.name))
			_, under := cutSegments(full, base)
			// A path that starts with a parameter would fit any base.
			return under && !strings.Contains(full[min(len(front), len(base)-1)], "{")
		})
	}
	switch {
	case len(base) == 0:
		m.whole = r.isBaseHost(m.server)
	case startsLikeBase(m.server.path):
		m.whole, m.strip = true, base
	case startsLikeBase(nil):
		m.strip = base
	}
	return m
}

func (r *reader) isBaseHost(s server) bool {
	return s.host == "" || strings.EqualFold(s.host, r.Base.Host)
}

// place returns an operation's path under the base URL, or why it has none.
func (m mount) place(r *reader, documented string, item, op *node) (path, reason string) {
	own := servers(op.get("servers"))
	if own == nil {
		own = servers(item.get("servers"))
	}
	if own != nil {
		i := slices.IndexFunc(own, func(s server) bool { return r.isBaseHost(s) || s.host == m.server.host })
		if i < 0 {
			return "", "another host serves it"
		}
		m.server = own[i]
	}
	full := segments(documented)
	if m.whole {
		full = slices.Concat(m.server.path, full)
	}
	rest, under := cutSegments(full, m.strip)
	if !under {
		return "", "it is not under the base URL"
	}
	path = "/" + strings.Join(rest, "/")
	if len(rest) > 0 && strings.HasSuffix(documented, "/") {
		path += "/"
	}
	return path, ""
}

// cutSegments removes prefix from a template, whose parameters fit anything.
func cutSegments(template, prefix []string) (rest []string, ok bool) {
	if len(template) < len(prefix) {
		return nil, false
	}
	return template[len(prefix):], slices.EqualFunc(template[:len(prefix)], prefix, func(t, p string) bool {
		return t == p || strings.Contains(t, "{")
	})
}

// servers reads a list of servers, with their variables at their defaults.
func servers(list jsontext.Value) []server {
	var all []server
	for _, m := range members(list) {
		s := asObject(m.value)
		var defaults []string
		for _, v := range members(s["variables"]) {
			defaults = append(defaults, "{"+v.name+"}", clip(asObject(v.value).text("default"), maxPathBytes))
		}
		if u, err := url.Parse(strings.NewReplacer(defaults...).Replace(clip(s.text("url"), maxPathBytes))); err == nil {
			path := segments(u.Path)
			if u.Host == "" && !strings.HasPrefix(u.Path, "/") && len(path) > 0 && strings.Contains(path[0], ".") {
				u.Host, path = strings.Trim(path[0], "."), path[1:] // written without its scheme
			}
			all = append(all, server{strings.ToLower(u.Host), path})
		}
	}
	return all
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}
