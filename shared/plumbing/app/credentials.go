package app

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/records/connection"
)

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

// SecretsOf lists what must be scrubbed from anything that an app sends back.
func SecretsOf(creds connection.Credentials) []secret.Value {
	var values []secret.Value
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
