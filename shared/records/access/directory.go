package access

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// Directory keeps workspaces, members and tokens.
type Directory struct {
	Store store.Store
	Now   func() time.Time
}

// Workspace is a workspace's row.
type Workspace struct {
	api.Workspace
	// Salt keys the digests by which a repeated request is recognised. It is
	// not in the table that holds them, so neither table alone can test a guess.
	Salt string `json:"salt"`
	// Removed is set while the rest of the workspace is being deleted.
	Removed bool `json:"removed,omitzero"`
}

// Member is a member's row.
type Member struct {
	api.Member
	// Term is new each time the person joins, and their tokens are bound to it.
	Term string `json:"term"`
	// Removed is set while what the member owned is being deleted.
	Removed bool `json:"removed,omitzero"`
}

// workspaceKey sorts after every other key of its partition; see EraseWorkspace.
func workspaceKey(workspace string) store.Key { return store.In(store.Main, workspace, "~workspace") }

func memberKey(workspace, id string) store.Key { return store.In(store.Main, workspace, "member", id) }

func emailKey(workspace, email string, id ...string) store.Key {
	return store.In(store.Main, workspace, append([]string{"email", strings.ToLower(email)}, id...)...)
}

func noWorkspace(id string) error {
	return api.Errorf(api.CodeNotFound, "There is no workspace %q. The host creates it with put-workspace.", id)
}

// Workspace returns a workspace, or not_found. It checks no credential.
func (d Directory) Workspace(ctx context.Context, id string) (Workspace, error) {
	row, err := store.Find(ctx, d.Store, workspaceKey(id))
	if err != nil {
		return Workspace{}, err
	}
	return decodeWorkspace(row, id)
}

func decodeWorkspace(row store.Item, id string) (Workspace, error) {
	w, err := store.Decode[Workspace](row)
	if errors.Is(err, store.ErrNotFound) || w.Removed {
		return w, noWorkspace(id)
	}
	return w, err
}

// PutWorkspace creates a workspace or replaces its settings.
func (d Directory) PutWorkspace(ctx context.Context, settings api.Workspace) error {
	return update(ctx, d.Store, workspaceKey(settings.ID), func(w *Workspace, exists bool) error {
		if w.Removed {
			return api.Errorf(api.CodeConflict, "Workspace %q is still being removed. Try again in a few minutes.", settings.ID)
		}
		if !exists {
			w.Salt = rand.Text()
		}
		w.Workspace = settings
		return nil
	})
}

// PutMember adds a member or replaces their role and details.
func (d Directory) PutMember(ctx context.Context, workspace string, details api.Member) error {
	if details.Email != "" {
		if err := store.Save(ctx, d.Store, emailKey(workspace, details.Email, details.ID), details.ID, store.Always); err != nil {
			return err
		}
	}
	var oldEmail string
	err := update(ctx, d.Store, memberKey(workspace, details.ID), func(m *Member, exists bool) error {
		if m.Removed {
			return api.Errorf(api.CodeConflict, "Member %q is still being removed. Try again in a few minutes.", details.ID)
		}
		if !exists {
			m.Term = store.NewRev()
		}
		oldEmail, m.Member = m.Email, details
		return nil
	})
	if err != nil || oldEmail == "" || strings.EqualFold(oldEmail, details.Email) {
		return err
	}
	return d.Store.Delete(ctx, emailKey(workspace, oldEmail, details.ID), store.Always)
}

func update[T any](ctx context.Context, s store.Store, key store.Key, change func(v *T, exists bool) error) error {
	return store.Retry(func() error {
		row, err := store.Find(ctx, s, key)
		if err != nil {
			return err
		}
		v, err := store.Decode[T](row)
		if err != nil && row.Exists() {
			return err
		}
		if err := change(&v, row.Exists()); err != nil {
			return err
		}
		return store.Save(ctx, s, key, v, store.IfRev(row.Rev))
	})
}

// Members returns the members among ids, by id.
func (d Directory) Members(ctx context.Context, workspace string, ids []string) (map[string]Member, error) {
	found := make(map[string]Member, len(ids))
	if len(ids) == 0 {
		return found, nil
	}
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = memberKey(workspace, id)
	}
	rows, err := d.Store.BatchGet(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		m, err := store.Decode[Member](row)
		if err != nil && row.Exists() {
			return nil, err
		}
		if row.Exists() && !m.Removed {
			found[m.ID] = m
		}
	}
	return found, nil
}

// MembersByEmail returns the members who have an address, in any letter case.
// Nothing stops a host from giving one address to several.
func (d Directory) MembersByEmail(ctx context.Context, workspace, email string) ([]Member, error) {
	ids, err := store.All[string](ctx, d.Store, store.Under(emailKey(workspace, email)))
	if err != nil {
		return nil, err
	}
	members, err := d.Members(ctx, workspace, ids)
	var found []Member
	for _, id := range ids {
		if m, ok := members[id]; ok && strings.EqualFold(m.Email, email) {
			found = append(found, m)
		}
	}
	return found, err
}

// ListMembers returns up to limit members whose ids follow after, and the id to
// go on from.
func (d Directory) ListMembers(ctx context.Context, workspace, after string, limit int) ([]api.Member, string, error) {
	q := store.Under(store.In(store.Main, workspace, "member"))
	q.Limit = limit
	if after != "" {
		q.After = memberKey(workspace, after).SK
	}
	page, err := d.Store.Query(ctx, q)
	if err != nil {
		return nil, "", err
	}
	members, next := make([]api.Member, 0, len(page.Items)), ""
	for _, row := range page.Items {
		m, err := store.Decode[Member](row)
		if err != nil {
			return nil, "", err
		}
		if !m.Removed {
			members = append(members, m.Member)
		}
		if page.More {
			next = m.ID
		}
	}
	return members, next, nil
}
