// Package upkeep carries a change in one record through to the others: the
// secrets of a disconnected connection, the approvals of a changed tool, what a
// departed member owned.
//
// Each function reads the truth and does what is left. A handler calls it right
// after its change, and the sweep calls it again.
package upkeep

import (
	"context"
	"errors"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
	"github.com/liaison/liaison/shared/records/connection"
)

// Connection deletes a handle's stale secrets and held results, and cancels those
// of its approvals that no longer stand. It needs api.EndApprovals.
func Connection(ctx context.Context, env action.Env, workspace, handle string) error {
	purgeErr := errors.Join(env.Connections().PurgeSecrets(ctx, workspace, handle), env.Approvals().DropResults(ctx, workspace, handle, func() (string, error) {
		c, err := env.Connections().Get(ctx, workspace, handle)
		if api.CodeOf(err) == api.CodeNotFound {
			err = nil
		}
		return c.Generation, err
	}))
	open, err := env.Approvals().Open(ctx, workspace)
	for _, a := range open {
		if a.Connection == handle {
			_, reviewErr := Review(ctx, env, a)
			err = errors.Join(err, reviewErr)
		}
	}
	return errors.Join(purgeErr, err)
}

// After is Connection for a handler that has just changed c. What the change has
// voided is void already, and the sweep does the same work, so the change stands
// even if this fails.
func After(ctx context.Context, env action.Env, c connection.Connection) {
	if err := Connection(ctx, env, c.Workspace, c.Handle); err != nil {
		env.Fault(ctx, err, "workspace", c.Workspace, "connection", c.Handle)
	}
}

// Review cancels an approval that no longer stands, and returns it as it then is.
func Review(ctx context.Context, env action.Env, a approval.Approval) (approval.Approval, error) {
	if !a.Unsent() || a.Kind != api.ForCall {
		return a, nil
	}
	_, _, err := Stands(ctx, env, a)
	if err == nil || api.CodeOf(err) == api.CodeUnavailable {
		return a, err
	}
	return env.Approvals().Cancel(ctx, a, api.AsError(err))
}

// Stands checks that the person's rights, the plan, the connection and the tool
// of a filed call are as they were. It returns the connection, and the rows of
// the extra keys. An error that is not unavailable is the reason to cancel.
func Stands(ctx context.Context, env action.Env, a approval.Approval, extra ...store.Key) (connection.Connection, []store.Item, error) {
	p, rows, err := env.Directory().Person(ctx, a.Workspace, a.User, append([]store.Key{connection.Key(a.Workspace, a.Connection)}, extra...)...)
	if err != nil {
		return connection.Connection{}, nil, err
	}
	c, err := connection.Decode(rows[0], a.Connection)
	if api.CodeOf(err) == api.CodeUnavailable {
		return c, nil, err
	}
	if err := connectionStands(a, p, c); err != nil {
		return c, nil, err
	}
	return c, rows[1:], toolStands(ctx, env.Connections(), a, c)
}

func connectionStands(a approval.Approval, p access.Person, c connection.Connection) error {
	switch {
	case c.ID != a.ConnectionID:
		return api.Errorf(api.CodeNotFound, "Its connection was removed.")
	case c.Generation != a.Generation:
		return api.Errorf(api.CodeDisconnected, "Its connection was disconnected, or given another sign-in.")
	case !p.Can(c.Sharing).Use, a.Personal != (c.Scope == api.ScopePersonal):
		return api.Errorf(api.CodeForbidden, "Who may use its connection has changed.")
	}
	return p.MayUse(c.Handle, c.Sharing)
}

func toolStands(ctx context.Context, book *connection.Book, a approval.Approval, c connection.Connection) error {
	if a.Tool == "" {
		return nil
	}
	tool, err := book.Tool(ctx, c, a.Tool)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if tool.Digest != a.Digest {
		return api.Errorf(api.CodeConflict, "The app has changed or removed its tool.")
	}
	badge, err := book.Badges(ctx, c)
	if err == nil && badge(tool.Entry).Access == api.Off {
		return api.Errorf(api.CodeToolOff, "An admin has switched its tool off.")
	}
	return err
}
