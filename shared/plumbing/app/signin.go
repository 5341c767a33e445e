package app

import (
	"context"
	"net/http"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/records/connection"
)

// attempt makes a request with an OAuth access token, or with "" if the
// connection has none. It returns the reply's status, or 0 if there was no reply.
type attempt func(bearer string) (status int, header http.Header)

// signedIn runs try, and after a 401 runs it once more with a renewed token.
// Its error is about the sign-in: either try never ran, or the app refused it.
func (l *Link) signedIn(ctx context.Context, try attempt) error {
	token, err := l.bearer(ctx)
	if err != nil {
		return err
	}
	status, header := try(token)
	if status == http.StatusUnauthorized && l.account != nil && !l.trial {
		renewed, err := l.account.Renew(ctx)
		if err != nil {
			return err
		}
		status, header = try(renewed.Reveal())
	}
	if refusal := l.heed(ctx, status, header); refusal != nil {
		return refusal
	}
	return nil
}

func (l *Link) bearer(ctx context.Context) (string, error) {
	if l.account == nil {
		return "", nil
	}
	token, err := l.account.Token(ctx)
	return token.Reveal(), err
}

// heed records what a reply says about the sign-in, and explains a refusal of it.
func (l *Link) heed(ctx context.Context, status int, header http.Header) *api.Error {
	switch unauthorized := status == http.StatusUnauthorized; {
	case l.trial:
	case l.account != nil:
		if unauthorized || status == http.StatusForbidden {
			return l.account.Refused(ctx, status, header)
		}
	case l.creds.Auth == nil:
		// An API's 401 is about the step, which may have left its credential out.
		if unauthorized && l.conn.Type == api.TypeMCP {
			return l.signIns.Challenged(ctx, l.conn, l.user, header)
		}
	case unauthorized:
		l.setStatus(ctx, api.NeedsSignIn)
		return api.Errorf(api.CodeNeedsSignIn, "The app refused the token of %q (HTTP 401). It may have expired: reconnect with a new one.", l.conn.Handle)
	case status/100 == 2:
		l.setStatus(ctx, api.Connected)
	}
	return nil
}

// setStatus keeps the list of connections true to what the app last said of a
// pasted token. The call's own outcome does not depend on it.
func (l *Link) setStatus(ctx context.Context, status api.ConnectionStatus) {
	if l.conn.Status == status {
		return
	}
	l.afterwards(ctx, func(ctx context.Context) error {
		_, err := l.env.Connections().Update(ctx, l.conn, func(c *connection.Connection) error {
			c.Status = status
			return c.Unchanged(l.conn)
		})
		if err != nil {
			return err
		}
		if l.conn.Status = status; status == api.Connected {
			return nil
		}
		return l.env.Events.Publish(ctx, events.Event{
			Type: events.NeedsSignIn, Workspace: l.conn.Workspace, Connection: l.conn.Handle, Status: string(status),
		})
	})
}
