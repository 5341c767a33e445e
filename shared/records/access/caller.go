// Package access is the one place that decides who may do what. It keeps
// workspaces, members and tokens.
//
// A request arrives as a Caller, which is only a claim. Directory.Identify reads
// the token, the workspace and the member afresh and gives a Person, whose
// methods are the permission table. Nothing is cached, so any change holds from
// the next request.
package access

import (
	"unicode"
	"unicode/utf8"

	"github.com/liaison/liaison/shared/api"
)

// Caller is who a request claims to come from. The claim alone gives the keys
// of the rows that prove it, so a handler can read them with its own rows in
// one round trip. Trust it only through Directory.Identify, or for an action
// that the host alone may invoke.
type Caller struct {
	Workspace, User string

	action *api.Action
	bearer bearer // zero in a direct Invoke, which IAM has authorised
}

// Direct returns the caller of a direct Invoke.
func Direct(a *api.Action, workspace, user string) (Caller, error) {
	c := Caller{Workspace: workspace, User: user, action: a}
	if a.Caller == api.Anyone {
		return c, nil
	}
	if err := CheckID("workspace", workspace); err != nil {
		return c, err
	}
	if a.Caller == api.Host && user == "" {
		return c, nil
	}
	return c, CheckID("user", user)
}

// Bearer returns the caller that a token names.
func Bearer(a *api.Action, token string) (Caller, error) {
	if a.Caller < api.Manager {
		return Caller{}, api.Errorf(api.CodeForbidden, "Only the host can use %s, by direct Invoke.", a.Name)
	}
	c, err := parseToken(token)
	c.action = a
	return c, err
}

// TokenID is the id that the caller's token claims, or "" in a direct Invoke.
func (c Caller) TokenID() string { return c.bearer.id }

// CheckID refuses an id that a host may not use. Any other is kept exactly.
func CheckID(field, id string) error {
	switch {
	case id == "":
		return api.Errorf(api.CodeInvalid, "%q is required.", field)
	case len(id) > api.MaxIDBytes:
		return api.Errorf(api.CodeInvalid, "%q is longer than the limit of %d bytes.", field, api.MaxIDBytes)
	}
	for _, r := range id {
		if unicode.IsControl(r) || r == utf8.RuneError {
			return api.Errorf(api.CodeInvalid, "%q holds a line break or another control character.", field)
		}
	}
	return nil
}
