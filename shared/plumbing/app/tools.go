package app

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/mcpclient"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/connection"
)

// Listing is an MCP app's live tools, scrubbed, and how it was reached.
type Listing struct {
	Tools    []connection.Tool
	Skipped  []api.Skipped
	Protocol connection.Protocol
	// Moved is where the address redirects to on its origin, if it does. It may
	// hold a key.
	Moved *url.URL
}

// Challenge is the error of a trial that the app answered with a 401.
type Challenge struct {
	Header http.Header
}

func (*Challenge) Error() string { return "the app asks for a sign-in" }

// Try returns a link for credentials that are not stored yet. account is nil
// without OAuth. Finish with Adopt or Discard.
func (d *Dialer) Try(conn connection.Connection, user string, creds connection.Credentials, account *signin.Account) (*Link, error) {
	creds, _, err := Resolve(creds)
	return &Link{Dialer: d, conn: conn, user: user, creds: creds, account: account, trial: true}, err
}

// Adopt keeps a trial's session for its person, now that conn is stored with the
// address that the trial settled on. Their first call is then one request.
func (l *Link) Adopt(ctx context.Context, conn connection.Connection) {
	l.conn, l.trial = conn, false
	l.session.Account, l.session.Moved = l.accountID(), ""
	if l.session.ID != "" {
		l.afterwards(ctx, l.putSession)
	}
}

// Discard ends a trial's session at the app. After Adopt it does nothing.
func (l *Link) Discard(ctx context.Context) {
	if !l.trial || l.session.ID == "" {
		return
	}
	if bearer, err := l.bearer(ctx); err == nil {
		c := l.mcpClient()
		c.Header = l.mcpHeader(bearer)
		c.End(ctx)
	}
}

// Tools asks an MCP app for its whole list. Errors are *api.Error or *Challenge.
func (l *Link) Tools(ctx context.Context) (Listing, error) {
	var list mcpclient.List
	failure, err := l.withMCP(ctx, func(c *mcpclient.Client) (err error) {
		list, err = c.ListTools(ctx, l.scrubber().JSON)
		return err
	})
	switch {
	case err != nil:
		return Listing{}, err
	case failure != nil && failure.Status == http.StatusUnauthorized:
		return Listing{}, &Challenge{failure.Header}
	case failure != nil:
		return Listing{}, explain(failure)
	}
	s := l.session
	found := Listing{Protocol: connection.Protocol{Revision: s.Revision, SSE: s.SSE, Stateful: s.Stateful}}
	if s.Moved != "" {
		found.Moved, _ = url.Parse(s.Moved) // it was written from a parsed address
	}
	for _, t := range list.Tools {
		found.Tools = append(found.Tools, connection.Tool{
			Entry: connection.Entry{
				Name: t.Name, Title: t.Title, Description: t.Description, ReadOnly: t.ReadOnly, Digest: connection.Digest(t.Definition),
			},
			InputSchema: json.RawMessage(t.Schema), OutputSchema: json.RawMessage(t.OutputSchema),
		})
	}
	for _, t := range list.Skipped {
		found.Skipped = append(found.Skipped, api.Skipped(t))
	}
	return found, nil
}
