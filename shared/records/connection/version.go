package connection

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/due"
)

// adoptWithin is longer than any function runs: a version that no connection
// points to by then never will be used.
const adoptWithin = 20 * time.Minute

// Each version has a partition of its own, so that writing a large one cannot
// throttle its workspace's calls.
func versionKey(workspace, ref string, name ...string) store.Key {
	return store.Key{Table: store.Main, PK: store.Path("version", workspace, ref), SK: store.Path(name...)}
}

func wholeVersion(workspace, ref string) store.Query { return store.Under(versionKey(workspace, ref)) }

// rootName is the row that every version has.
const rootName = "root"

func (c Connection) versions() []string {
	return slices.DeleteFunc([]string{c.List, c.Overrides, c.Docs}, func(ref string) bool { return ref == "" })
}

func (c Connection) uses(ref string) bool { return slices.Contains(c.versions(), ref) }

// putVersion stores root, and the tools by name, as a new version. Nobody reads
// it until a connection points to it, so the order of its rows does not matter.
func (b *Book) putVersion(ctx context.Context, c Connection, root any, tools []Tool) (string, error) {
	ref := store.NewRev()
	var rows []store.Item
	add := func(v any, name ...string) error {
		row, err := store.Encode(versionKey(c.Workspace, ref, name...), v)
		head, parts := store.Split(row)
		rows = append(append(rows, parts...), head)
		return err
	}
	err := add(root, rootName)
	for _, t := range tools {
		err = errors.Join(err, add(t, "tool", t.Name))
	}
	if err != nil {
		return "", err
	}
	if err := due.Add(ctx, b.store, due.Job{At: b.now().Add(adoptWithin), Kind: due.Version, Workspace: c.Workspace, ID: c.Handle, Ref: ref}); err != nil {
		return "", err
	}
	return ref, b.store.BatchWrite(ctx, rows, nil)
}

// root reads a version's root through the cache. No version is a zero T.
func root[T any](ctx context.Context, b *Book, workspace, ref string) (*T, error) {
	if ref == "" {
		return new(T), nil
	}
	return cached(b.cache, cacheKey{ref: ref}, func() (*T, int, error) {
		row, err := store.GetLarge(ctx, b.store, versionKey(workspace, ref, rootName))
		if err != nil {
			return nil, 0, fmt.Errorf("connection: reading version %s: %w", ref, err)
		}
		v, err := store.Decode[T](row)
		return &v, len(row.Data), err
	})
}

// PutDocs stores an API's documentation, and returns the version for Connection.Docs.
func (b *Book) PutDocs(ctx context.Context, c Connection, text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return b.putVersion(ctx, c, text, nil)
}

// Docs reads an API's documentation.
func (b *Book) Docs(ctx context.Context, c Connection) (string, error) {
	text, err := root[string](ctx, b, c.Workspace, c.Docs)
	if err != nil {
		return "", err
	}
	return *text, nil
}

// DropVersion deletes a version unless the connection of that handle uses it.
func (b *Book) DropVersion(ctx context.Context, workspace, handle, ref string) error {
	c, err := b.current(ctx, workspace, handle)
	if err != nil || c.uses(ref) && !c.Reserved {
		return err
	}
	return store.Clear(ctx, b.store, wholeVersion(workspace, ref))
}
