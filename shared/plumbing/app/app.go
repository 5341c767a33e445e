// Package app is the one path to an app. It unseals a connection's credentials,
// puts them into a request at the last moment, and turns whatever happens into
// a status that is true and a reply that holds no secret.
package app

import (
	"context"
	"net/http"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/connection"
)

// The rows of Keys, in order. Those of the OAuth sign-in follow.
const (
	credentialsRow = iota
	sessionRow
	signInRows
)

// Keys are the rows that Open needs. They do not depend on the connection, so
// they can be read in the same round trip.
func Keys(workspace, handle, user string) []store.Key {
	own := []store.Key{connection.CredentialsKey(workspace, handle), sessionKey(workspace, handle, user)}
	return append(own, signin.Keys(workspace, handle, user)...)
}

// Dialer opens links. It is safe for concurrent use.
type Dialer struct {
	env     action.Env
	signIns *signin.Service
}

// New returns a Dialer for a function that has api.ReachApp.
func New(env action.Env) *Dialer { return &Dialer{env: env, signIns: signin.New(env)} }

// Link is one person's way to one app, for the length of one request. It is not
// safe for concurrent use.
type Link struct {
	*Dialer
	conn    connection.Connection
	user    string
	creds   connection.Credentials // resolved
	uses    string                 // the variables that went into creds
	account *signin.Account        // nil without OAuth
	session session
	// trial says that the connection is not stored, so nothing is written about it.
	trial bool
}

// Open unseals what user needs to call conn, from the rows at Keys. It makes no
// request. Its *api.Error says if the connection is disconnected or the person
// must sign in. A pasted token that the app once refused is tried again.
func (d *Dialer) Open(ctx context.Context, conn connection.Connection, user string, rows []store.Item) (*Link, error) {
	creds, err := d.env.Connections().OpenCredentials(ctx, conn, rows[credentialsRow])
	if err != nil {
		return nil, err
	}
	l := &Link{Dialer: d, conn: conn, user: user}
	if l.creds, l.uses, err = Resolve(creds); err != nil {
		return nil, err
	}
	if conn.SignIn == api.SignInOAuth {
		if l.account, err = d.signIns.Open(ctx, conn, user, rows[signInRows:]); err != nil {
			return nil, err
		}
	}
	return l, l.openSession(ctx, rows[sessionRow])
}

// Load is Open for a caller that has not read the rows.
func (d *Dialer) Load(ctx context.Context, conn connection.Connection, user string) (*Link, error) {
	rows, err := d.env.Store.BatchGet(ctx, Keys(conn.Workspace, conn.Handle, user))
	if err != nil {
		return nil, err
	}
	return d.Open(ctx, conn, user, rows)
}

// Check applies the rules on where credentials may go and where a request may
// lead. It sends nothing. Errors are *api.Error.
//
// It returns the step's binding: the account that it runs under and which
// credentials go where in it, as stable text that holds no secret. An approval
// holds only while that stays the same.
func (l *Link) Check(step api.Step, aim connection.Aim) (binding string, err error) {
	var uses string
	if l.conn.Type == api.TypeMCP {
		_, uses, err = l.expand(step)
	} else if request, buildErr := l.build(step, aim, ""); buildErr == nil {
		uses = request.Uses
	} else {
		err = buildErr
	}
	return strings.Join([]string{l.accountID(), l.creds.Revision, l.uses, uses}, "|"), err
}

// accountID changes with each new sign-in, but not when a token is refreshed.
func (l *Link) accountID() string {
	if l.account == nil {
		return l.conn.Generation
	}
	return l.conn.Generation + "/" + l.account.ID()
}

// Prove gets a fresh sign-in and a live MCP session, so that a call which is
// sent only once does not fail for want of them. The call itself is not sent.
func (l *Link) Prove(ctx context.Context) error {
	if l.conn.Type == api.TypeAPI {
		_, err := l.bearer(ctx)
		return err
	}
	return l.proveMCP(ctx)
}

// Outcome is what became of a step that was cleared to be sent.
type Outcome struct {
	// Status is succeeded, failed, needs_input, not_sent or unknown; or refused,
	// if a rule here stopped it.
	Status api.Status
	// Outside is all that the app said, scrubbed. It is nil if it said nothing.
	Outside *api.Outside
	// Err says, in Liaison's own words, why the step did not succeed. It is nil
	// for succeeded and needs_input.
	Err *api.Error
}

// Send sends a step. With once it goes out at most once, unless the app shows
// that it ignored the first attempt: by a 401, or a 404 to a session id.
func (l *Link) Send(ctx context.Context, step api.Step, aim connection.Aim, once bool) Outcome {
	if l.conn.Type == api.TypeAPI {
		return l.sendAPI(ctx, step, aim, once)
	}
	return l.sendMCP(ctx, step, aim.Tool, once)
}

// unsent is the outcome of a step that err stopped before it left.
func (l *Link) unsent(ctx context.Context, err error) Outcome {
	e := l.own(ctx, err)
	if e.Code == api.CodeUnavailable || e.Code.HTTPStatus() == http.StatusFailedDependency {
		return Outcome{Status: api.NotSent, Err: e}
	}
	return Outcome{Status: api.Refused, Err: e}
}

// own is err in words for the caller. A fault is logged here, as an Outcome
// does not carry its cause.
func (l *Link) own(ctx context.Context, err error) *api.Error {
	e := api.AsError(err)
	if e.Code == api.CodeUnavailable {
		l.env.Fault(ctx, err, "workspace", l.conn.Workspace, "connection", l.conn.Handle)
	}
	return e
}

// scrubber masks every secret of the connection. Make it after a request, which
// may have brought a new token.
func (l *Link) scrubber() *secret.Scrubber {
	values := SecretsOf(l.creds)
	if l.account != nil {
		values = append(values, l.account.Secrets()...)
	}
	return secret.NewScrubber(values...)
}
