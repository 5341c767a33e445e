package app

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/records/connection"
)

// Resolve returns creds with each ${NAME} in its fixed headers and its sign-in
// filled in, and says which variables went where. Errors are *api.Error.
func Resolve(creds connection.Credentials) (resolved connection.Credentials, uses string, err error) {
	expander := secret.NewExpander(creds.Variables)
	fill := func(value secret.Value, place api.Place) secret.Value {
		text, fillErr := expander.Text(value.Reveal(), place)
		err = cmp.Or(err, fillErr)
		return secret.New(text)
	}
	creds.Headers = maps.Clone(creds.Headers)
	for name, value := range creds.Headers {
		creds.Headers[name] = fill(value, api.PlaceHeader)
	}
	if creds.Auth != nil {
		auth, place := *creds.Auth, api.PlaceHeader
		if auth.Kind == "query" {
			place = api.PlaceQuery
		}
		auth.Value = fill(auth.Value, place)
		creds.Auth = &auth
	}
	return creds, expander.Uses(), err
}

// Attached returns what goes with every request of a connection: its fixed
// headers and its sign-in. bearer is an OAuth access token, or "".
func Attached(creds connection.Credentials, bearer string) (http.Header, url.Values) {
	header := make(http.Header, len(creds.Headers)+1)
	for name, value := range creds.Headers {
		header.Set(name, value.Reveal())
	}
	var query url.Values
	switch auth := creds.Auth; {
	case bearer != "":
		header.Set("Authorization", "Bearer "+bearer)
	case auth == nil:
	case auth.Kind == "header":
		header.Set(auth.Name, auth.Value.Reveal())
	case auth.Kind == "basic":
		header.Set("Authorization", "Basic "+basic(auth))
	case auth.Kind == "query":
		query = url.Values{auth.Name: {auth.Value.Reveal()}}
	default:
		header.Set("Authorization", "Bearer "+auth.Value.Reveal())
	}
	return header, query
}

func basic(auth *connection.Auth) string {
	return base64.StdEncoding.EncodeToString([]byte(auth.Name + ":" + auth.Value.Reveal()))
}

// credentialHeader matches the name of a fixed header that may hold a key. The
// value of any other, such as an API's version, turns up in honest replies.
var credentialHeader = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|session|signature|credential`)

// SecretsOf lists what must be scrubbed from anything that an app sends back,
// given credentials from Resolve.
func SecretsOf(creds connection.Credentials) []secret.Value {
	var values []secret.Value
	for name, value := range creds.Headers {
		if credentialHeader.MatchString(name) {
			_, key, _ := strings.Cut(value.Reveal(), " ")
			values = append(values, value, secret.New(key))
		}
	}
	for _, v := range creds.Variables {
		values = append(values, v.Value)
	}
	for _, address := range []secret.Value{creds.URL, creds.Source} {
		if u, err := url.Parse(address.Reveal()); err == nil {
			for _, part := range egress.Secrets(u) {
				values = append(values, secret.New(part))
			}
		}
	}
	if auth := creds.Auth; auth != nil {
		values = append(values, auth.Value)
		switch _, key, schemed := strings.Cut(auth.Value.Reveal(), " "); {
		case auth.Kind == "basic":
			values = append(values, secret.New(basic(auth)))
		case schemed: // as in "Token abc", which an app may echo without its first word
			values = append(values, secret.New(key))
		case len(auth.Value.Reveal()) < secret.MinLength: // too short to scrub alone
			values = append(values, secret.New("Bearer "+auth.Value.Reveal()))
		}
	}
	return values
}
