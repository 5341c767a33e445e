package apiconn

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// Prepare checks the settings of a connection that is being added or
// reconnected, puts their secrets into creds, makes sure that the API can be
// reached, and reads its document. It stores nothing: Update.Apply does.
func (s *Service) Prepare(ctx context.Context, c connection.Connection, creds *connection.Credentials, auth *api.APIAuth, settings api.APISettings) (*Update, error) {
	in := api.UpdateAPIInput{Headers: settings.Headers, Auth: auth}
	if settings.Docs != "" {
		in.Docs = &settings.Docs
	}
	if string(settings.OpenAPI) != `""` {
		in.OpenAPI = settings.OpenAPI
	}
	c.SignIn = "" // how it signs in is being settled anew
	if err := s.reach(ctx, creds.URL); err != nil {
		return nil, err
	}
	return s.prepare(ctx, c, creds, in)
}

// UpdateAPI changes the settings that its input names.
func (s *Service) UpdateAPI(ctx context.Context, caller access.Caller, in api.UpdateAPIInput) (api.UpdateAPIReply, error) {
	var reply api.UpdateAPIReply
	p, c, err := s.editAPI(ctx, caller, in.Handle)
	if err != nil {
		return reply, err
	}
	row := c.Row(p, api.UpdateAPI.Action)
	row.Detail = named(in)
	err = s.env.Audit().Change(ctx, row, func() error {
		creds, err := s.book.Credentials(ctx, c)
		if err != nil {
			return err
		}
		// All is checked on a copy first, so that a bad document changes nothing.
		u, err := s.prepare(ctx, c, &creds, in)
		if err != nil {
			return err
		}
		if c, err = s.saveSecrets(ctx, c, creds, in); err != nil {
			return err
		}
		c, err = s.book.Update(ctx, c, func(next *connection.Connection) (err error) {
			if err := next.Unchanged(c); err != nil {
				return err
			}
			if in.Auth != nil && next.SignIn != api.SignInOAuth {
				next.Status, next.SignIn = api.Connected, creds.SignIn()
			}
			reply.Differences, err = u.Apply(ctx, next)
			return err
		})
		return err
	})
	if err != nil {
		return reply, err
	}
	upkeep.After(ctx, s.env, c)
	reply.Connection = c.View(p)
	return reply, nil
}

// saveSecrets stores the part of in that is sealed. checked is how the
// credentials looked with it.
func (s *Service) saveSecrets(ctx context.Context, c connection.Connection, checked connection.Credentials, in api.UpdateAPIInput) (connection.Connection, error) {
	if len(in.Headers) == 0 && in.Auth == nil && !hasDocument(in) {
		return c, nil
	}
	if len(in.Headers) > 0 || in.Auth != nil {
		resolved, _, err := app.Resolve(checked)
		if err == nil {
			c, err = s.scrubStored(ctx, c, app.SecretsOf(resolved)...)
		}
		if err != nil {
			return c, err
		}
	}
	return s.editCredentials(ctx, c, func(creds *connection.Credentials) error {
		if hasDocument(in) {
			creds.Source = checked.Source
		}
		return setSignIn(c, creds, in)
	})
}

// named lists the settings that in changes, for the audit log.
func named(in api.UpdateAPIInput) string {
	given := map[string]bool{"auth": in.Auth != nil, "docs": in.Docs != nil, "headers": len(in.Headers) > 0, "openapi": hasDocument(in)}
	maps.DeleteFunc(given, func(_ string, is bool) bool { return !is })
	return "set=" + strings.Join(slices.Sorted(maps.Keys(given)), ",")
}

// setSignIn puts in's headers and sign-in into creds.
func setSignIn(c connection.Connection, creds *connection.Credentials, in api.UpdateAPIInput) error {
	if len(in.Headers) == 0 && in.Auth == nil {
		return nil
	}
	creds.Revision = store.NewRev()
	if creds.Headers == nil {
		creds.Headers = map[string]secret.Value{}
	}
	for name, value := range in.Headers {
		text := strings.TrimSpace(string(value))
		name, err := restclient.CheckHeader(name, text)
		switch {
		case err != nil:
			return invalid("%v", err)
		case len(name)+len(text) > secret.MaxLength:
			return invalid("The header %.80s is longer than the limit of %d KiB.", name, secret.MaxLength>>10)
		case text == "":
			delete(creds.Headers, name)
		default:
			creds.Headers[name] = secret.New(text)
		}
	}
	if len(creds.Headers) > api.MaxFixedHeaders {
		return api.Errorf(api.CodeLimitReached, "A connection can have %d fixed headers at most.", api.MaxFixedHeaders)
	}
	if in.Auth == nil {
		return nil
	}
	var err error
	if creds.Auth, err = checkAuth(*in.Auth); creds.Auth != nil && c.SignIn == api.SignInOAuth {
		return invalid("The connection signs in by OAuth, so it cannot have another automatic sign-in.")
	}
	return err
}

func checkAuth(in api.APIAuth) (*connection.Auth, error) {
	auth := &connection.Auth{Kind: strings.ToLower(strings.TrimSpace(in.Kind)), Name: strings.TrimSpace(in.Name)}
	// Only a bearer token loses its "Bearer ": any other value goes as typed.
	value := strings.TrimSpace(string(in.Value))
	switch auth.Kind {
	case "none":
		return nil, nil
	case "bearer":
		auth.Name, value = "", secret.Pasted(value).Reveal()
	case "header":
		var err error
		if auth.Name, err = restclient.CheckHeader(auth.Name, value); err != nil {
			return nil, invalid("%v", err)
		}
	case "query":
		if auth.Name == "" {
			return nil, invalid(`A sign-in by query needs the key's "name", such as api_key.`)
		}
	case "basic":
		if strings.Contains(auth.Name, ":") {
			return nil, invalid(`The user of a basic sign-in cannot hold a colon. The password goes in "value".`)
		}
	default:
		return nil, invalid(`The "kind" of a sign-in is bearer, header, basic, query or none.`)
	}
	if value == "" || len(auth.Name)+len(value) > secret.MaxLength || strings.ContainsFunc(value, unicode.IsControl) {
		return nil, invalid(`The sign-in needs a "value" of one line, up to %d KiB.`, secret.MaxLength>>10)
	}
	auth.Value = secret.New(value)
	return auth, nil
}
