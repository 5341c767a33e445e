package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/liaison/liaison/shared/api"
)

func init() {
	register[listCmd](groupConnect, "list", "List connections.")
	register[shareCmd](groupConnect, "share", "Change who may use a connection.")
	register[disconnectCmd](groupConnect, "disconnect", "Delete a connection's sign-ins. It stays listed.")
	register[removeCmd](groupConnect, "remove", "Delete a connection.")
}

type listCmd struct{}

func (listCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.ListConnections, api.Empty{}, func(p *page, out api.ListConnectionsReply) {
		p.connections(out.Connections...)
	})
}

type shareCmd struct {
	Handle  string    `arg:"" help:"The connection."`
	Scope   api.Scope `arg:"" help:"workspace, shared or personal."`
	Members []string  `arg:"" optional:"" sep:"none" help:"For shared: everyone who may use it besides its owner."`
}

func (c *shareCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.ShareConnection, api.ShareConnectionInput{Handle: c.Handle, Scope: c.Scope, Members: c.Members}, (*page).connection)
}

type disconnectCmd struct {
	Handle string `arg:"" help:"The connection."`
}

func (c *disconnectCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.Disconnect, api.HandleInput{Handle: c.Handle}, (*page).connection)
}

type removeCmd struct {
	Handle string `arg:"" help:"The connection."`
}

func (c *removeCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.RemoveConnection, api.HandleInput{Handle: c.Handle}, func(p *page, _ api.Empty) {
		p.line("Removed %s.", c.Handle)
	})
}

func (p *page) connection(out api.ConnectionReply) { p.connections(out.Connection) }

// connections adds a table, and under it what each one needs next.
func (p *page) connections(list ...api.Connection) {
	if len(list) == 0 {
		p.line("No connections. Add one: liaison connect NAME URL")
		return
	}
	p.table("HANDLE NAME TYPE SCOPE STATUS TOOLS URL", rows(list, func(c api.Connection) []string {
		scope := string(c.Scope)
		if len(c.Members) > 0 {
			scope += " (" + excerpt(strings.Join(c.Members, ",")) + ")"
		}
		return []string{c.Handle, c.Name, string(c.Type), scope, string(c.Status), strconv.Itoa(c.Tools), c.URL}
	}))
	for _, c := range list {
		switch {
		case c.Status == api.NeedsSignIn && c.SignIn == api.SignInOAuth:
			p.line("%s needs a sign-in: liaison sign-in %[1]s", c.Handle)
		case c.Status != api.Connected && c.Can.Edit:
			p.line("To use %s again: liaison reconnect %[1]s", c.Handle)
		case c.Importing:
			p.line("%s's OpenAPI document is being read. Its operations will follow.", c.Handle)
		case c.Drifted:
			p.line("%s's tools have changed: liaison refresh %[1]s", c.Handle)
		}
	}
}
