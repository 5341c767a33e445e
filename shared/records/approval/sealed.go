package approval

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/records/due"
)

// A result is held for holdFor, or until collectedFor after it is first read.
const (
	holdFor      = 24 * time.Hour
	collectedFor = time.Hour
)

// The two sealed values of an approval.
const (
	requestName = "request"
	resultName  = "result"
)

// Sealed is what filing fixes. It exists only until the approval ends.
type Sealed struct {
	api.Request
	// Binding stands for the account that a call runs under, and for where
	// credentials go in it.
	Binding string `json:"binding,omitzero"`
}

// asGiven keeps raw JSON to the letter, whatever an app did with it.
var asGiven = json.JoinOptions(jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (a Approval) sealedKey(name ...string) store.Key {
	return store.In(store.Secrets, a.Workspace, append([]string{"approval", a.ID}, name...)...)
}

func (a Approval) binding(name string) vault.Binding {
	return vault.Binding{Workspace: a.Workspace, Connection: a.Connection + "/" + a.Generation, Purpose: store.Path("approval", a.ID, name)}
}

// seal stores a value unless one is there: what an approver may have seen is
// never replaced.
func (b Book) seal(ctx context.Context, a Approval, name string, v any) error {
	plain, err := json.Marshal(v, asGiven)
	if err != nil {
		return errors.New("approval: a value does not encode") // the cause could quote it
	}
	data, err := b.Vault.Seal(ctx, a.binding(name), plain)
	if err != nil {
		return err
	}
	row := store.Item{Key: a.sealedKey(name), Rev: store.NewRev(), Data: data, Expires: a.ExpiresAt.Add(MaxDelay + holdFor + time.Hour)}
	if err := store.PutLarge(ctx, b.Store, row, store.IfAbsent); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}

func (b Book) open(ctx context.Context, a Approval, name string, v any) error {
	row, err := store.GetLarge(ctx, b.Store, a.sealedKey(name))
	if err != nil {
		return err
	}
	plain, err := b.Vault.Open(ctx, a.binding(name), row.Data)
	if err != nil {
		return err
	}
	if json.Unmarshal(plain, v, asGiven) != nil {
		return errors.New("approval: a sealed value does not decode")
	}
	return nil
}

// Request unseals what was filed, or returns store.ErrNotFound.
func (b Book) Request(ctx context.Context, a Approval) (Sealed, error) {
	var s Sealed
	return s, b.open(ctx, a, requestName, &s)
}

// held leads from a connection to a result that is held from it.
type held struct {
	Approval   string `json:"approval"`
	Generation string `json:"generation"`
}

func heldKey(workspace string, handleAndID ...string) store.Key {
	return store.In(store.Secrets, workspace, append([]string{"held"}, handleAndID...)...)
}

func (b Book) hold(ctx context.Context, a Approval, result *api.Outside) error {
	if err := store.Save(ctx, b.Store, heldKey(a.Workspace, a.Connection, a.ID), held{a.ID, a.Generation}, store.Always); err != nil {
		return err
	}
	return b.seal(ctx, a, resultName, result)
}

// DropResults deletes the results held from a connection, but for those of the
// generation that current gives. It asks after listing, so that it never takes a
// newer generation for an old one.
func (b Book) DropResults(ctx context.Context, workspace, handle string, current func() (string, error)) error {
	var all []held
	for row, err := range store.Walk(ctx, b.Store, store.Under(heldKey(workspace, handle))) {
		h, decodeErr := store.Decode[held](row)
		if err = cmp.Or(err, decodeErr); err != nil {
			return err
		}
		all = append(all, h)
	}
	if all == nil {
		return nil
	}
	generation, err := current()
	for _, h := range all {
		if err == nil && h.Generation != generation {
			err = store.Clear(ctx, b.Store, store.Under(Approval{Workspace: workspace, ID: h.Approval}.sealedKey(resultName)))
		}
	}
	return err
}

// Holds reports whether a result is waiting.
func (b Book) Holds(a Approval) bool { return b.now().Before(a.HeldUntil) }

// Collect unseals a held result, or returns store.ErrNotFound. The first
// collection brings the result's deletion forward.
func (b Book) Collect(ctx context.Context, a Approval) (*api.Outside, error) {
	var result api.Outside
	if err := b.open(ctx, a, resultName, &result); err != nil {
		return nil, err
	}
	until := b.now().Add(collectedFor)
	if !until.Before(a.HeldUntil) {
		return &result, nil
	}
	if err := due.Add(ctx, b.Store, a.job(until)); err != nil {
		return nil, err
	}
	_, err := b.update(ctx, a, func(a *Approval) bool {
		sooner := until.Before(a.HeldUntil)
		a.HeldUntil = until
		return sooner
	})
	return &result, err
}
