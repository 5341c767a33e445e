package access

import (
	"context"
	"errors"

	"github.com/liaison/liaison/shared/leaves/store"
)

// A removal has three steps. Retire takes effect at once, with one write. The
// caller then deletes what other records hold. Erase deletes the rest, the
// retired row last, so that nobody inherits a half-deleted past.

// RetireWorkspace makes a workspace unusable. A missing one is success.
func (d Directory) RetireWorkspace(ctx context.Context, id string) error {
	return ignoreMissing(update(ctx, d.Store, workspaceKey(id), func(w *Workspace, exists bool) error {
		w.Removed = true
		return mustExist(exists)
	}))
}

// RetireMember makes a member's rights and tokens void. A missing one is success.
func (d Directory) RetireMember(ctx context.Context, workspace, id string) error {
	return ignoreMissing(update(ctx, d.Store, memberKey(workspace, id), func(m *Member, exists bool) error {
		m.Removed = true
		return mustExist(exists)
	}))
}

// EraseWorkspace deletes a retired workspace's partitions of Main and Secrets.
func (d Directory) EraseWorkspace(ctx context.Context, id string) error {
	last := workspaceKey(id)
	if err := store.Clear(ctx, d.Store, store.Query{Table: store.Secrets, PK: last.PK}); err != nil {
		return err
	}
	if err := store.Clear(ctx, d.Store, store.Query{Table: store.Main, PK: last.PK, Before: last.SK}); err != nil {
		return err
	}
	return d.Store.Delete(ctx, last, store.Always)
}

// EraseMember deletes a retired member and their tokens.
func (d Directory) EraseMember(ctx context.Context, workspace, id string) error {
	if err := store.Clear(ctx, d.Store, store.Under(tokenKey(workspace, id))); err != nil {
		return err
	}
	m, err := store.Load[Member](ctx, d.Store, memberKey(workspace, id))
	if err != nil || !m.Removed {
		return ignoreMissing(err)
	}
	if err := d.Store.Delete(ctx, emailKey(workspace, m.Email, id), store.Always); err != nil {
		return err
	}
	return d.Store.Delete(ctx, memberKey(workspace, id), store.Always)
}

func mustExist(exists bool) error {
	if !exists {
		return store.ErrNotFound
	}
	return nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
