package access

import (
	"context"
	"errors"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// Identify proves a caller, in one round trip that also reads the extra keys.
// It returns their rows in the same order.
//
// Two refusals come with a Person who is Known, so that they can be audited: an
// assistant token used to manage, and a stranger named in a direct Invoke.
func (d Directory) Identify(ctx context.Context, c Caller, extra ...store.Key) (Person, []store.Item, error) {
	keys := append(make([]store.Key, 0, len(extra)+3), extra...)
	keys = append(keys, workspaceKey(c.Workspace), memberKey(c.Workspace, c.User))
	if c.bearer.id != "" {
		keys = append(keys, tokenKey(c.Workspace, c.User, c.bearer.id))
	}
	rows, err := d.Store.BatchGet(ctx, keys)
	if err != nil {
		return Person{}, nil, err
	}
	own := rows[len(extra):]
	p, err := decodePerson(c, own[0], own[1])
	if c.bearer.id != "" {
		p, err = d.proveToken(c, p, err, own[2])
	}
	return p, rows[:len(extra)], err
}

// Person reads a member as Identify does, for work done on their behalf when
// they are not there.
func (d Directory) Person(ctx context.Context, workspace, user string, extra ...store.Key) (Person, []store.Item, error) {
	return d.Identify(ctx, Caller{Workspace: workspace, User: user}, extra...)
}

func decodePerson(c Caller, workspace, member store.Item) (Person, error) {
	w, err := decodeWorkspace(workspace, c.Workspace)
	if err != nil {
		return Person{}, err
	}
	m, err := store.Decode[Member](member)
	if errors.Is(err, store.ErrNotFound) || m.Removed {
		stranger := Person{Workspace: w, Member: Member{Member: api.Member{ID: c.User}}}
		return stranger, api.Errorf(api.CodeForbidden, "%q is not a member of this workspace. The host adds people with put-member.", c.User)
	}
	return Person{Workspace: w, Member: m}, err
}

// proveToken says no more than "not valid" to anyone without a live token, as
// anyone can make one up that names a workspace and a person.
func (d Directory) proveToken(c Caller, p Person, personErr error, row store.Item) (Person, error) {
	if api.CodeOf(personErr) == api.CodeUnavailable {
		return Person{}, personErr
	}
	t, err := d.open(c, row)
	if err != nil {
		return Person{}, err
	}
	if personErr != nil || t.Term != p.Term || t.Scope == scopeLink {
		return Person{}, errBadToken()
	}
	p.Token, p.Scope = t.ID, t.Scope
	if t.Scope == api.TokenAssistant && c.action.Caller < api.Assistant {
		return p, api.Errorf(api.CodeForbidden, "An assistant token cannot use %s. A person does that in the console, or with a manage token.", c.action.Name)
	}
	return p, nil
}
