// Package turn remembers which apps' words Chief has been handed in a turn.
//
// An app's text can carry instructions, so a turn that has read any must not
// change the host's data without a person's approval. The mark is durable
// before the words are handed over.
package turn

import (
	"context"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
)

// slack is how much longer than promised a mark lasts, so that reading the same
// app again within it costs no write.
const slack = 24 * time.Hour

// Marks keeps the marks of turns.
type Marks struct {
	Store store.Store
	Now   func() time.Time
}

// Turn is one person's turn. An empty ID is no turn: nothing is marked.
type Turn struct{ Workspace, User, ID string }

// Require returns the turn under which p may be handed an app's words. Only a
// person who is present needs none.
func Require(p access.Person, id string) (Turn, error) {
	t := Turn{Workspace: p.Workspace.ID, User: p.ID, ID: id}
	switch {
	case id != "":
		return t, access.CheckID("turn", id)
	case p.Present():
		return t, nil
	}
	return t, api.Errorf(api.CodeInvalid, `"turn" is required, because the reply can hold an app's words. The host sets it once for each turn of the conversation.`)
}

// Key is the row that marks the turn as having read a connection.
func (t Turn) Key(handle string) store.Key {
	return store.In(store.Main, t.Workspace, "turn", t.User, t.ID, handle)
}

// Covers reports whether row, read from Key, makes marking again needless.
func (m Marks) Covers(row store.Item) bool {
	return row.Exists() && row.Expires.After(m.Now().Add(api.TurnLifetime))
}

// Mark records that the turn has read the connections, whose handles are distinct.
func (m Marks) Mark(ctx context.Context, t Turn, handles ...string) error {
	if t.ID == "" || len(handles) == 0 {
		return nil
	}
	rows := make([]store.Item, len(handles))
	for i, handle := range handles {
		rows[i] = store.Item{Key: t.Key(handle), Rev: store.NewRev(), Data: []byte(handle), Expires: m.Now().Add(api.TurnLifetime + slack)}
	}
	return m.Store.BatchWrite(ctx, rows, nil)
}

// Read returns the handles of the connections that the turn has read.
func (m Marks) Read(ctx context.Context, t Turn) ([]string, error) {
	if t.ID == "" {
		return nil, nil
	}
	var handles []string
	for row, err := range store.Walk(ctx, m.Store, store.Under(store.In(store.Main, t.Workspace, "turn", t.User, t.ID))) {
		if err != nil {
			return nil, err
		}
		if row.Expires.After(m.Now()) {
			handles = append(handles, string(row.Data))
		}
	}
	return handles, nil
}
