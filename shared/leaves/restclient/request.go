package restclient

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// API is what a connection brings to each of its requests.
type API struct {
	// Base is the real base URL. Its query goes with every request.
	Base *url.URL
	// Headers go with every request: the fixed ones and the sign-in.
	Headers http.Header
	// Query is the sign-in, where that goes in the query.
	Query     url.Values
	Variables []secret.Variable
}

// Request is a step that has passed every rule, with its credentials in it.
type Request struct {
	// Uses says which credentials went where, as secret.Expander.Uses does.
	Uses string

	method string
	url    secret.Value
	header func() http.Header // a function, so that printing a Request shows nothing
	body   secret.Value
}

// Build makes the request for a step whose target is t. Errors are *api.Error.
func (a API) Build(t Target, step api.Step) (*Request, error) {
	e := secret.NewExpander(a.Variables)
	address, err := a.address(e, t, step.Query)
	if err != nil {
		return nil, err
	}
	header, err := a.header(e, step.Headers)
	if err != nil {
		return nil, err
	}
	body, err := encodeBody(e, t.Method, step, header)
	if err != nil {
		return nil, err
	}
	size := len(address) + len(body)
	for name, values := range header {
		size += len(name) + len(values[0])
	}
	if size > api.MaxRequestBytes {
		return nil, errTooLarge
	}
	return &Request{e.Uses(), t.Method, secret.New(address), header.Clone, secret.New(string(body))}, nil
}

var errTooLarge = api.Errorf(api.CodeTooLarge, "The request is larger than the limit of %d KiB.", api.MaxRequestBytes>>10)

// HTTP returns a new request for one attempt.
func (r *Request) HTTP(ctx context.Context) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.Reveal(), strings.NewReader(r.body.Reveal()))
	if err != nil {
		// The error of net/http quotes the address, credentials and all.
		return nil, invalid("The path and query do not make a valid address.")
	}
	req.Header = r.header()
	return req, nil
}

func (a API) address(e *secret.Expander, t Target, query map[string]api.QueryValues) (string, error) {
	path, err := e.Encoded(t.Path, api.PlacePath, escapeValue)
	if err != nil {
		return "", err
	}
	if path != t.Path {
		// A server that decodes before it routes would obey a value's "/../".
		if _, err := spell(path); err != nil {
			return "", err
		}
	}
	address := a.Base.EscapedPath()
	if path != "" {
		address = strings.TrimRight(address, "/") + escape(path)
	}
	address = a.Base.Scheme + "://" + a.Base.Host + address

	pairs, err := a.query(e, t.query, query)
	if len(pairs) > 0 {
		address += "?" + strings.Join(pairs, "&")
	}
	return address, err
}

// query returns the encoded pairs of the request's query. For any one key, the
// connection's own value goes before the step's, and that before the path's.
func (a API) query(e *secret.Expander, inPath string, given map[string]api.QueryValues) ([]string, error) {
	own := a.Base.Query()
	maps.Copy(own, a.Query)
	var pairs []string
	// These keep their order and spelling, since a next-page address may be signed.
	for pair := range strings.SplitSeq(inPath, "&") {
		name, value, _ := strings.Cut(pair, "=")
		key := decode(strings.ReplaceAll(name, "+", " "))
		if _, replaced := given[key]; pair == "" || replaced || own.Has(key) {
			continue
		}
		if strings.Contains(decode(value), secret.Mask) {
			return nil, invalid("The path's query holds %s where a credential was removed from a reply. Give that key again in query, as ${NAME}.", secret.Mask)
		}
		if _, err := fieldName(e, key, api.PlaceQuery); err != nil {
			return nil, err
		}
		pair, err := e.Encoded(pair, api.PlaceQuery, escapeValue)
		if err != nil {
			return nil, err
		}
		// Some servers end a pair at a semicolon too.
		pairs = append(pairs, strings.ReplaceAll(escape(pair), ";", "%3B"))
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name, err := fieldName(e, key, api.PlaceQuery)
		if err != nil {
			return nil, err
		}
		if own.Has(name) {
			return nil, invalid("The connection sets the query key %.80q by itself. Leave it out.", key)
		}
		for _, value := range given[key] {
			if value, err = e.Text(value, api.PlaceQuery); err != nil {
				return nil, err
			}
			pairs = append(pairs, escapeValue(name)+"="+escapeValue(value))
		}
	}
	if a.Base.RawQuery != "" {
		pairs = append(pairs, escape(a.Base.RawQuery))
	}
	if len(a.Query) > 0 {
		pairs = append(pairs, a.Query.Encode())
	}
	return pairs, nil
}

// fieldName checks the name of a query or form field.
func fieldName(e *secret.Expander, name string, place api.Place) (string, error) {
	if overridesMethod(name) {
		return "", invalid("The field %.80q would override the request's method. Set method instead.", name)
	}
	return e.Name(name, place)
}

// overridesMethod knows the fields by which frameworks and large APIs let a
// request claim another method. PHP reads a leading dot as an underscore.
func overridesMethod(name string) bool {
	name = strings.ToLower(beforeAny(strings.TrimSpace(name), "[\x00"))
	return slices.Contains([]string{"_method", ".method", "__method__", "_httpmethod", "$httpmethod"}, name) || overrideNames[letters(name)]
}

var overrideNames = map[string]bool{"xhttpmethod": true, "xhttpmethodoverride": true, "xmethodoverride": true, "methodoverride": true}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, name)
}
