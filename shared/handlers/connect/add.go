package connect

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gosimple/slug"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

const (
	maxName   = 80
	maxHandle = 48
)

// Add connects an app. If it cannot be reached, nothing is saved.
func (s *Service) Add(ctx context.Context, caller access.Caller, in api.AddConnectionInput) (api.ConnectionReply, error) {
	p, _, err := s.env.Directory().Identify(ctx, caller)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	name, err := readName(in.Name)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	c, err := s.book.Draft(ctx, p, name, handleOf(name), in.Scope, in.Members)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	c.Type = cmp.Or(in.Type, api.TypeMCP)
	t := &trial{Service: s, user: p.ID, conn: c}
	defer t.end(ctx)
	if err := t.read(ctx, in.URL, in.SignInInput); err != nil {
		return api.ConnectionReply{}, err
	}
	row := c.Row(p, api.AddConnection.Action)
	row.Detail = "type=" + string(c.Type) + " scope=" + string(c.Scope) + " origin=" + t.conn.Origin
	err = s.env.Audit().Change(ctx, row, func() error {
		if err := t.run(ctx, in.SignInInput, in.APISettings); err != nil {
			return err
		}
		c, err = s.book.Create(ctx, t.conn, t.creds, func(c *connection.Connection) error { return t.save(ctx, c) })
		return err
	})
	if in.Type == "" && api.CodeOf(err) == api.CodeAppError {
		err = api.Errorf(api.CodeAppError, `%v If this is a REST API, give it the type "api".`, err)
	}
	if err != nil {
		return api.ConnectionReply{}, err
	}
	return t.adopt(ctx, p, c), nil
}

// readName takes a name as it was pasted. Marks that turn text around could make
// one app look like another to an approver, so they are refused with the controls.
func readName(name string) (string, error) {
	name = strings.Join(strings.Fields(strings.Trim(name, "\ufeff\u200b")), " ")
	switch {
	case name == "":
		return "", api.Errorf(api.CodeInvalid, "Give the connection a name.")
	case utf8.RuneCountInString(name) > maxName:
		return "", api.Errorf(api.CodeInvalid, "The name is longer than the limit of %d characters.", maxName)
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }):
		return "", api.Errorf(api.CodeInvalid, "The name holds a control character. Type it again without.")
	}
	return name, nil
}

// handleOf spells a name in lower-case ASCII letters, digits and dashes.
func handleOf(name string) string {
	handle := slug.Make(strings.ReplaceAll(name, "_", " "))
	return cmp.Or(strings.TrimRight(handle[:min(len(handle), maxHandle)], "-"), "app")
}
