package catalog

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// change makes an audited change to a connection, and carries it through.
func (s *Service) change(ctx context.Context, p access.Person, row api.AuditRow, do func() (connection.Connection, error)) (reply api.ConnectionReply, err error) {
	var c connection.Connection
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		c, err = do()
		return err
	})
	if err != nil {
		return reply, err
	}
	upkeep.After(ctx, s.env, c)
	reply.Connection, err = s.view(ctx, p, c)
	return reply, err
}

// SetToolAccess is the function set-tool-access.
func SetToolAccess() action.Function {
	return action.Bind(api.SetToolAccess, New, (*Service).setAccess)
}

func (s *Service) setAccess(ctx context.Context, caller access.Caller, in api.SetToolAccessInput) (api.ConnectionReply, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MayEdit)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	if len(in.Tools) == 0 || len(in.Tools) > api.MaxTools {
		return api.ConnectionReply{}, api.Errorf(api.CodeInvalid, `"tools" must name from 1 to %d tools.`, api.MaxTools)
	}
	index, err := s.book.Index(ctx, c)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	listed := index.ByName()
	labels := make([]string, len(in.Tools))
	for i, name := range in.Tools {
		entry, ok := listed[name]
		if !ok {
			return api.ConnectionReply{}, s.book.NoSuchTool(ctx, c, name)
		}
		labels[i] = entry.Label()
	}
	row := c.Row(p, api.SetToolAccess.Action)
	if row.Access, row.Tool = in.Access, labels[0]; len(labels) > 1 {
		row.Tool, row.Detail = "", fmt.Sprintf("tools=%d: %s", len(labels), strings.Join(labels, ", "))
	}
	return s.change(ctx, p, row, func() (connection.Connection, error) {
		return s.book.Update(ctx, c, func(next *connection.Connection) error {
			if next.List != c.List || !in.RefreshedAt.IsZero() && !in.RefreshedAt.Equal(next.RefreshedAt) {
				return api.Errorf(api.CodeConflict, "The tools have been refreshed since you looked, so nothing was changed. Look at them again.")
			}
			return s.book.SetAccess(ctx, next, p, in.Tools, in.Access)
		})
	})
}

// ShareConnection is the function share-connection.
func ShareConnection() action.Function {
	return action.Bind(api.ShareConnection, New, (*Service).share)
}

func (s *Service) share(ctx context.Context, caller access.Caller, in api.ShareConnectionInput) (api.ConnectionReply, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MayEdit)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	sharing, err := s.book.Sharing(ctx, c.Workspace, c.Owner, in.Scope, in.Members)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	row := c.Row(p, api.ShareConnection.Action)
	if row.Detail = "scope=" + string(in.Scope); len(sharing.Members) > 0 {
		row.Detail += fmt.Sprintf(" members=%d: %s", len(sharing.Members), strings.Join(sharing.Members, ", "))
	}
	return s.change(ctx, p, row, func() (connection.Connection, error) {
		return s.book.Update(ctx, c, func(next *connection.Connection) error {
			// Asked of the row as it is now: its owner may just have made it personal.
			err := cmp.Or(p.MayEdit(next.Handle, next.Sharing), p.MayShare(next.Sharing, in.Scope))
			next.Scope, next.Members = sharing.Scope, sharing.Members
			return err
		})
	})
}

// Disconnect is the function disconnect.
func Disconnect() action.Function { return action.Bind(api.Disconnect, New, (*Service).disconnect) }

func (s *Service) disconnect(ctx context.Context, caller access.Caller, in api.HandleInput) (api.ConnectionReply, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MayRemove)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	return s.change(ctx, p, c.Row(p, api.Disconnect.Action), func() (connection.Connection, error) {
		disconnected, err := s.book.Disconnect(ctx, c)
		if err == nil {
			signin.New(s.env).Revoke(ctx, c)
		}
		return disconnected, err
	})
}

// RemoveConnection is the function remove-connection.
func RemoveConnection() action.Function {
	return action.Bind(api.RemoveConnection, New, (*Service).remove)
}

func (s *Service) remove(ctx context.Context, caller access.Caller, in api.HandleInput) (api.Empty, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MayRemove)
	if err != nil {
		return api.Empty{}, err
	}
	err = s.env.Audit().Change(ctx, c.Row(p, api.RemoveConnection.Action), func() error { return s.book.Remove(ctx, c) })
	if err == nil {
		signin.New(s.env).Revoke(ctx, c)
		upkeep.After(ctx, s.env, c)
	}
	return api.Empty{}, err
}
