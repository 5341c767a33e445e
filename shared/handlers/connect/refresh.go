package connect

import (
	"context"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// Refresh replaces a connection's tool list in one write, and says what differs.
// If it fails, the old list stays.
func (s *Service) Refresh(ctx context.Context, caller access.Caller, in api.HandleInput) (api.Differences, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MayEdit)
	if err != nil {
		return api.Differences{}, err
	}
	var diff api.Differences
	err = s.env.Audit().Change(ctx, c.Row(p, api.RefreshTools.Action), func() error {
		if c.Type == api.TypeAPI {
			diff, err = s.apis.Refresh(ctx, c)
		} else {
			diff, err = s.refreshMCP(ctx, c, p.ID)
		}
		return err
	})
	if err == nil && len(diff.Changed)+len(diff.Removed) > 0 {
		upkeep.After(ctx, s.env, c)
	}
	return diff, err
}

func (s *Service) refreshMCP(ctx context.Context, was connection.Connection, user string) (api.Differences, error) {
	var diff api.Differences
	found, err := s.liveTools(ctx, was, user)
	if err != nil {
		return diff, err
	}
	list, err := s.book.PutList(ctx, was, found.Tools, found.Skipped)
	if err != nil {
		return diff, err
	}
	if found.Moved != nil {
		_, err := s.book.EditCredentials(ctx, was, func(creds *connection.Credentials) error {
			creds.URL = secret.New(found.Moved.String())
			return nil
		})
		if err != nil {
			return diff, err
		}
	}
	_, err = s.book.Update(ctx, was, func(c *connection.Connection) error {
		if err := c.Unchanged(was); err != nil {
			return err
		}
		// PutList may have reused was's list, which a faster refresh has let go of.
		if c.List != was.List {
			if list, err = s.book.PutList(ctx, *c, found.Tools, found.Skipped); err != nil {
				return err
			}
		}
		if c.Protocol = found.Protocol; found.Moved != nil {
			c.URL = egress.Mask(found.Moved)
		}
		diff, err = s.book.UseList(ctx, c, list)
		return err
	})
	return diff, err
}

// liveTools lists an app's tools as user, within a call's time.
func (s *Service) liveTools(ctx context.Context, c connection.Connection, user string) (app.Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, api.CallTimeout)
	defer cancel()
	link, err := s.apps.Load(ctx, c, user)
	if err != nil {
		return app.Listing{}, err
	}
	return link.Tools(ctx)
}
