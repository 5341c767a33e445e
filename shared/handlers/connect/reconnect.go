package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// Reconnect gives a connection a new sign-in, which is tried before the old one
// is given up. Whatever the input leaves out is kept, unless a disconnect has
// deleted it. Its tools are refreshed, under the usual guards.
func (s *Service) Reconnect(ctx context.Context, caller access.Caller, in api.ReconnectInput) (api.ConnectionReply, error) {
	p, was, err := s.book.For(ctx, caller, in.Handle, access.Person.MayEdit)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	t := &trial{Service: s, user: p.ID, conn: was}
	defer t.end(ctx)
	if t.creds, err = s.book.Credentials(ctx, was); err != nil && api.CodeOf(err) != api.CodeDisconnected {
		return api.ConnectionReply{}, err
	}
	address, err := addressFor(was, t.creds, in.URL)
	if err == nil {
		err = cmp.Or(t.read(ctx, address, in.SignInInput), headersGiven(was, in.Headers))
	}
	if err != nil {
		return api.ConnectionReply{}, err
	}
	var c connection.Connection
	err = s.env.Audit().Change(ctx, was.Row(p, api.Reconnect.Action), func() error {
		if err := t.run(ctx, in.SignInInput, api.APISettings{Headers: in.Headers}); err != nil {
			return err
		}
		s.signIns.Revoke(ctx, was)
		c, err = s.book.Reconnect(ctx, was, t.creds, func(c *connection.Connection) error { return t.save(ctx, c) })
		upkeep.After(ctx, s.env, was)
		return err
	})
	if err != nil {
		return api.ConnectionReply{}, err
	}
	return t.adopt(ctx, p, c), nil
}

// addressFor is the address that was given, or else the one in use.
func addressFor(c connection.Connection, kept connection.Credentials, given api.Secret) (api.Secret, error) {
	switch {
	case strings.TrimSpace(string(given)) != "":
		return given, nil
	case !kept.URL.IsZero():
		return api.Secret(kept.URL.Reveal()), nil
	case strings.Contains(c.URL, egress.Masked):
		return "", api.Errorf(api.CodeInvalid, `Part of this connection's address was secret, and was deleted with its sign-in. Give the whole "url" again.`)
	}
	return api.Secret(c.URL), nil
}

// headersGiven stops a connection from coming back without a header such as
// X-Sandbox, whose value a disconnect deleted.
func headersGiven(c connection.Connection, given map[string]api.Secret) error {
	names := slices.Collect(maps.Keys(given))
	missing := slices.DeleteFunc(slices.Clone(c.Headers), func(header string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), header) })
	})
	if c.Status != api.Disconnected || len(missing) == 0 {
		return nil
	}
	return api.Errorf(api.CodeInvalid, `The disconnect deleted the values of the fixed headers %s. Give each again in "headers", or with an empty value to drop it.`, strings.Join(missing, ", "))
}
