package app

import (
	"context"
	"errors"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/records/connection"
)

// noteTime bounds a write that follows a request, whose own time may be up.
const noteTime = 2 * time.Second

// session is what one person has agreed with an MCP app. It is stored only where
// it says more than the connection's row: a session id, or a revision or address
// that has changed since the last refresh.
type session struct {
	mcpclient.Session
	// Account is whose it is at the app. Another sign-in gets another session.
	Account string `json:"account"`
}

func sessionKey(workspace, handle, user string) store.Key {
	return connection.PersonKey(workspace, handle, user, "session")
}

// sessionPurpose names the person, so that the row opens for nobody else.
func (l *Link) sessionPurpose() string { return "session/" + l.user }

func (l *Link) openSession(ctx context.Context, row store.Item) error {
	p := l.conn.Protocol
	l.session = session{mcpclient.Session{Revision: p.Revision, SSE: p.SSE, Stateful: p.Stateful}, l.accountID()}
	sealed, ok := l.conn.SecretData(row)
	if !ok {
		return nil
	}
	var stored session
	err := l.env.Connections().Open(ctx, l.conn, l.sessionPurpose(), sealed, &stored)
	if err == nil && stored.Account == l.session.Account {
		l.session = stored
	}
	if errors.Is(err, vault.ErrInvalid) {
		return nil // a session can always be replaced
	}
	return err
}

// keepSession stores s if it is news. If that fails, the next call negotiates.
func (l *Link) keepSession(ctx context.Context, s mcpclient.Session) {
	if s == l.session.Session {
		return
	}
	if l.session.Session = s; !l.trial {
		l.afterwards(ctx, l.putSession)
	}
}

func (l *Link) putSession(ctx context.Context) error {
	book := l.env.Connections()
	sealed, err := book.Seal(ctx, l.conn, l.sessionPurpose(), l.session)
	if err != nil {
		return err
	}
	return book.PutSecret(ctx, l.conn, sessionKey(l.conn.Workspace, l.conn.Handle, l.user), sealed)
}

// afterwards makes a write that a call can do without. Losing to a disconnect
// or a removal is no fault.
func (l *Link) afterwards(ctx context.Context, write func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteTime)
	defer cancel()
	if err := write(ctx); api.CodeOf(err) == api.CodeUnavailable {
		l.env.Fault(ctx, err, "workspace", l.conn.Workspace, "connection", l.conn.Handle)
	}
}
