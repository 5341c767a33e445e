package approval

import (
	"context"
	"errors"
	"slices"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
)

// maxExamined bounds the rows that one filtered page reads.
const maxExamined = 500

// Two indexes lead to approvals: a workspace's open ones, and each person's.
// They only say where to look. Their rows are written before the approval's, and
// hold its id.

func openKey(workspace string, id ...string) store.Key {
	return store.In(store.Main, workspace, append([]string{"approvals-open"}, id...)...)
}

func byUserKey(workspace string, userAndID ...string) store.Key {
	return store.In(store.Main, workspace, append([]string{"approvals-by"}, userAndID...)...)
}

func (a Approval) indexRows() []store.Item {
	row := func(key store.Key) store.Item {
		return store.Item{Key: key, Rev: store.NewRev(), Data: []byte(a.ID), Expires: a.CreatedAt.Add(retention)}
	}
	return []store.Item{row(openKey(a.Workspace, a.ID)), row(byUserKey(a.Workspace, a.User, a.ID))}
}

// List returns up to limit approvals that p sees, newest first from before the id
// after, and the id to go on from. An empty status is any.
func (b Book) List(ctx context.Context, p access.Person, status api.Status, after string, limit int) ([]Approval, string, error) {
	workspace := p.Workspace.ID
	root := store.In(store.Main, workspace, "approval")
	switch {
	case !p.SeesAllApprovals():
		root = byUserKey(workspace, p.ID)
	case status == api.PendingApproval || status == api.Running:
		root = openKey(workspace)
	}
	found := []Approval{}
	for examined := 0; examined < maxExamined; {
		batch := limit + 1
		if examined > 0 {
			batch = maxExamined - examined
		}
		page, last, err := b.page(ctx, p, root, status, after, batch)
		if err != nil {
			return nil, "", err
		}
		for _, a := range page {
			if a = b.Current(a); !p.Sees(a.Petition) || status != "" && a.Status != status {
				continue
			}
			if len(found) == limit {
				return found, found[limit-1].ID, nil
			}
			found = append(found, a)
		}
		if after, examined = last, examined+batch; after == "" {
			break
		}
	}
	return found, after, nil
}

// page reads up to n approvals under root, and the id to go on from.
func (b Book) page(ctx context.Context, p access.Person, root store.Key, status api.Status, after string, n int) ([]Approval, string, error) {
	if !p.SeesAllApprovals() && status == api.PendingApproval {
		set, err := b.openSet(ctx, p.Workspace.ID, p.ID)
		if err != nil {
			return nil, "", err
		}
		slices.Reverse(set)
		all, err := b.load(ctx, p.Workspace.ID, slices.DeleteFunc(set, func(id string) bool { return after != "" && id >= after }))
		return all, "", err
	}
	q := store.Under(root)
	q.Descending, q.Limit = true, n
	if after != "" {
		q.Before = root.SK + store.Path(after)
	}
	page, err := b.Store.Query(ctx, q)
	if err != nil || len(page.Items) == 0 {
		return nil, "", err
	}
	ids, next := make([]string, len(page.Items)), ""
	for i, row := range page.Items {
		ids[i] = row.SK[len(root.SK) : len(row.SK)-1]
	}
	if page.More {
		next = ids[len(ids)-1]
	}
	var all []Approval
	if page.Items[0].Key == Key(p.Workspace.ID, ids[0]) {
		all, err = b.decodeAll(page.Items)
	} else {
		all, err = b.load(ctx, p.Workspace.ID, ids)
	}
	return all, next, err
}

func (b Book) openSet(ctx context.Context, workspace, user string) (openSet, error) {
	row, err := store.Find(ctx, b.Store, openSetKey(workspace, user))
	if err != nil {
		return nil, err
	}
	return decodeOpenSet(row)
}

// load reads those of the approvals that exist.
func (b Book) load(ctx context.Context, workspace string, ids []string) ([]Approval, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = Key(workspace, id)
	}
	rows, err := b.Store.BatchGet(ctx, keys)
	if err != nil {
		return nil, err
	}
	return b.decodeAll(rows)
}

func (b Book) decodeAll(rows []store.Item) ([]Approval, error) {
	all := make([]Approval, 0, len(rows))
	for _, row := range rows {
		if a, err := b.Decode(row, ""); err == nil {
			all = append(all, a)
		} else if api.CodeOf(err) != api.CodeNotFound {
			return nil, err
		}
	}
	return all, nil
}

func (b Book) indexed(ctx context.Context, workspace string, q store.Query) ([]Approval, error) {
	var ids []string
	for row, err := range store.Walk(ctx, b.Store, q) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, string(row.Data))
	}
	return b.load(ctx, workspace, ids)
}

// Open lists a workspace's approvals that have not ended, or have not been tidied.
func (b Book) Open(ctx context.Context, workspace string) ([]Approval, error) {
	return b.indexed(ctx, workspace, store.Under(openKey(workspace)))
}

// Cancel drops and settles an approval, unless it is being sent or has ended.
func (b Book) Cancel(ctx context.Context, a Approval, cause *api.Error) (Approval, error) {
	a, err := b.Drop(ctx, a, api.Cancelled, cause)
	if err != nil {
		return a, err
	}
	return a, b.Settle(ctx, a)
}

// Forget cancels the approvals of a person who has left, and deletes their held
// results and their tickets.
func (b Book) Forget(ctx context.Context, workspace, user string) error {
	q := store.Under(byUserKey(workspace, user))
	q.After = q.Prefix + idPrefix(b.now().Add(-api.ApprovalTimeout-MaxDelay-holdFor-runTime))
	recent, err := b.indexed(ctx, workspace, q)
	for _, a := range recent {
		switch {
		case a.Unsent():
			_, cancelErr := b.Cancel(ctx, a, api.Errorf(api.CodeForbidden, "The person who asked has left the workspace."))
			err = errors.Join(err, cancelErr)
		case b.Holds(a):
			err = errors.Join(err, store.Clear(ctx, b.Store, store.Under(a.sealedKey())))
		}
	}
	return errors.Join(err, store.Clear(ctx, b.Store, store.Under(store.In(store.Secrets, workspace, "ticket", user))))
}
