// Package approval keeps the requests that wait for a person.
//
// An approval's row is the truth, and every step is one conditional write to it:
//
//	pending_approval → approved → running → succeeded, failed, needs_input, not_sent, unknown
//	       ↓              ↓
//	denied, expired,   cancelled, not_sent
//	cancelled
//
// All that follows from a step (audit rows, events, waking the workflow, deleting
// what is sealed) is done by Settle, from the row alone, and is safe to repeat.
// A due job is written before each step, so the sweep settles what a crash left.
package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/leaves/workflow"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

const (
	// MaxDelay is the longest that an approved call waits to be sent.
	MaxDelay = time.Hour
	// retention is how long a row is listed. It outlasts any use of its call_id.
	retention = api.TurnLifetime + 2*api.ApprovalTimeout
	// runTime is the run function's timeout: an older claim has no living holder.
	runTime = time.Minute
	// closing stops decisions just before expiry, so that none can land after
	// another function, by its own clock, has reported the approval expired.
	closing = 5 * time.Second
	// followUp is when the sweep checks that a step was carried through.
	followUp = 15 * time.Second
)

// Book keeps approvals. It is safe for concurrent use.
type Book struct {
	Store    store.Store
	Vault    *vault.Vault
	Workflow workflow.Workflow
	Events   events.Publisher
	Now      func() time.Time
}

// Approval is an approval's row. It holds no arguments and no app's words.
type Approval struct {
	ID        string           `json:"id"`
	Workspace string           `json:"workspace"`
	Kind      api.ApprovalKind `json:"kind"`
	Status    api.Status       `json:"status"`
	access.Petition
	UserName string `json:"user_name,omitzero"`
	Token    string `json:"token,omitzero"`
	Turn     string `json:"turn,omitzero"`
	CallID   string `json:"call_id"`
	// Read lists the apps that the turn had read.
	Read []string `json:"read,omitzero"`
	Target
	// Picked says that it came with no call_id, so an identical request finds it.
	Picked bool `json:"picked,omitzero"`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	// TaskToken wakes the workflow's wait.
	TaskToken api.Secret `json:"task_token,omitzero"`

	Decision     api.Decision `json:"decision,omitzero"`
	Approver     string       `json:"approver,omitzero"`
	ApproverName string       `json:"approver_name,omitzero"`
	ApproverVia  string       `json:"approver_via,omitzero"`
	Note         string       `json:"note,omitzero"`
	DecidedAt    time.Time    `json:"decided_at,omitzero"`
	// RetryAt is when a rate limit will have room for the approved call.
	RetryAt time.Time `json:"retry_at,omitzero"`

	// Claim is the nonce of the one attempt that may send.
	Claim     string    `json:"claim,omitzero"`
	ClaimedAt time.Time `json:"claimed_at,omitzero"`

	EndedAt time.Time `json:"ended_at,omitzero"`
	// Cause says why it ended as it did, where the status does not.
	Cause *api.Error `json:"cause,omitzero"`
	// HeldUntil is when the sealed result goes, if there is one.
	HeldUntil time.Time `json:"held_until,omitzero"`

	// Announced is the last stage whose audit row and event are known to be out.
	Announced stage `json:"announced,omitzero"`

	rev string
}

// Target is the connection and the tool of a call, as they were at filing.
type Target struct {
	Connection     string `json:"connection,omitzero"`
	ConnectionName string `json:"connection_name,omitzero"`
	ConnectionID   string `json:"connection_id,omitzero"`
	Generation     string `json:"generation,omitzero"`
	// Label is for people. Tool and Digest are empty for an undocumented request.
	Label  string `json:"label,omitzero"`
	Tool   string `json:"tool,omitzero"`
	Digest string `json:"digest,omitzero"`
}

// Ended reports whether nothing more will happen to the approval.
func (a Approval) Ended() bool { return !a.EndedAt.IsZero() }

// Unsent reports whether the approval is open and nobody is sending it.
func (a Approval) Unsent() bool { return !a.Ended() && a.Claim == "" }

// idPrefix starts with the time, so that ids sort by age.
func idPrefix(t time.Time) string { return fmt.Sprintf("%011x", t.UnixMilli()) }

func newID(now time.Time) string { return idPrefix(now) + strings.ToLower(rand.Text()[:13]) }

// Key is an approval's row.
func Key(workspace, id string) store.Key { return store.In(store.Main, workspace, "approval", id) }

func (b Book) now() time.Time { return b.Now().UTC().Truncate(time.Millisecond) }

// NotFound is the one answer for an approval that is missing or not the person's to see.
func NotFound(id string) error {
	return api.Errorf(api.CodeNotFound, "There is no approval %.64q that you can see.", id)
}

// Decode reads the row at Key. A missing approval is not_found.
func (b Book) Decode(row store.Item, id string) (Approval, error) {
	a, err := store.Decode[Approval](row)
	if errors.Is(err, store.ErrNotFound) || err == nil && a.Ended() && !row.Expires.After(b.now()) {
		return Approval{}, NotFound(id)
	}
	a.rev = row.Rev
	return a, err
}

// Get reads an approval, whoever asks.
func (b Book) Get(ctx context.Context, workspace, id string) (Approval, error) {
	row, err := store.Find(ctx, b.Store, Key(workspace, id))
	if err != nil {
		return Approval{}, err
	}
	return b.Decode(row, id)
}

// For proves a caller and reads an approval that they may see, in one round trip.
func (b Book) For(ctx context.Context, c access.Caller, id string) (access.Person, Approval, error) {
	p, rows, err := access.Directory{Store: b.Store, Now: b.Now}.Identify(ctx, c, Key(c.Workspace, id))
	if err != nil {
		return p, Approval{}, err
	}
	a, err := b.Decode(rows[0], id)
	if err == nil && !p.Sees(a.Petition) {
		return p, Approval{}, NotFound(id)
	}
	return p, a, err
}

// put writes a if its row is still as it was read.
func (b Book) put(ctx context.Context, a *Approval) error {
	row, err := store.Encode(Key(a.Workspace, a.ID), a)
	if err != nil {
		return err
	}
	row.Expires = a.CreatedAt.Add(retention)
	if err = b.putSurely(ctx, row, a.rev); err == nil {
		a.rev = row.Rev
	}
	return err
}

// putSurely is a conditional put whose next step hangs on knowing whether it
// landed. After a lost reply, the same revision again is success if the first
// landed, and makes a first that is still on its way harmless.
func (b Book) putSurely(ctx context.Context, row store.Item, rev string) error {
	err := b.Store.Put(ctx, row, store.IfRev(rev))
	if err != nil && !errors.Is(err, store.ErrConflict) {
		err = b.Store.Put(ctx, row, store.IfRev(rev))
	}
	return err
}

// update applies step, which says whether it changed anything. If another writer
// gets in first, step runs again on what they left.
func (b Book) update(ctx context.Context, a Approval, step func(*Approval) bool) (Approval, error) {
	stale := false
	err := store.Retry(func() error {
		if stale {
			fresh, err := b.Get(ctx, a.Workspace, a.ID)
			if err != nil {
				return err
			}
			a = fresh
		}
		stale = true
		next := a
		if !step(&next) {
			return nil
		}
		if err := b.put(ctx, &next); err != nil {
			return err
		}
		a = next
		return nil
	})
	return a, err
}

func (a Approval) job(at time.Time) due.Job {
	return due.Job{At: at, Kind: due.Approval, Workspace: a.Workspace, ID: a.ID, Ref: a.User}
}
