package approval

import (
	"context"
	"slices"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// openSet is the ids of one person's open approvals, in order. Being one item, it
// makes their limit exact.
type openSet []string

func openSetKey(workspace, user string) store.Key {
	return store.In(store.Main, workspace, "approvals-open-by", user)
}

func decodeOpenSet(row store.Item) (openSet, error) {
	if !row.Exists() {
		return nil, nil
	}
	return store.Decode[openSet](row)
}

func (s openSet) hasRoomFor(id string) error {
	if len(s) >= api.MaxPendingApprovals && !slices.Contains(s, id) {
		return api.Errorf(api.CodeLimitReached, "This person has reached the limit of %d pending approvals. Some must be decided first.", api.MaxPendingApprovals)
	}
	return nil
}

// setOpen adds an approval to its person's set, or takes it out.
func (b Book) setOpen(ctx context.Context, a Approval, open bool) error {
	return store.Retry(func() error {
		row, err := store.Find(ctx, b.Store, openSetKey(a.Workspace, a.User))
		if err != nil {
			return err
		}
		set, err := decodeOpenSet(row)
		i, has := slices.BinarySearch(set, a.ID)
		switch {
		case err != nil || has == open:
			return err
		case open:
			if err := set.hasRoomFor(a.ID); err != nil {
				return err
			}
			set = slices.Insert(set, i, a.ID)
		case len(set) == 1:
			return b.Store.Delete(ctx, row.Key, store.IfRev(row.Rev))
		default:
			set = slices.Delete(set, i, i+1)
		}
		return store.Save(ctx, b.Store, row.Key, set, store.IfRev(row.Rev))
	})
}
