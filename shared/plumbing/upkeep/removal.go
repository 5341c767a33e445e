package upkeep

import (
	"context"
	"errors"
	"slices"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/connection"
)

// Member deletes what a person who is no longer a member has left behind, and
// passes their other connections to the admins. It does nothing to a member.
func Member(ctx context.Context, env action.Env, workspace, user string) error {
	present, err := env.Directory().Members(ctx, workspace, []string{user})
	if err != nil || len(present) > 0 {
		return err
	}
	all, err := env.Connections().All(ctx, workspace)
	if err != nil {
		return err
	}
	for _, c := range all {
		if leaveErr := leave(ctx, env, c, user); api.CodeOf(leaveErr) != api.CodeNotFound {
			err = errors.Join(err, leaveErr)
		}
	}
	if err = errors.Join(err, env.Approvals().Forget(ctx, workspace, user)); err != nil {
		return err
	}
	return env.Directory().EraseMember(ctx, workspace, user)
}

func leave(ctx context.Context, env action.Env, c connection.Connection, user string) (err error) {
	row := api.AuditRow{Workspace: c.Workspace, Action: api.ShareConnection.Name, Connection: c.Handle, Subject: user, Detail: "member=removed"}
	if c.Owner == user && c.Scope == api.ScopePersonal {
		row.Action = api.RemoveConnection.Name
		return env.Audit().Change(ctx, row, func() error { return remove(ctx, env, c) })
	}
	if c.Owner == user {
		row.Detail += " owner=admins"
	}
	if c.Owner == user || slices.Contains(c.Members, user) {
		err = env.Audit().Change(ctx, row, func() (err error) {
			c, err = env.Connections().Update(ctx, c, func(c *connection.Connection) error {
				if c.Owner == user {
					c.Owner = ""
				}
				c.Members = slices.DeleteFunc(slices.Clone(c.Members), func(id string) bool { return id == user })
				return nil
			})
			return err
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(
		store.Clear(ctx, env.Store, store.Under(connection.PersonKey(c.Workspace, c.Handle, user))),
		signin.New(env).Forget(ctx, c, user),
	)
}

func remove(ctx context.Context, env action.Env, c connection.Connection) error {
	if err := env.Connections().Remove(ctx, c); err != nil {
		return err
	}
	return Connection(ctx, env, c.Workspace, c.Handle)
}

// Workspace deletes all that a removed workspace has left but its audit rows.
// It does nothing to a workspace that is in use.
func Workspace(ctx context.Context, env action.Env, workspace string) error {
	if _, err := env.Directory().Workspace(ctx, workspace); api.CodeOf(err) != api.CodeNotFound {
		return err
	}
	open, err := env.Approvals().Open(ctx, workspace)
	for _, a := range open {
		_, cancelErr := env.Approvals().Cancel(ctx, a, api.Errorf(api.CodeNotFound, "Its workspace was removed."))
		err = errors.Join(err, cancelErr)
	}
	all, listErr := env.Connections().All(ctx, workspace)
	for _, c := range all {
		err = errors.Join(err, env.Connections().Remove(ctx, c))
	}
	if err = errors.Join(err, listErr); err != nil {
		return err
	}
	return env.Directory().EraseWorkspace(ctx, workspace)
}
