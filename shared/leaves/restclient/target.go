// Package restclient turns a call_api_endpoint step into an HTTP request, and
// the reply into a result. It does no I/O of its own.
//
// Servers disagree on what a path means: some decode it twice, ignore case, or
// take a backslash for a slash. So a path that any of them could read as
// leaving the base URL is refused, a guard holds if any of them could read the
// path as the guarded one, and a loosening holds only if all of them would.
package restclient

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// maxPathBytes is about the most that servers take in a request line.
const maxPathBytes = 16 << 10

// methods leaves out CONNECT, and TRACE, which echoes credentials.
var methods = []string{
	http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut,
	http.MethodPatch, http.MethodDelete, http.MethodOptions,
}

// Target is where a step goes, relative to the base URL.
type Target struct {
	// Method is in upper case.
	Method string
	// Path is percent-encoded, with any ${NAME} unresolved. It starts with a
	// slash, or is empty for the base URL itself.
	Path string

	query string // what followed a ? in the step's path
	spellings
}

// Resolve reads a step's method and path. The path is relative to base, with or
// without a leading slash, or is a whole address under base, such as a next
// page. Secret parts of base may be masked. Errors are *api.Error.
func Resolve(base, method, path string) (Target, error) {
	t := Target{Method: strings.ToUpper(strings.TrimSpace(method))}
	if !slices.Contains(methods, t.Method) {
		return Target{}, invalid("The method must be one of %s.", strings.Join(methods, ", "))
	}
	path = strings.TrimSpace(path)
	switch {
	case len(path) > maxPathBytes:
		return Target{}, api.Errorf(api.CodeTooLarge, "The path is longer than the limit of %d KiB.", maxPathBytes>>10)
	case strings.ContainsFunc(path, unicode.IsControl):
		return Target{}, invalid("The path holds a line break or another control character.")
	case strings.Contains(path, "#"):
		return Target{}, invalid("The path holds a #, and what follows one is never sent. Leave it out, or write it as %%23.")
	}
	path, t.query, _ = strings.Cut(path, "?")
	path, err := relative(base, path)
	if err != nil {
		return Target{}, err
	}
	if strings.Contains(decode(path), secret.Mask) {
		return Target{}, invalid("The path holds %s, where a secret was removed from a reply. Put the real value, or its ${NAME}, in its place.", secret.Mask)
	}
	if t.Path, err = encodePath(path); err != nil {
		return Target{}, err
	}
	if t.spellings, err = spell(t.Path); err != nil {
		return Target{}, err
	}
	return t, nil
}

// DefaultAccess is the badge of a request of which an admin has said nothing.
func DefaultAccess(method string) api.Access {
	if method == http.MethodGet || method == http.MethodHead {
		return api.ReadOnly
	}
	return api.NeedsApproval
}

// relative strips base from a whole address. The request is later built on the
// stored base URL, so nothing of the address but its tail is ever used.
func relative(base, path string) (string, error) {
	scheme, rest, absolute := strings.Cut(path, "://")
	if !absolute || strings.Contains(scheme, "/") {
		if strings.HasPrefix(path, "//") {
			return "", errOutside
		}
		if path != "" && path[0] != '/' {
			path = "/" + path
		}
		return path, nil
	}
	host, _, _ := strings.Cut(rest, "/")
	origin, err := url.Parse(scheme + "://" + host)
	baseURL, baseErr := url.Parse(base)
	if err != nil || baseErr != nil || origin.User != nil || !egress.SameOrigin(origin, baseURL) {
		return "", errOutside
	}
	rest = rest[len(host):]
	for want := range strings.FieldsFuncSeq(baseURL.EscapedPath(), func(r rune) bool { return r == '/' }) {
		got, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
		// A secret segment of the base comes back from the app scrubbed.
		if want = decode(want); got == "" || want != egress.Masked && want != decode(got) {
			return "", errOutside
		}
		rest = rest[1+len(got):]
	}
	return rest, nil
}

var errOutside = api.Errorf(api.CodeAddressRefused,
	"The path leads outside the connection's base URL. Give a path under it, such as /invoices, with no . or .. in it.")

// encodePath gives a path one encoding, leaving each ${NAME} as it is.
func encodePath(path string) (string, error) {
	var out strings.Builder
	for path != "" {
		literal, _, after, _ := secret.CutReference(path)
		if strings.ContainsAny(literal, "{}") {
			return "", invalid("The path still holds a {placeholder}. Put the real value in its place.")
		}
		if _, err := url.PathUnescape(literal); err != nil {
			return "", invalid("The path holds a %% that starts no escape. Write it as %%25.")
		}
		out.WriteString(escape(literal))
		out.WriteString(path[len(literal) : len(path)-len(after)])
		path = after
	}
	return out.String(), nil
}

// escape encodes what may not stand in an address, and keeps existing escapes.
func escape(s string) string {
	const hex = "0123456789ABCDEF"
	var out strings.Builder
	for _, c := range []byte(s) {
		if c > ' ' && c < 0x7f && strings.IndexByte("\"#<>\\^`{|}", c) < 0 {
			out.WriteByte(c)
		} else {
			out.Write([]byte{'%', hex[c>>4], hex[c&15]})
		}
	}
	return out.String()
}

// escapeValue encodes all but unreserved characters, so that a value is data in
// any part of an address.
func escapeValue(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

func invalid(format string, args ...any) error {
	return api.Errorf(api.CodeInvalidArguments, format, args...)
}
