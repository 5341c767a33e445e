package restclient

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// reserved are the headers that frame a request or send it elsewhere. Content-
// Encoding would hide a body from its checks, and Accept-Encoding a reply from
// scrubbing.
var reserved = []string{
	"host", "connection", "keep-alive", "upgrade", "te", "trailer", "expect", "http2-settings",
	"content-length", "transfer-encoding", "content-encoding", "accept-encoding",
	"forwarded", "x-host", "x-http-host-override", "x-rewrite-url", "x-override-url", "x-real-ip",
}

var reservedPrefixes = []string{"proxy-", "x-forwarded-", "x-original-", "x-envoy-", "x-middleware-"}

// CheckHeader returns a header's canonical name, or an *api.Error if nobody may
// send it. The error never quotes the value.
func CheckHeader(name, value string) (string, error) {
	name = strings.TrimSpace(name)
	// CGI and its heirs cannot tell an underscore from a hyphen.
	key := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return "", invalid("A header's name can hold only letters, digits and hyphens, such as X-Api-Key.")
	case overridesMethod(key):
		return "", invalid("The header %.80s would override the request's method. Set method instead.", name)
	case slices.Contains(reserved, key), slices.ContainsFunc(reservedPrefixes, func(p string) bool { return strings.HasPrefix(key, p) }):
		return "", invalid("The header %.80s cannot be set, because it decides where or how the request travels. Leave it out.", name)
	case !httpguts.ValidHeaderFieldValue(value):
		return "", invalid("The header %.80s holds a line break or another control character.", name)
	}
	return http.CanonicalHeaderKey(name), nil
}

func (a API) header(e *secret.Expander, given map[string]string) (http.Header, error) {
	header := make(http.Header, len(a.Headers)+len(given)+3)
	for _, written := range slices.Sorted(maps.Keys(given)) {
		text := strings.TrimSpace(given[written])
		value, err := e.Text(text, api.PlaceHeader)
		if err != nil {
			return nil, err
		}
		name, err := CheckHeader(written, value)
		if err != nil {
			return nil, err
		}
		if header[name] != nil {
			return nil, invalid("The header %.80s is given twice.", name)
		}
		if own := a.Headers[name]; own != nil && own[0] != value && !a.mayReplace(name, text) {
			return nil, invalid("The connection sets the header %.80s by itself. Leave it out.", name)
		}
		header[name] = []string{value}
	}
	for name, values := range a.Headers {
		if header[name] == nil {
			header[name] = values
		}
	}
	setDefault(header, "Accept", "application/json, */*;q=0.8")
	setDefault(header, "User-Agent", "Liaison")
	return header, nil
}

// mayReplace reports whether a step's header may stand in for the connection's.
// It may choose a format, or another of the admin's credentials; it may not
// pick its own tenant or account.
func (a API) mayReplace(name, text string) bool {
	e := secret.NewExpander(a.Variables)
	_, err := e.Text(text, api.PlaceHeader)
	return name == "Accept" || name == "Content-Type" || err == nil && e.Uses() != ""
}

func setDefault(header http.Header, name, value string) {
	if header[name] == nil {
		header[name] = []string{value}
	}
}
