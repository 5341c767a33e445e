package connect

import (
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/records/connection"
)

// readSignIn puts what in gives into creds, and leaves the rest of creds alone.
// Its errors never quote a value.
func readSignIn(in api.SignInInput, creds *connection.Credentials) error {
	token := secret.Pasted(string(in.Token))
	switch {
	case in.OAuth != nil && (!token.IsZero() || in.Auth != nil), !token.IsZero() && in.Auth != nil:
		return api.Errorf(api.CodeInvalid, `Give one way to sign in: "token", "auth" or "oauth".`)
	case token.IsZero() && strings.TrimSpace(string(in.Token)) != "":
		return api.Errorf(api.CodeInvalid, `The token is empty: nothing follows "Bearer".`)
	case token.IsZero() && in.TokenHeader != "":
		return api.Errorf(api.CodeInvalid, `"token_header" needs a "token" to put in it.`)
	case len(in.Credentials) > secret.MaxVariables:
		return api.Errorf(api.CodeLimitReached, "A connection can have %d credentials at most.", secret.MaxVariables)
	case in.OAuth != nil:
		creds.Auth = nil
	case !token.IsZero():
		auth, err := readToken(token, strings.TrimSpace(in.TokenHeader))
		if err != nil {
			return err
		}
		creds.Auth = &auth
	}
	if in.Credentials != nil {
		creds.Variables = nil
	}
	for _, given := range in.Credentials {
		v, err := secret.NewVariable(given.Name, string(given.Value), given.Allow)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(creds.Variables, func(other secret.Variable) bool { return other.Name == v.Name }) {
			return api.Errorf(api.CodeInvalid, "Two credentials are named %s.", v.Name)
		}
		creds.Variables = append(creds.Variables, v)
	}
	return nil
}

func readToken(token secret.Value, header string) (connection.Auth, error) {
	if len(token.Reveal()) > secret.MaxLength {
		return connection.Auth{}, api.Errorf(api.CodeInvalid, "The token is longer than the limit of %d KiB.", secret.MaxLength>>10)
	}
	// In Authorization, a token with no scheme of its own is a bearer token.
	if header == "" || strings.EqualFold(header, "Authorization") && !strings.Contains(token.Reveal(), " ") {
		_, err := restclient.CheckHeader("Authorization", token.Reveal())
		return connection.Auth{Kind: "bearer", Value: token}, err
	}
	name, err := restclient.CheckHeader(header, token.Reveal())
	return connection.Auth{Kind: "header", Name: name, Value: token}, err
}

// readHeaders puts the headers that go with every request into creds.
func readHeaders(headers map[string]api.Secret, creds *connection.Credentials) error {
	for name, value := range headers {
		text := strings.TrimSpace(string(value))
		name, err := restclient.CheckHeader(strings.TrimSpace(name), text)
		if err != nil {
			return err
		}
		if creds.Headers == nil {
			creds.Headers = map[string]secret.Value{}
		}
		if creds.Headers[name] = secret.New(text); text == "" {
			delete(creds.Headers, name)
		}
	}
	return nil
}
