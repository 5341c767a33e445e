package approval

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/turn"
)

// A ticket is how a repeated request finds the first: it is kept under the
// turn's call_id or, for a request with none, under the request's digest.
type ticket struct {
	Digest string    `json:"digest"`
	CallID string    `json:"call_id"`
	At     time.Time `json:"at"`
	// Approval is empty for a write that was sent without one; Status is then
	// what became of it.
	Approval string     `json:"approval,omitzero"`
	Status   api.Status `json:"status,omitzero"`
}

// Ask is a request by a person in a turn.
type Ask struct {
	Person access.Person
	Turn   turn.Turn
	// CallID is never empty. Picked says that Liaison picked it.
	CallID  string
	Picked  bool
	Request api.Request
}

// A call_id may come from a model, and goes in the audit log, so it has no room
// for a sentence. Its length is checked apart, as a counted repeat takes 0.2 ms of
// every cold start to compile.
var callIDForm = regexp.MustCompile(`^[\w.:@/=+|-]+$`)

const maxCallIDBytes = 128

// NewAsk checks a request's turn and call_id, and picks a call_id if there is
// none. With an error, the Ask holds whichever of the two is good.
func NewAsk(p access.Person, turnID, callID string, request api.Request) (Ask, error) {
	k := Ask{Person: p, CallID: callID, Picked: callID == "", Request: request}
	t, err := turn.Require(p, turnID)
	if err == nil {
		k.Turn = t
	}
	if k.Picked {
		k.CallID = strings.ToLower(store.NewRev())
	} else if len(callID) > maxCallIDBytes || !callIDForm.MatchString(callID) {
		k.CallID, err = "", api.Errorf(api.CodeInvalid, `"call_id" must be up to %d letters, digits and marks such as - _ . and :, with no space.`, maxCallIDBytes)
	}
	return k, err
}

// digest is the same for the same request, whatever its spacing and key order.
func (k Ask) digest() (string, error) {
	text, err := json.Marshal(k.Request, json.Deterministic(true), jsontext.ReorderRawObjects(true))
	mac := hmac.New(sha256.New, []byte(k.Person.Workspace.Salt))
	mac.Write(text)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)), err
}

func ticketKey(t turn.Turn, kind, name string) store.Key {
	return store.In(store.Secrets, t.Workspace, "ticket", t.User, t.ID, kind, name)
}

func (t ticket) item(key store.Key) (store.Item, error) {
	row, err := store.Encode(key, t)
	row.Expires = t.At.Add(api.TurnLifetime)
	return row, err
}

func errOtherContent() error {
	return api.Errorf(api.CodeConflict, "This call_id has been used in this turn for a different request. Use a new call_id.")
}

// Once guards a write that an admin lets run without approval: of all requests
// with one call_id, only the first is sent.
type Once struct {
	book   Book
	ticket ticket
	row    store.Item
}

// Earlier is what became of the first request with a call_id: it has an
// Approval, or else was sent and has a Status.
type Earlier struct {
	Approval *Approval
	Status   api.Status
}

// Repeat is the reply to a request that has an approval, or was sent already.
func (b Book) Repeat(e Earlier, callID, baseURL string) api.CallReply {
	if e.Approval == nil {
		message := "A request with this call_id has been sent already, so it was not sent again. This is the first one's status; its answer was not kept."
		if e.Status == api.Unknown {
			message = "A request with this call_id may have been sent already, and may have run, so it was not sent again. Check in the app."
		}
		return api.CallReply{Status: e.Status, CallID: callID, Message: message}
	}
	a := b.Current(*e.Approval)
	reply := api.CallReply{Status: a.Status, CallID: a.CallID, Message: a.Message(), Approval: new(a.Ref(baseURL))}
	if b.Holds(a) {
		reply.Message += " get_approval has the app's answer."
	}
	return reply
}

// BeginOnce takes the call_id, or returns what became of the request that did.
func (b Book) BeginOnce(ctx context.Context, k Ask) (*Once, *Earlier, error) {
	var once *Once
	var earlier *Earlier
	err := store.Retry(func() error {
		f, err := b.lookUp(ctx, k)
		if earlier = f.earlier; err != nil || earlier != nil {
			return err
		}
		if f.ticket.Approval != "" {
			return api.Errorf(api.CodeConflict, "A request with this call_id is being filed. Try again in a minute.")
		}
		once = &Once{book: b, ticket: ticket{Digest: f.digest, CallID: k.CallID, At: b.now(), Status: api.Unknown}}
		if once.row, err = once.ticket.item(TicketKey(k.Turn, k.CallID)); err != nil {
			return err
		}
		if k.Picked {
			f.row.Rev = "" // that row was an identical request's, and this call_id is new
		}
		return b.putSurely(ctx, once.row, f.row.Rev)
	})
	return once, earlier, err
}

// TicketKey is the row that exists once a call_id has been used for a write.
func TicketKey(t turn.Turn, callID string) store.Key { return ticketKey(t, "id", callID) }

// Recall returns what became of the write that k repeats, or nil. row is from TicketKey.
func (b Book) Recall(ctx context.Context, k Ask, row store.Item) (*Earlier, error) {
	if !row.Expires.After(b.now()) {
		return nil, nil
	}
	f, err := b.lookUp(ctx, k)
	return f.earlier, err
}

// End records what became of the write. If it never left, the call_id is free again.
func (o *Once) End(ctx context.Context, status api.Status) error {
	if status == api.Refused || status == api.NotSent {
		return o.book.Store.Delete(ctx, o.row.Key, store.IfRev(o.row.Rev))
	}
	o.ticket.Status = status
	row, err := o.ticket.item(o.row.Key)
	if err != nil {
		return err
	}
	return o.book.Store.Put(ctx, row, store.IfRev(o.row.Rev))
}

// found is what a request's ticket says.
type found struct {
	digest string
	row    store.Item
	// earlier is set if the request is a repeat. Failing that, ticket is set if
	// the same request is being filed at this moment.
	earlier *Earlier
	ticket  ticket
	open    openSet
}

// filingTime is how long a ticket waits for its approval's row. It is longer
// than a filing takes, and shorter than the sweep leaves a filing's remains.
const filingTime = time.Minute

func (b Book) lookUp(ctx context.Context, k Ask) (found, error) {
	digest, err := k.digest()
	if err != nil {
		return found{}, err
	}
	key := TicketKey(k.Turn, k.CallID)
	if k.Picked {
		key = ticketKey(k.Turn, "same", digest)
	}
	rows, err := b.Store.BatchGet(ctx, []store.Key{key, openSetKey(k.Turn.Workspace, k.Turn.User)})
	if err != nil {
		return found{}, err
	}
	f := found{digest: digest, row: rows[0]}
	if f.open, err = decodeOpenSet(rows[1]); err != nil || !f.row.Expires.After(b.now()) {
		return f, err
	}
	t, err := store.Decode[ticket](f.row)
	if err != nil {
		return f, err
	}
	if t.Approval == "" {
		f.earlier = &Earlier{Status: t.Status}
	} else {
		switch a, err := b.Get(ctx, k.Turn.Workspace, t.Approval); {
		case api.CodeOf(err) == api.CodeNotFound && b.now().Before(t.At.Add(filingTime)):
			f.ticket = t
		case api.CodeOf(err) == api.CodeNotFound, err == nil && k.Picked && b.Current(a).Ended():
			return f, nil
		case err != nil:
			return f, err
		default:
			f.earlier = &Earlier{Approval: &a}
		}
	}
	if t.Digest != digest {
		return found{}, errOtherContent()
	}
	return f, nil
}
